// Reductions and running totals.
#include "ops/math/reduce.h"

#include <cmath>

#include "onnx/converters/expression.h"
#include "ops/math/determinant.h"

namespace onnxlens::onnx {
namespace {

using enum ReduceFunction;

/// The axes and flags of a node, whichever way its version gives them.
class Reduction {
 public:
  explicit Reduction(OnnxNode& node)
      : site_(node.site()),
        axes_(node.has("axes") ? node.ints_as_input("axes") : node.optional_input(1)),
        keep_dims_(node.get_flag("keepdims", true)),
        empty_is_noop_(node.get_flag("noop_with_empty_axes")) {}

  Expr of(ReduceFunction function, const Expr& data, bool always_keep_dims = false) const {
    return data.then(reduce_op(function, keep_dims_ || always_keep_dims, empty_is_noop_, site_), {axes_});
  }

 private:
  DialectSite site_;
  Value* axes_;
  bool keep_dims_;
  bool empty_is_noop_;
};

/// The data in a type that has roots and logarithms.
Expr real_data(OnnxNode& node) {
  const Expr data = operand(node, 0);
  return is_integer(data->type.element) ? data.cast(ElementType::Float64) : data.widened();
}

void set_like_data(OnnxNode& node, const Expr& result) { node.set_output(result.cast_like(node.input(0))); }

void reduce(OnnxNode& node) { node.set_output(Reduction(node).of(node.variant<ReduceFunction>(), operand(node, 0))); }

void reduce_l1(OnnxNode& node) { node.set_output(Reduction(node).of(Sum, operand(node, 0).apply(UnaryFunction::Abs))); }

void reduce_sum_square(OnnxNode& node) {
  const Expr x = operand(node, 0).widened();
  set_like_data(node, Reduction(node).of(Sum, x * x));
}

void reduce_l2(OnnxNode& node) {
  const Expr x = real_data(node);
  set_like_data(node, Reduction(node).of(Sum, x * x).apply(UnaryFunction::Sqrt));
}

void reduce_log_sum(OnnxNode& node) {
  set_like_data(node, Reduction(node).of(Sum, real_data(node)).apply(UnaryFunction::Log));
}

void reduce_log_sum_exp(OnnxNode& node) {
  const Reduction reduction(node);
  const Expr x = real_data(node);
  const Expr largest = reduction.of(Max, x, true);
  // Taking the largest out first avoids overflow, but taking out an infinity would make NaN.
  const Expr shift = (largest.apply(UnaryFunction::Abs) < INFINITY).select(largest, x.number(0));
  const Expr sum = reduction.of(Sum, (x - shift).apply(UnaryFunction::Exp));
  set_like_data(node, sum.apply(UnaryFunction::Log) + reduction.of(Max, shift));
}

void arg_reduce(OnnxNode& node) {
  node.become(arg_reduce_op(node.variant<ReduceFunction>() == Max, node.get_int("axis", 0),
                            node.get_flag("keepdims", true), node.get_flag("select_last_index")),
              {node.input(0)});
}

void cumulative(OnnxNode& node) {
  node.become(cumulative_op(node.variant<ReduceFunction>(), node.get_flag("exclusive"), node.get_flag("reverse")),
              {node.input(0), node.input(1)});
}

void determinant(OnnxNode& node) { node.become(determinant_op(), {node.input(0)}); }

constexpr int16_t variant_of(ReduceFunction function) { return static_cast<int16_t>(function); }

constexpr Converter kConverters[] = {
    {"ArgMax", {1, 11, 12, 13}, arg_reduce, variant_of(Max)},
    {"ArgMin", {1, 11, 12, 13}, arg_reduce, variant_of(Min)},
    {"CumProd", {26}, cumulative, variant_of(Prod)},
    {"CumSum", {11, 14}, cumulative, variant_of(Sum)},
    {"Det", {11, 22}, determinant},
    {"ReduceL1", {1, 11, 13, 18}, reduce_l1},
    {"ReduceL2", {1, 11, 13, 18}, reduce_l2},
    {"ReduceLogSum", {1, 11, 13, 18}, reduce_log_sum},
    {"ReduceLogSumExp", {1, 11, 13, 18}, reduce_log_sum_exp},
    {"ReduceMax", {1, 11, 12, 13, 18, 20}, reduce, variant_of(Max)},
    {"ReduceMean", {1, 11, 13, 18}, reduce, variant_of(Mean)},
    {"ReduceMin", {1, 11, 12, 13, 18, 20}, reduce, variant_of(Min)},
    {"ReduceProd", {1, 11, 13, 18}, reduce, variant_of(Prod)},
    {"ReduceSum", {1, 11, 13}, reduce, variant_of(Sum)},
    {"ReduceSumSquare", {1, 11, 13, 18}, reduce_sum_square},
};

}  // namespace

Converters reduce_converters() { return kConverters; }

}  // namespace onnxlens::onnx
