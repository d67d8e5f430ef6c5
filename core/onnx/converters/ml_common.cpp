#include "onnx/converters/ml_common.h"

#include <cmath>
#include <numbers>

#include "ops/math/reduce.h"
#include "ops/nn/softmax.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

/// Through Winitzki's inverse of erf, which errs by up to 0.2%. ONNX's reference and onnxruntime both use it, and so
/// it is what a model's other consumers see.
Expr probit(Expr p) {
  constexpr double kShape = 0.147;
  const Expr x = p * 2 - 1;
  const Expr log = ((1 - x) * (1 + x)).apply(UnaryFunction::Log);
  const Expr middle = log * 0.5 + 2 / (std::numbers::pi * kShape);
  const Expr square = (middle * middle - log / kShape).apply(UnaryFunction::Sqrt) - middle;
  return (square * 2).apply(UnaryFunction::Sqrt) * x.apply(UnaryFunction::Sign);
}

}  // namespace

Tensor float_list(OnnxNode& node, const char* name) {
  const std::vector<float> values = node.get_floats(name);
  return Tensor::copy_of(ElementType::Float32, {std::ssize(values)}, values.data());
}

Tensor int_list(OnnxNode& node, const char* name) { return Tensor::of_ints(node.get_ints(name, {})); }

Tensor string_list(OnnxNode& node, const char* name) {
  const std::vector<std::string> values = node.get_strings(name);
  return Tensor::of_strings({std::ssize(values)}, values);
}

Tensor ints_or_strings(OnnxNode& node, const char* ints, const char* strings) {
  const Tensor numbers = int_list(node, ints);
  const Tensor texts = string_list(node, strings);
  if ((numbers.size() == 0) == (texts.size() == 0)) reject("it must have exactly one of {} and {}", ints, strings);
  return numbers.size() > 0 ? numbers : texts;
}

Expr constant_expr(OnnxNode& node, const Tensor& tensor) { return {node, node.builder().constant(tensor)}; }

Expr feature_rows(OnnxNode& node, size_t input) {
  const Expr x = operand(node, input);
  return x->type.dims.size() == 2 ? x : x.then(flatten_op(-1));
}

PostTransform get_post_transform(OnnxNode& node) {
  return node.get_enum<PostTransform>("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"},
                                      "NONE");
}

Expr post_transformed(Expr scores, PostTransform transform) {
  switch (transform) {
    case PostTransform::Softmax: return scores.then(softmax_op(-1));
    case PostTransform::Logistic: return scores.apply(UnaryFunction::Sigmoid);
    case PostTransform::SoftmaxZero: {
      // Not minus infinity, so that a row of zeros comes out uniform.
      const Expr is_zero = scores.apply(UnaryFunction::Abs).apply(BinaryFunction::LessOrEqual, 1e-7);
      return is_zero.select(scores.number(-1e30), scores).then(softmax_op(-1));
    }
    case PostTransform::Probit: return probit(scores);
    case PostTransform::None: break;
  }
  return scores;
}

void set_classes(OnnxNode& node, const Tensor& labels, Value* winners, Expr scores, PostTransform transform) {
  node.set_output(0, constant_expr(node, labels).gather(winners, 0));
  node.set_output(1, post_transformed(scores, transform));
}

void classify(OnnxNode& node, const Tensor& labels, Expr scores, PostTransform transform) {
  set_classes(node, labels, scores.then(arg_reduce_op(true, 1, false)), scores, transform);
}

Expr binary_scores(OnnxNode& node, Expr score, bool is_margin) {
  return concat(node, 1, {is_margin ? score.apply(UnaryFunction::Neg) : 1 - score, score});
}

Value* binary_winners(Expr score, double threshold) {
  return (score > threshold).squeeze({1}).cast(ElementType::Int64);
}

}  // namespace onnxlens::onnx
