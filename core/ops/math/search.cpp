#include "ops/math/search.h"

#include <algorithm>
#include <numeric>

#include "base/function_ref.h"
#include "base/name_index.h"
#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/reduce/ranking.h"
#include "ops/shape/gather.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

class TopK final : public Op {
 public:
  TopK(int64_t axis, bool largest) : Op("TopK"), axis_(axis), largest_(largest) {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_number(0));
    c.set(1, ElementType::Int64);
    c.expect_integer(1);
    if (!c.has_rank(0)) return;
    const Dims k = c.shape_in(1).value_or(Dims{kUnknownDim});
    if (k.size() != 1) reject("{} must be a single value", c.name(1));
    Dims dims = c.dims(0);
    int64_t& size = dims[normalize_axis(axis_, dims.size())];
    if (is_known(size) && k[0] > size) reject("k is {}, but axis {} has size {}", k[0], axis_, size);
    size = k[0];
    c.set(0, c.element(0), dims);
    c.set(1, ElementType::Int64, dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor data = converted(c.input(0), compute_type(c.input(0).type()));
    const size_t axis = normalize_axis(axis_, data.rank());
    Tensor positions = c.allocate(1, ElementType::Int64, c.output().dims());
    kernels::reduce::top_k(data.type(), data.bytes(), {data.dims(), axis}, static_cast<size_t>(positions.dims()[axis]),
                           largest_, positions.data<int64_t>());
    c.set_output(0, apply(*gather_elements_op(axis_), {c.input(0), positions}));
  }

  void describe(Attributes& attributes) const override { attributes.add("axis", axis_).flag("smallest", !largest_); }

 private:
  int64_t axis_;
  bool largest_;
};

class NonZero final : public Op {
 public:
  NonZero() : Op("NonZero") {}

  void infer(Inference& c) const override {
    c.set(0, ElementType::Int64, {c.has_rank(0) ? std::ssize(c.dims(0)) : kUnknownDim, kUnknownDim});
  }

  void eval(Evaluation& c) const override {
    const Tensor flags = truth_of(c.input(0));
    const std::span<const uint8_t> is_set(flags.data<uint8_t>(), flags.size());
    const size_t count = is_set.size() - std::ranges::count(is_set, 0);
    Tensor result = c.allocate(0, ElementType::Int64, {std::ssize(flags.dims()), static_cast<int64_t>(count)});
    auto* column = result.data<int64_t>();
    for (size_t i = 0; i < is_set.size() && result.size() > 0; ++i) {
      if (is_set[i] == 0) continue;
      for (size_t axis = flags.rank(), rest = i; axis-- > 0;) {
        const auto size = static_cast<size_t>(flags.dims()[axis]);
        column[axis * count] = static_cast<int64_t>(rest % size);
        rest /= size;
      }
      ++column;
    }
  }

 private:
  static Tensor truth_of(const Tensor& data) {
    if (data.type() != ElementType::String) return converted(data, ElementType::Bool);
    Tensor flags(ElementType::Bool, data.dims());
    for (size_t i = 0; i < data.size(); ++i) flags.data<bool>()[i] = !data.data<Text>()[i].view().empty();
    return flags;
  }
};

/// Fills `order` with 0, 1, ... in the order of `compare`, which is negative, zero or positive. Ties stay in order.
void sort_numbers(std::span<int64_t> order, FunctionRef<int(size_t, size_t)> compare) {
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](int64_t a, int64_t b) {
    const int relation = compare(static_cast<size_t>(a), static_cast<size_t>(b));
    return relation < 0 || (relation == 0 && a < b);
  };
  // A heap sort is a fraction of the code of std::sort.
  std::ranges::make_heap(order, precedes);
  std::ranges::sort_heap(order, precedes);
}

/// Each string's place among the distinct ones, which are often far fewer to sort.
Tensor ranks_of(const Tensor& strings) {
  Tensor ranks(ElementType::Int64, strings.dims());
  const std::span numbers(ranks.data<int64_t>(), ranks.size());
  NameIndex distinct;
  std::vector<Text> texts;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Text text = strings.data<Text>()[i];
    numbers[i] = static_cast<int64_t>(distinct.number(std::string(text.view())));
    if (texts.size() < distinct.size()) texts.push_back(text);
  }
  std::vector<int64_t> order(texts.size()), places(texts.size());
  sort_numbers(order, [&](size_t a, size_t b) { return texts[a].view().compare(texts[b].view()); });
  for (size_t place = 0; place < order.size(); ++place) places[order[place]] = static_cast<int64_t>(place);
  for (int64_t& number : numbers) number = places[number];
  return ranks;
}

/// The slices of a tensor along one axis, as rows that compare lexicographically.
class SliceOrder {
 public:
  SliceOrder(const Tensor& data, size_t axis) {
    Dims order = Dims::iota(data.rank());
    order.erase(axis);
    order.insert(0, static_cast<int64_t>(axis));
    rows_ = transposed(data, order);
    width_ = element_count(rows_.dims(), 1);
    const Tensor wide =
        data.type() == ElementType::String ? ranks_of(rows_) : converted(rows_, compute_type(data.type()));
    rows_ = Tensor(ElementType::Uint64, wide.dims());
    kernels::reduce::order_keys(wide.type(), wide.bytes(), 1, wide.size(), rows_.data<uint64_t>());
  }

