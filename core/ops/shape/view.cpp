#include "ops/shape/view.h"

#include <algorithm>

#include "base/checked.h"

namespace onnxlens {
namespace {

/// The size that -1 stands for: that of `from` over that of `others`, with equal symbols cancelled.
int64_t remaining_size(const Dims& from, const Dims& others) {
  int64_t numerator = 1;
  int64_t denominator = 1;
  Dims symbols;
  for (const int64_t dim : from) {
    if (is_known(dim)) {
      numerator = checked_mul(numerator, dim);
    } else {
      symbols.push_back(dim);
    }
  }
  for (const int64_t dim : others) {
    if (is_known(dim)) {
      denominator = checked_mul(denominator, dim);
      continue;
    }
    const int64_t* twin = std::ranges::find_if(symbols, [&](int64_t symbol) { return same_dim(symbol, dim); });
    if (twin == symbols.end()) return kUnknownDim;
    symbols.erase(twin - symbols.begin());
  }
  if (!symbols.empty()) return symbols.size() == 1 && numerator == denominator ? symbols[0] : kUnknownDim;
  if (denominator == 0 || numerator % denominator != 0) {
    reject("cannot reshape {} to {} and one more axis", shape_text(from), shape_text(others));
  }
  return numerator / denominator;
}

Dims without_zeros(Dims dims) {
  std::ranges::replace(dims, 0, 1);
  return dims;
}

class View : public Op {
 public:
  explicit View(const char* name) : Op(name, kView) {}
  void eval(Evaluation& /*c*/) const override {}
};

class Flatten final : public View {
 public:
  explicit Flatten(int64_t axis) : View("Flatten"), axis_(axis) {}

  void infer(Inference& c) const override {
    if (!c.has_rank(0)) return c.set(0, c.element(0), {kUnknownDim, kUnknownDim});
    const size_t split = axis_ == std::ssize(c.dims(0)) ? c.rank(0) : normalize_axis(axis_, c.rank(0));
    c.set(0, c.element(0), {product_of_dims(c.dims(0), 0, split), product_of_dims(c.dims(0), split)});
  }
  void describe(Attributes& attributes) const override { attributes.add("axis", axis_); }

 private:
  int64_t axis_;
};

class Squeeze final : public View {
 public:
  explicit Squeeze(DialectSite site) : View("Squeeze"), site_(site) {}

  void infer(Inference& c) const override {
    c.set(0, c.element(0));
    if (c.has(1)) c.expect_integer(1);
    const std::optional<Dims> given = c.has(1) ? c.ints(1) : Dims();
    if (!c.has_rank(0) || !given || (given->empty() && !all_known(c.dims(0)))) return;
    const Dims axes = site_.distinct_axes(*given, c.rank(0));
    Dims dims;
    for (size_t axis = 0; axis < c.rank(0); ++axis) {
      const int64_t dim = c.dims(0)[axis];
      if (axes.empty() ? dim != 1 : !axes.contains(static_cast<int64_t>(axis))) {
        dims.push_back(dim);
      } else if (conflict(dim, 1)) {
        reject("axis {} of {} has size {}, so it cannot be removed", axis, c.name(0), dim);
      }
    }
    c.set(0, c.element(0), std::move(dims));
  }

 private:
  DialectSite site_;
};

class Unsqueeze final : public View {
 public:
  Unsqueeze() : View("Unsqueeze") {}

  void infer(Inference& c) const override {
    c.expect_integer(1);
    const std::optional<Dims> given = c.ints(1);
    if (!c.has_rank(0) || !given) return c.set(0, c.element(0));
    Dims dims = c.dims(0);
    c.set(0, c.element(0), Dims::filled(dims.size() + given->size(), kUnknownDim));
    const Dims axes = normalize_axes(*given, dims.size() + given->size());
    for (size_t axis = 0; axis < c.rank(0) + axes.size(); ++axis) {
      if (axes.contains(static_cast<int64_t>(axis))) dims.insert(axis, 1);
    }
    c.set(0, c.element(0), std::move(dims));
  }
};

class Align final : public View {
 public:
  explicit Align(int64_t axis) : View("Align"), axis_(axis) {}

