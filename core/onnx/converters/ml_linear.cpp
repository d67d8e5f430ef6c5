// Linear models and support vector machines.
#include "base/checked.h"
#include "onnx/converters/ml_common.h"
#include "ops/math/matmul.h"
#include "ops/ml/svm.h"

namespace onnxlens::onnx {
namespace {

Expr float_rows(OnnxNode& node) { return feature_rows(node).cast(ElementType::Float32); }

/// A list of floats that holds `rows` rows.
Expr matrix(OnnxNode& node, const char* name, int64_t rows) {
  const Tensor values = float_list(node, name);
  const auto size = static_cast<int64_t>(values.size());
  if (rows <= 0 || size == 0 || size % rows != 0)
    reject("{} has {} values, which do not make {} rows", name, size, rows);
  return constant_expr(node, values.reshaped({rows, size / rows}));
}

Expr vector(OnnxNode& node, const char* name, int64_t size) {
  const Tensor values = float_list(node, name);
  if (values.dims()[0] != size) reject("{} has {} values, but must have {}", name, values.size(), size);
  return constant_expr(node, values);
}

/// The product of `x` with each of the `count` rows of an attribute.
Expr products(OnnxNode& node, Expr x, const char* name, int64_t count) {
  return x.then(matmul_op(), {matrix(node, name, count).transpose({1, 0})});
}

Expr linear_scores(OnnxNode& node, int64_t count) {
  const Expr scores = products(node, float_rows(node), "coefficients", count);
  return node.get_floats("intercepts").empty() ? scores : scores + vector(node, "intercepts", count);
}

void linear_regressor(OnnxNode& node) {
  node.set_output(post_transformed(linear_scores(node, node.get_int("targets", 1)), get_post_transform(node)));
}

void linear_classifier(OnnxNode& node) {
  node.ignore("multi_class");  // It tells how the model was trained; post_transform tells how to score it.
  const Tensor labels = ints_or_strings(node, "classlabels_ints", "classlabels_strings");
  const PostTransform transform = get_post_transform(node);
  if (labels.size() != 2 || node.get_floats("intercepts").size() != 1) {
    return classify(node, labels, linear_scores(node, labels.dims()[0]), transform);
  }
  const Expr score = linear_scores(node, 1);
  const bool is_margin = transform != PostTransform::None && transform != PostTransform::Probit;
  set_classes(node, labels, binary_winners(score, 0), binary_scores(node, score, is_margin), transform);
}

/// The kernel of each row with each support vector.
Expr kernel_values(OnnxNode& node, int64_t vectors) {
  enum class Kernel : uint8_t { Linear, Polynomial, Radial, Sigmoid };
  const auto kernel = node.get_enum<Kernel>("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"}, "LINEAR");
  std::vector<float> parameters = node.get_floats("kernel_params");
  if (parameters.empty()) parameters = std::vector<float>(3);
  if (parameters.size() != 3) reject("kernel_params has {} values, not gamma, coef0 and degree", parameters.size());
  const float gamma = parameters[0];
  const Expr x = float_rows(node);
  if (kernel == Kernel::Radial) {
    const Expr distances = x.then(squared_distance_op(), {matrix(node, "support_vectors", vectors).transpose({1, 0})});
    return (distances * -gamma).apply(UnaryFunction::Exp);
  }
  const Expr dots = products(node, x, "support_vectors", vectors);
  if (kernel == Kernel::Linear) return dots;
  const Expr affine = dots * gamma + parameters[1];
  return kernel == Kernel::Sigmoid ? affine.apply(UnaryFunction::Tanh)
                                   : affine.apply(BinaryFunction::Pow, parameters[2]);
}

/// Without support vectors, the coefficients weigh the features themselves.
Expr without_kernel(OnnxNode& node) {
  for (const char* name : {"kernel_type", "kernel_params", "support_vectors", "prob_a", "prob_b"}) node.ignore(name);
  return float_rows(node);
}

void svm_regressor(OnnxNode& node) {
  const int64_t vectors = node.get_int("n_supports", 0);
  const Expr inputs = vectors == 0 ? without_kernel(node) : kernel_values(node, vectors);
  Expr score = products(node, inputs, "coefficients", 1) + vector(node, "rho", 1);
  if (node.get_flag("one_class")) score = (score > 0).select(score.number(1), score.number(-1));
  node.set_output(post_transformed(score, get_post_transform(node)));
}

void svm_classifier(OnnxNode& node) {
  const Tensor labels = ints_or_strings(node, "classlabels_ints", "classlabels_strings");
  const int64_t classes = labels.dims()[0];
  const PostTransform transform = get_post_transform(node);
  const Dims per_class = node.get_ints("vectors_per_class", {});
  int64_t vectors = 0;
  for (const int64_t count : per_class) vectors = checked_add(vectors, count);
  if (vectors == 0) {
    const Expr offsets = vector(node, "rho", node.get_floats("rho").size() == 1 ? 1 : classes);
    return classify(node, labels, products(node, without_kernel(node), "coefficients", classes) + offsets, transform);
  }
  if (std::ssize(per_class) != classes)
    reject("vectors_per_class has {} entries for {} classes", per_class.size(), classes);

  const int64_t pairs = classes * (classes - 1) / 2;
  const Values operands = {kernel_values(node, vectors), matrix(node, "coefficients", classes - 1),
                           vector(node, "rho", pairs)};
  const Node* vote = node.builder().emit_node(one_vs_one_op(per_class), operands, 2);
  Expr scores(node, vote->output());
  if (node.get_floats("prob_a").size() + node.get_floats("prob_b").size() > 0) {
    const Expr against = scores * vector(node, "prob_a", pairs) + vector(node, "prob_b", pairs);
    scores = against.apply(UnaryFunction::Neg).apply(UnaryFunction::Sigmoid).then(couple_probabilities_op(classes));
  } else if (classes == 2) {
    scores = binary_scores(node, scores, transform != PostTransform::Probit);
  }
  set_classes(node, labels, vote->outputs[1], scores, transform);
}

constexpr Converter kConverters[] = {
    {"LinearClassifier", {1}, linear_classifier, 0, Domain::Ml},
    {"LinearRegressor", {1}, linear_regressor, 0, Domain::Ml},
    {"SVMClassifier", {1}, svm_classifier, 0, Domain::Ml},
    {"SVMRegressor", {1}, svm_regressor, 0, Domain::Ml},
};

}  // namespace

Converters ml_linear_converters() { return kConverters; }

}  // namespace onnxlens::onnx