  /// The slices' numbers, smallest first and ties in order.
  void sort(std::span<int64_t> order) const {
    if (width_ == 1 && !order.empty())
      return kernels::reduce::top_k(rows_.type(), rows_.bytes(), {rows_.dims(), 0}, order.size(), false, order.data());
    sort_numbers(order, [&](size_t a, size_t b) { return compare(a, b); });
  }

  int compare(size_t a, size_t b) const {
    const auto* keys = rows_.data<uint64_t>();
    for (size_t i = a * width_, j = b * width_; i < (a + 1) * width_; ++i, ++j) {
      if (keys[i] != keys[j]) return keys[i] < keys[j] ? -1 : 1;
    }
    return 0;
  }

 private:
  Tensor rows_;
  size_t width_;
};

class Unique final : public Op {
 public:
  Unique(int64_t axis, bool sorted) : Op("Unique"), axis_(axis), sorted_(sorted) {}

  void infer(Inference& c) const override {
    if (c.has_rank(0)) normalize_axis(axis_, c.rank(0));
    for (size_t i = 0; i < 3; ++i) c.set(i, ElementType::Int64, {kUnknownDim});
  }

  void eval(Evaluation& c) const override {
    const size_t axis = normalize_axis(axis_, c.input(0).rank());
    const SliceOrder slices(c.input(0), axis);
    const int64_t size = c.input(0).dims()[axis];
    Scratch scratch;
    const std::span order(scratch.take<int64_t>(size), static_cast<size_t>(size));
    slices.sort(order);

    auto* first_equal = scratch.take<size_t>(size);
    for (size_t i = 0; i < order.size(); ++i) {
      first_equal[order[i]] =
          i > 0 && slices.compare(order[i - 1], order[i]) == 0 ? first_equal[order[i - 1]] : order[i];
    }
    Dims firsts;
    Dims counts;
    auto* inverse = scratch.take<int64_t>(size);
    for (size_t i = 0; i < order.size(); ++i) {
      const size_t slice = sorted_ ? static_cast<size_t>(order[i]) : i;
      if (first_equal[slice] == slice) {
        inverse[slice] = std::ssize(firsts);
        firsts.push_back(static_cast<int64_t>(slice));
        counts.push_back(0);
      }
      inverse[slice] = inverse[first_equal[slice]];
      ++counts[static_cast<size_t>(inverse[slice])];
    }
    c.set_output(0, Tensor::of_ints(firsts));
    c.set_output(1, Tensor::of_ints({inverse, order.size()}));
    c.set_output(2, Tensor::of_ints(counts));
  }

  void describe(Attributes& attributes) const override { attributes.add("axis", axis_).flag("sorted", sorted_); }

 private:
  int64_t axis_;
  bool sorted_;
};

class NonMaxSuppression final : public Op {
 public:
  explicit NonMaxSuppression(bool centred) : Op("NonMaxSuppression"), centred_(centred) {}

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.expect_float(1);
    c.expect_dims(0, {kUnknownDim, kUnknownDim, 4});
    if (c.has_rank(0)) c.expect_dims(1, {c.dims(0)[0], kUnknownDim, c.dims(0)[1]});
    c.set(0, ElementType::Int64, {kUnknownDim, 3});
  }

  void eval(Evaluation& c) const override {
    const Tensor boxes = converted(c.input(0), ElementType::Float32);
    const Tensor scores = converted(c.input(1), ElementType::Float32);
    const auto is_given = [&](size_t operand) { return c.has(operand) && c.input(operand).size() > 0; };
    const auto threshold = [&](size_t operand) {
      return is_given(operand) ? static_cast<float>(number_of(c.input(operand))) : 0;
    };
    const float score_threshold = threshold(4);
    kernels::reduce::Suppression suppression = {
        .count = static_cast<size_t>(boxes.dims()[1]),
        .centred = centred_,
        .most = static_cast<size_t>(std::clamp<int64_t>(is_given(2) ? int_of(c.input(2)) : 0, 0, INT32_MAX)),
        .overlap_threshold = threshold(3),
        .score_threshold = is_given(4) ? &score_threshold : nullptr};
    if (!(threshold(3) >= 0 && threshold(3) <= 1)) reject("iou_threshold is {}, but must be from 0 to 1", threshold(3));

    Dims chosen;
    const auto classes = static_cast<size_t>(scores.dims()[1]);
    for (size_t list = 0; list * suppression.count < scores.size(); ++list) {
      suppression.boxes = boxes.data<float>() + list / classes * suppression.count * 4;
      suppression.scores = scores.data<float>() + list * suppression.count;
      for (const uint32_t box : kernels::reduce::suppress_overlaps(suppression)) {
        chosen.append(Dims{static_cast<int64_t>(list / classes), static_cast<int64_t>(list % classes), box});
      }
    }
    c.set_output(0, Tensor::of_ints(chosen).reshaped({std::ssize(chosen) / 3, 3}));
  }

  void describe(Attributes& attributes) const override { attributes.flag("centred", centred_); }

 private:
  bool centred_;
};

}  // namespace

OpPtr top_k_op(int64_t axis, bool largest) { return make_op<TopK>(axis, largest); }
OpPtr non_zero_op() { return make_op<NonZero>(); }
OpPtr unique_op(int64_t axis, bool sorted) { return make_op<Unique>(axis, sorted); }
OpPtr non_max_suppression_op(bool centred) { return make_op<NonMaxSuppression>(centred); }

}  // namespace onnxlens
