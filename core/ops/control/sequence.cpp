#include "ops/control/sequence.h"

#include <algorithm>

#include "base/checked.h"
#include "base/work.h"
#include "ir/convert.h"
#include "kernels/movement/strided.h"

namespace onnxlens {
namespace {

/// An operator whose result is not a tensor, or is one that exists already.
class Setter : public Op {
 public:
  explicit Setter(const char* name) : Op(name, kSetsOutputs) {}
};

Type sequence_of(ElementType element) { return Type::sequence(Type::tensor(element)); }

/// Operand `operand` as an index below `count + spare`, where a negative one counts back from `count`.
size_t position_in(const Evaluation& c, size_t operand, size_t count, size_t spare) {
  const int64_t given = int_of(c.input(operand));
  const int64_t position = given < 0 ? given + static_cast<int64_t>(count) : given;
  if (position < 0 || position >= static_cast<int64_t>(count + spare)) {
    reject("position {} is outside a sequence of length {}", given, count);
  }
  return static_cast<size_t>(position);
}

/// `items` with `replacement` in place of those in [begin, end).
Datum spliced(std::span<const Datum> items, size_t begin, size_t end, std::span<const Datum> replacement) {
  std::vector<Datum> result;
  for (const auto part : {items.first(begin), replacement, items.subspan(end)}) {
    for (const Datum& item : part) result.push_back(item);
  }
  return Datum::sequence(std::move(result));
}

class SequenceConstruct final : public Setter {
 public:
  explicit SequenceConstruct(ElementType element) : Setter("SequenceConstruct"), element_(element) {}
  void infer(Inference& c) const override {
    c.set(0, sequence_of(c.input_count() == 0 ? element_ : c.common_element_of_all()));
  }
  void eval(Evaluation& c) const override {
    std::vector<Datum> items(c.input_count());
    for (size_t i = 0; i < items.size(); ++i) items[i] = c.input(i);
    c.set_output(0, Datum::sequence(std::move(items)));
  }

 private:
  ElementType element_;
};

class SequenceInsert final : public Setter {
 public:
  SequenceInsert() : Setter("SequenceInsert") {}
  void infer(Inference& c) const override {
    const ElementType held = item_type(c.type(0)).element;
    if (c.has(2)) c.expect_integer(2);
    c.set(0, sequence_of(held == ElementType::Unknown ? c.element(1) : held));
    if (held != ElementType::Unknown) c.expect_one_of(1, {held});
  }
  void eval(Evaluation& c) const override {
    const std::span<const Datum> items = c.datum(0).items();
    const size_t at = c.has(2) ? position_in(c, 2, items.size(), 1) : items.size();
    c.set_output(0, at == items.size() ? c.datum(0).appended(c.datum(1)) : spliced(items, at, at, {&c.datum(1), 1}));
  }
};

class SequenceAt final : public Setter {
 public:
  SequenceAt() : Setter("SequenceAt") {}
  void infer(Inference& c) const override {
    c.expect_integer(1);
    c.set(0, item_type(c.type(0)));
  }
  void eval(Evaluation& c) const override {
    const std::span<const Datum> items = c.datum(0).items();
    c.set_output(0, items[position_in(c, 1, items.size(), 0)]);
  }
};

class SequenceErase final : public Setter {
 public:
  SequenceErase() : Setter("SequenceErase") {}
  void infer(Inference& c) const override {
    if (c.has(1)) c.expect_integer(1);
    c.set(0, Type::sequence(item_type(c.type(0))));
  }
  void eval(Evaluation& c) const override {
    const std::span<const Datum> items = c.datum(0).items();
    if (items.empty()) reject("the sequence is empty");
    const size_t at = c.has(1) ? position_in(c, 1, items.size(), 0) : items.size() - 1;
    c.set_output(0, spliced(items, at, at + 1, {}));
  }
};

class SequenceLength final : public Op {
 public:
  SequenceLength() : Op("SequenceLength") {}
  void infer(Inference& c) const override {
    item_type(c.type(0));
    c.set(0, ElementType::Int64, {});
  }
  void eval(Evaluation& c) const override { *c.output().data<int64_t>() = std::ssize(c.datum(0).items()); }
};

class SplitToSequence final : public Setter {
 public:
  SplitToSequence(int64_t axis, bool keep_dims) : Setter("SplitToSequence"), axis_(axis), keep_dims_(keep_dims) {}

