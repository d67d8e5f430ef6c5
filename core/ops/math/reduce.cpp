#include "ops/math/reduce.h"

#include <array>
#include <cmath>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/rows.h"
#include "kernels/movement/strided.h"
#include "kernels/reduce/reduce.h"

namespace onnxlens {
namespace {

constexpr std::array kReduceNames = {"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMin", "ReduceMax"};

/// What reducing no elements gives.
Tensor empty_reduction(ReduceFunction function, ElementType type, const DialectSite& site) {
  if (function == ReduceFunction::Mean && is_float(type))
    return scalar_tensor(type, site.differs("the mean of no elements is NaN, and 0 in onnxruntime") ? 0 : NAN);
  if (function < ReduceFunction::Min) return scalar_tensor(type, function == ReduceFunction::Prod ? 1 : 0);
  const bool is_min = function == ReduceFunction::Min;
  if (is_float(type)) return scalar_tensor(type, is_min ? INFINITY : -INFINITY);
  const bool is_signed = traits(type).kind == ElementKind::Signed;
  const uint64_t largest = UINT64_MAX >> (64 - traits(type).bits + (is_signed ? 1 : 0));
  const uint64_t smallest = is_signed ? ~largest : 0;
  return converted(Tensor::copy_of(ElementType::Int64, {}, is_min ? &largest : &smallest), type);
}

/// Between int8 and the uint8 that are in the same order.
void flip_sign_bits(const void* from, Tensor& to) {
  constexpr ElementType kByte = ElementType::Uint8;
  static constexpr std::byte kSignBit{0x80};
  kernels::elementwise::binary_row(BinaryFunction::BitwiseXor, compute_type(kByte),
                                   {static_cast<const std::byte*>(from), kByte}, {&kSignBit, kByte, true}, to.bytes(),
                                   kByte, to.size());
}

Dims reduced_dims(Dims dims, const Dims& axes, bool keep_dims) {
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (!axes.contains(static_cast<int64_t>(axis))) continue;
    dims[axis] = 1;
    if (!keep_dims) dims.erase(axis);
  }
  return dims;
}

class ArgReduce final : public Op {
 public:
  ArgReduce(bool is_max, int64_t axis, bool keep_dims, bool last_index)
      : Op(is_max ? "ArgMax" : "ArgMin"),
        axis_(axis),
        is_max_(is_max),
        keep_dims_(keep_dims),
        last_index_(last_index) {}

  void infer(Inference& c) const override {
    c.expect_number(0);
    if (!c.has_rank(0)) return c.set(0, ElementType::Int64);
    c.set(0, ElementType::Int64, reduced_dims(c.dims(0), normalize_axes({axis_}, c.rank(0)), keep_dims_));
  }

  void eval(Evaluation& c) const override {
    const Tensor data = converted(c.input(0), kernels::reduce::working_type(ReduceFunction::Max, c.input(0).type()));
    const kernels::reduce::AxisView view(data.dims(), normalize_axis(axis_, data.rank()));
    if (view.length == 0) reject("axis {} is empty", axis_);
    Scratch scratch;
    void* best = scratch.take<int64_t>(static_cast<int64_t>(view.lines()));
    kernels::reduce::reduce_along(is_max_ ? ReduceFunction::Max : ReduceFunction::Min, data.type(), data.bytes(), best,
                                  view);
    kernels::reduce::find_along(data.type(), data.bytes(), best, c.output().data<int64_t>(), view, last_index_);
  }

  void describe(Attributes& attributes) const override {
    attributes.add("axis", axis_).flag("keep_dims", keep_dims_).flag("last_index", last_index_);
  }

 private:
  int64_t axis_;
  bool is_max_;
  bool keep_dims_;
  bool last_index_;
};

class Cumulative final : public Op {
 public:
  Cumulative(ReduceFunction function, bool exclusive, bool reverse)
      : Op(function == ReduceFunction::Prod ? "CumProd" : "CumSum"),
        function_(function),
        exclusive_(exclusive),
        reverse_(reverse) {}

  void infer(Inference& c) const override {
    c.expect_integer(1);
    c.set_like(0, 0, c.expect_number(0));
  }

  void eval(Evaluation& c) const override {
    const Tensor data = converted(c.input(0), kernels::reduce::working_type(function_, c.input(0).type()));
    const kernels::reduce::AxisView view(data.dims(), normalize_axis(int_of(c.input(1)), data.rank()));
    const bool is_direct = data.type() == c.output().type();
    Tensor result = is_direct ? c.output() : Tensor(data.type(), data.dims());
    kernels::reduce::accumulate(function_, data.type(), data.bytes(), result.bytes(), view, exclusive_, reverse_);
    if (!is_direct) convert_into(result, c.output());
  }

  void describe(Attributes& attributes) const override {
    attributes.flag("exclusive", exclusive_).flag("reverse", reverse_);
  }