  void infer(Inference& c) const override {
    if (!c.has_rank(0) || !c.has_rank(1)) return c.set(0, c.element(0));
    Dims dims = c.dims(0);
    if (product_of_dims(dims) != 1) {
      const size_t rank = c.rank(1) - normalize_axis(axis_, c.rank(1));
      if (dims.size() > rank) reject("{} does not fit {} from axis {}", shape_text(dims), shape_text(c.dims(1)), axis_);
      while (dims.size() < rank) dims.push_back(1);
    }
    c.set(0, c.element(0), std::move(dims));
  }
  void describe(Attributes& attributes) const override { attributes.add("axis", axis_); }

 private:
  int64_t axis_;
};

class Shape final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Shape;

  Shape(int64_t start, int64_t end) : Op(kKind, "Shape"), start_(start), end_(end) {}

  void infer(Inference& c) const override {
    if (!c.has_rank(0)) return c.set(0, ElementType::Int64, {kUnknownDim});
    const Dims dims = chosen(c.dims(0));
    c.set_to_dims(0, {std::ssize(dims)}, dims);
  }
  void eval(Evaluation& c) const override { c.output().assign(chosen(c.input(0).dims()).data()); }
  void describe(Attributes& attributes) const override {
    if (start_ != 0) attributes.add("start", start_);
    if (end_ != INT64_MAX) attributes.add("end", end_);
  }

 private:
  Dims chosen(const Dims& dims) const {
    const auto clamp = [rank = int64_t{std::ssize(dims)}](int64_t axis) {
      return static_cast<size_t>(std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank));
    };
    return dims.slice(clamp(start_), clamp(end_));
  }

  int64_t start_;
  int64_t end_;
};

class Size final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Size;

  Size() : Op(kKind, "Size") {}
  void infer(Inference& c) const override {
    c.set_to_dims(0, {}, {c.has_rank(0) ? product_of_dims(c.dims(0)) : kUnknownDim});
  }
  void eval(Evaluation& c) const override { *c.output().data<int64_t>() = static_cast<int64_t>(c.input(0).size()); }
};

}  // namespace

void Reshape::infer(Inference& c) const {
  c.expect_integer(1);
  c.expect_rank(1, 0, 1);
  const std::optional<Dims> shape = c.partial_ints(1);
  if (!shape) return c.set(0, c.element(0));
  const Dims& from = c.dims(0);
  Dims dims;
  std::optional<size_t> rest;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const int64_t size = (*shape)[axis];
    if (is_symbolic_element(size)) {
      dims.push_back(symbolic_element_as_dim(size));
    } else if (size == 0 && !allow_zero) {
      if (c.has_rank(0) && axis >= from.size())
        reject("the new shape copies axis {}, but {} has rank {}", axis, c.name(0), from.size());
      dims.push_back(c.has_rank(0) ? from[axis] : kUnknownDim);
    } else if (size >= 0) {
      dims.push_back(size);
    } else if (size == -1 && !rest) {
      rest = axis;
    } else {
      reject("the new shape holds {}, but only one size may be negative, and that must be -1", size);
    }
  }
  if (rest && dims.contains(0) && from.contains(0)) {
    site.tolerate("the new shape has both an empty axis and -1, which is worked out from the other sizes");
    dims.insert(*rest, remaining_size(without_zeros(from), without_zeros(dims)));
  } else if (rest) {
    dims.insert(*rest, c.has_rank(0) ? remaining_size(from, dims) : kUnknownDim);
  } else if (c.has_rank(0) && conflict(product_of_dims(from), product_of_dims(dims))) {
    reject("cannot reshape {} from {} to {}", c.name(0), shape_text(from), shape_text(dims));
  }
  c.set(0, c.element(0), std::move(dims));
}

OpPtr identity_op() { return make_op<Identity>(); }
OpPtr reshape_op(bool allow_zero, DialectSite site) { return make_op<Reshape>(allow_zero, site); }
OpPtr flatten_op(int64_t axis) { return make_op<Flatten>(axis); }
OpPtr squeeze_op(DialectSite site) { return make_op<Squeeze>(site); }
OpPtr unsqueeze_op() { return make_op<Unsqueeze>(); }
OpPtr align_op(int64_t axis) { return make_op<Align>(axis); }
OpPtr shape_op(int64_t start, int64_t end) { return make_op<Shape>(start, end); }
OpPtr size_op() { return make_op<Size>(); }

}  // namespace onnxlens