  void infer(Inference& c) const override {
    if (c.has_rank(0)) normalize_axis(axis_, c.rank(0));
    if (c.has(1)) {
      c.expect_integer(1);
      c.expect_rank(1, 0, 1);
    }
    c.set(0, sequence_of(c.element(0)));
  }

  void eval(Evaluation& c) const override {
    const Tensor& data = c.input(0);
    const size_t axis = normalize_axis(axis_, data.rank());
    const Dims strides = strides_of(data.dims());
    const size_t width = element_size(data.type());
    std::vector<Datum> parts;
    int64_t start = 0;
    for (const int64_t size : sizes(c, data.dims()[axis])) {
      Dims dims = data.dims();
      dims[axis] = size;
      Tensor part(data.type(), dims);
      if (part.size() > 0) {
        const std::byte* from = data.bytes() + static_cast<size_t>(start * strides[axis]) * width;
        kernels::movement::copy_strided(from, strides, part.bytes(), strides_of(dims), dims, width);
      }
      if (!keep_dims_ && !c.has(1)) dims.erase(axis);
      parts.push_back(part.reshaped(dims));
      start += size;
    }
    c.set_output(0, Datum::sequence(std::move(parts)));
  }

  void describe(Attributes& attributes) const override { attributes.add("axis", axis_).flag("keep_dims", keep_dims_); }

 private:
  static Dims sizes(const Evaluation& c, int64_t length) {
    if (c.has(1) && c.input(1).rank() == 1) {
      Dims given = c.ints(1);
      int64_t total = 0;
      for (const int64_t size : given) {
        if (size < 0) reject("the sizes {} of the parts must not be negative", given);
        total = checked_add(total, size);
      }
      if (total != length) reject("the sizes {} of the parts do not add up to {}", given, length);
      return given;
    }
    const int64_t size = c.has(1) ? int_of(c.input(1)) : 1;
    if (size <= 0) reject("the size of the parts is {}, but must be positive", size);
    Dims even = Dims::filled(checked_size(length / size), size);
    if (length % size != 0) even.push_back(length % size);
    return even;
  }

  int64_t axis_;
  bool keep_dims_;
};

class ConcatFromSequence final : public Setter {
 public:
  ConcatFromSequence(int64_t axis, bool new_axis, DialectSite site)
      : Setter("ConcatFromSequence"), axis_(axis), new_axis_(new_axis), site_(site) {}
  void infer(Inference& c) const override { c.set(0, item_type(c.type(0)).element); }
  void eval(Evaluation& c) const override { c.set_output(0, joined(c.datum(0).items(), axis_, new_axis_, site_)); }
  void describe(Attributes& attributes) const override { attributes.add("axis", axis_).flag("new_axis", new_axis_); }

 private:
  int64_t axis_;
  bool new_axis_;
  DialectSite site_;
};

class Optional final : public Setter {
 public:
  explicit Optional(Type empty) : Setter("Optional"), empty_(std::move(empty)) {}
  void infer(Inference& c) const override { c.set(0, Type::optional(c.has(0) ? c.type(0) : empty_)); }
  void eval(Evaluation& c) const override { c.set_output(0, c.has(0) ? c.datum(0) : Datum()); }