 private:
  ReduceFunction function_;
  bool exclusive_;
  bool reverse_;
};

}  // namespace

const char* to_text(ReduceFunction function) {
  return kReduceNames[static_cast<size_t>(function)] + std::string_view("Reduce").size();
}

Reduce::Reduce(ReduceFunction function, bool keep_dims, bool empty_axes_is_noop, DialectSite site)
    : Op(kKind, kReduceNames[static_cast<size_t>(function)]),
      function(function),
      keep_dims(keep_dims),
      empty_axes_is_noop(empty_axes_is_noop),
      site(site) {}

Dims Reduce::axes(const Dims& given, size_t rank) const {
  if (given.empty() && !empty_axes_is_noop) return Dims::iota(rank);
  if (rank == 0 && given == Dims{0}) {
    site.tolerate("a scalar has no axis 0");
    return {};
  }
  return site.distinct_axes(given, rank);
}

void Reduce::infer(Inference& c) const {
  const ElementType element = c.expect_number(0);
  c.set(0, element);
  if (c.has(1)) c.expect_integer(1);
  const std::optional<Dims> given = c.has(1) ? c.ints(1) : Dims();
  if (!c.has_rank(0)) {
    if (given && given->empty() && !keep_dims && !empty_axes_is_noop) c.set(0, element, {});
  } else if (given) {
    c.set(0, element, reduced_dims(c.dims(0), axes(*given, c.rank(0)), keep_dims));
  } else if (keep_dims) {
    c.set(0, element, Dims::filled(c.rank(0), kUnknownDim));
  }
}

void Reduce::eval(Evaluation& c) const {
  Tensor& result = c.output();
  const Dims reduced = axes(c.has(1) ? c.ints(1) : Dims(), c.input(0).rank());
  const auto count = static_cast<int64_t>(result.size());
  if (c.input(0).size() == 0) {
    return kernels::movement::copy_strided(empty_reduction(function, result.type(), site).bytes(), {0}, result.bytes(),
                                           {1}, {count}, element_size(result.type()));
  }

  // Each run of neighbouring axes takes one pass, the innermost first.
  const bool orders_int8 = result.type() == ElementType::Int8 && function >= ReduceFunction::Min;
  const ElementType type = orders_int8 ? ElementType::Uint8 : kernels::reduce::working_type(function, result.type());
  Tensor data = orders_int8 ? Tensor(type, c.input(0).dims()) : converted(c.input(0), type);
  if (orders_int8) flip_sign_bits(c.input(0).bytes(), data);
  Dims dims = data.dims();
  Scratch scratch;
  const void* partial = data.bytes();
  const auto is_reduced = [&](size_t axis) { return dims[axis] == 1 || reduced.contains(static_cast<int64_t>(axis)); };
  for (size_t end = dims.size(); end > 0; --end) {
    size_t begin = end;
    while (begin > 0 && is_reduced(begin - 1)) --begin;
    const kernels::reduce::AxisView view(dims, begin, end);
    if (view.length == 1) continue;
    const bool is_final = view.lines() == result.size() && type == result.type();
    void* next =
        is_final ? result.bytes() : scratch.take<std::byte>(static_cast<int64_t>(view.lines() * element_size(type)));
    kernels::reduce::reduce_along(function, type, partial, next, view);
    partial = next;
    for (size_t axis = begin; axis < end; ++axis) dims[axis] = 1;
  }

  if (function == ReduceFunction::Mean) {
    const size_t terms = data.size() / result.size();
    const Tensor divisor = scalar_tensor(type, static_cast<double>(terms));
    kernels::elementwise::binary_row(BinaryFunction::Div, type, {static_cast<const std::byte*>(partial), type},
                                     {divisor.bytes(), type, true}, result.bytes(), result.type(), result.size());
  } else if (orders_int8) {
    flip_sign_bits(partial, result);
  } else if (partial != result.bytes()) {
    kernels::elementwise::cast(partial, type, result.bytes(), result.type(), result.size());
  }
}

void Reduce::describe(Attributes& attributes) const {
  attributes.flag("keep_dims", keep_dims).flag("empty_axes_is_noop", empty_axes_is_noop);
}

OpPtr reduce_op(ReduceFunction function, bool keep_dims, bool empty_axes_is_noop, DialectSite site) {
  return make_op<Reduce>(function, keep_dims, empty_axes_is_noop, site);
}
OpPtr arg_reduce_op(bool is_max, int64_t axis, bool keep_dims, bool last_index) {
  return make_op<ArgReduce>(is_max, axis, keep_dims, last_index);
}
OpPtr cumulative_op(ReduceFunction function, bool exclusive, bool reverse) {
  return make_op<Cumulative>(function, exclusive, reverse);
}

}  // namespace onnxlens