 private:
  Type empty_;
};

class OptionalHasElement final : public Op {
 public:
  OptionalHasElement() : Op("OptionalHasElement") {}
  void infer(Inference& c) const override { c.set(0, ElementType::Bool, {}); }
  void eval(Evaluation& c) const override {
    *c.output().data<bool>() = c.has(0) && c.datum(0).kind() != DatumKind::None;
  }
};

class OptionalGetElement final : public Setter {
 public:
  OptionalGetElement() : Setter("OptionalGetElement") {}
  void infer(Inference& c) const override {
    const Type& given = c.type(0);
    if (given.kind != TypeKind::Optional) return c.set(0, given);
    // The declared shape of an optional's contents is not checked when it is fed.
    c.set(0, given.inner().kind == TypeKind::Tensor ? Type::tensor(given.inner().element) : given.inner());
  }
  void eval(Evaluation& c) const override {
    if (c.datum(0).kind() == DatumKind::None) reject("the optional is empty");
    c.set_output(0, c.datum(0));
  }
};

}  // namespace

Type item_type(const Type& sequence) {
  if (sequence.kind != TypeKind::Sequence && sequence.kind != TypeKind::Unknown) {
    reject("expected a sequence but got {}", type_name(sequence));
  }
  return sequence.inner().kind == TypeKind::Tensor ? Type::tensor(sequence.inner().element) : sequence.inner();
}

Tensor joined(std::span<const Datum> parts, int64_t axis, bool new_axis, const DialectSite& site) {
  if (parts.empty()) reject("the sequence is empty");
  const auto filled = std::ranges::find_if(parts, [](const Datum& part) { return part.tensor().size() > 0; });
  const Tensor& first = (filled == parts.end() ? parts.front() : *filled).tensor();
  const size_t at = normalize_axis(axis, first.rank() + (new_axis ? 1 : 0));
  Dims dims = first.dims();
  int64_t length = 0;
  for (const Datum& datum : parts) {
    const Tensor& part = datum.tensor();
    if (!new_axis && part.rank() == dims.size()) dims[at] = part.dims()[at];
    const bool adds_nothing = !new_axis && part.rank() == dims.size() && dims[at] == 0;
    if (part.type() != first.type() || (part.dims() != dims && !adds_nothing))
      reject("cannot join {} and {}", first, part);
    if (part.dims() != dims) site.tolerate("the empty item {} does not fit {}", part, first);
    length += new_axis ? 1 : dims[at];
  }
  if (new_axis) dims.insert(at, 0);
  dims[at] = length;

  Tensor result(first.type(), dims);
  const size_t outer = result.size() == 0 ? 0 : element_count(dims, 0, at);
  spend_work(kScalarStep * static_cast<double>(outer) * static_cast<double>(parts.size()));
  std::byte* to = result.bytes();
  for (size_t row = 0; row < outer; ++row) {
    for (const Datum& part : parts) {
      const size_t bytes = part.tensor().byte_size() / outer;
      to = std::copy_n(part.tensor().bytes() + row * bytes, bytes, to);
    }
  }
  return result;
}

OpPtr sequence_op(ElementType element) { return make_op<SequenceConstruct>(element); }
OpPtr sequence_insert_op() { return make_op<SequenceInsert>(); }
OpPtr sequence_at_op() { return make_op<SequenceAt>(); }
OpPtr sequence_erase_op() { return make_op<SequenceErase>(); }
OpPtr sequence_length_op() { return make_op<SequenceLength>(); }
OpPtr split_to_sequence_op(int64_t axis, bool keep_dims) { return make_op<SplitToSequence>(axis, keep_dims); }
OpPtr concat_from_sequence_op(int64_t axis, bool new_axis, DialectSite site) {
  return make_op<ConcatFromSequence>(axis, new_axis, site);
}
OpPtr optional_op(Type empty) { return make_op<Optional>(std::move(empty)); }
OpPtr optional_has_element_op() { return make_op<OptionalHasElement>(); }
OpPtr optional_get_element_op() { return make_op<OptionalGetElement>(); }

}  // namespace onnxlens
