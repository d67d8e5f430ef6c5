// Matrix products and convolutions.
#include "onnx/converters/activation.h"
#include "onnx/converters/window_attributes.h"
#include "ops/math/matmul.h"
#include "ops/shape/transpose.h"

namespace onnxlens::onnx {
namespace {

/// The activation that onnxruntime's optimiser names in a fused operator.
Expr fused_activation(OnnxNode& node, Expr x, float alpha, float beta) {
  using enum UnaryFunction;
  constexpr UnaryFunction kFunctions[] = {Identity,  Relu, Sigmoid,     Tanh,     Softplus,
                                          LeakyRelu, Clip, HardSigmoid, HardSwish};
  const UnaryFunction function = kFunctions[node.get_choice(
      "activation", {"", "Relu", "Sigmoid", "Tanh", "Softplus", "LeakyRelu", "Clip", "HardSigmoid", "HardSwish"}, "")];
  return function == Identity ? x : x.apply(function, alpha, beta);
}

void matmul(OnnxNode& node) { node.become(matmul_op(), {node.input(0), node.input(1)}); }

/// onnxruntime's Gemm takes a vector for one row, where its shape inference does not see the rank.
Expr as_matrix(OnnxNode& node, Expr a) {
  if (!node.site().follows_onnxruntime()) return a;
  if (a->type.has_rank) node.site().tolerate("input 0 is a vector");
  const Expr last_two =
      concat(node, 0, {node.builder().ints({1}), a.shape().slice(0, -2, INT64_MAX)}).slice(0, -2, INT64_MAX);
  return a.reshape(last_two);
}

Expr general_product(OnnxNode& node) {
  node.ignore("broadcast");
  const MatMulOptions options{node.get_flag("transA"), node.get_flag("transB"), true};
  const float alpha = node.get_float("alpha", 1);
  const float beta = node.get_float("beta", 1);
  Expr a = operand(node, 0);
  if (a->type.dims.size() == 1 || !a->type.has_rank) a = as_matrix(node, a);
  Value* const addend = node.optional_input(2);
  if (!addend || beta == 0) return a.then(matmul_op(options, alpha), {node.input(1)});
  if (beta == 1) return a.then(matmul_op(options, alpha), {node.input(1), addend});
  if (is_float(addend->type.element))
    return a.then(matmul_op(options, alpha), {node.input(1), Expr(node, addend) * beta});
  // The factors are floats even when the matrices are not.
  const Expr product = a.then(matmul_op(options), {node.input(1)}).cast(ElementType::Float64);
  return (product * alpha + Expr(node, addend).cast(ElementType::Float64) * beta).cast_like(a);
}

void gemm(OnnxNode& node) { node.set_output(general_product(node)); }

/// A parameter that is left out has the default of the operator that the activation names.
void fused_gemm(OnnxNode& node) {
  const std::string name = node.get_string("activation", "");
  const auto alpha = [&](float fallback = 1) { return node.get_float("activation_alpha", fallback); };
  const auto beta = [&](float fallback = 1) { return node.get_float("activation_beta", fallback); };
  const auto activate = [&](Expr x) {
    if (name == "Elu") return elu(x, alpha());
    if (name == "Selu") return elu(x, alpha(kSeluAlpha)) * node.get_float("activation_gamma", kSeluGamma);
    if (name == "Celu") return celu(x, alpha());
    if (name == "Softsign") return softsign(x);
    if (name == "ThresholdedRelu") return thresholded_relu(x, alpha());
    if (name == "ScaledTanh") return (x * beta()).apply(UnaryFunction::Tanh) * alpha();
    if (name == "ParametricSoftplus") return (x * beta()).apply(UnaryFunction::Softplus) * alpha();
    return fused_activation(node, x, alpha(name == "HardSigmoid" ? 0.2F : 0.01F), beta(0.5F));
  };
  for (const char* parameter : {"activation_alpha", "activation_beta", "activation_gamma"}) node.ignore(parameter);
  node.set_output(activate(general_product(node)));
}

void fused_matmul(OnnxNode& node) {
  // A batch-transposed operand has its first axis moved to just before its last.
  const auto matrices = [&](size_t index, const char* attribute) {
    const Expr x = operand(node, index);
    if (!node.get_flag(attribute)) return x;
    const size_t rank = x->type.dims.size();
    if (rank < 3) reject("{} needs an input that is known to have at least three axes", attribute);
    Dims order = Dims::iota(rank).slice(1);
    order.insert(rank - 2, 0);
    return x.transpose(order);
  };
  node.become(matmul_op({node.get_flag("transA"), node.get_flag("transB")}, node.get_float("alpha", 1)),
              {matrices(0, "transBatchA"), matrices(1, "transBatchB")});
}

Expr convolution(OnnxNode& node, ConvOptions options) {
  const Expr image = cropped_input(node, options.window);
  return image.then(channels_first(conv_op(std::move(options))), {node.input(1), node.optional_input(2)});
}

void conv(OnnxNode& node) { node.set_output(convolution(node, read_conv_options(node))); }

void conv_transpose(OnnxNode& node) {
  ConvOptions options = read_conv_options(node);
  WindowOptions& window = options.window;
  window.transposed = true;
  window.output_padding = node.get_ints("output_padding", {});
  window.output_shape = node.get_ints("output_shape", {});
  // Old exporters list the batch and the channels too.
  if (window.output_shape.size() == node.input(1)->type.dims.size()) window.output_shape = window.output_shape.slice(2);
  node.set_output(convolution(node, std::move(options)));
}

void fused_conv(OnnxNode& node) {
  Expr y = convolution(node, read_conv_options(node));
  if (Value* const residual = node.optional_input(3)) y = y + residual;
  std::vector<float> parameters = node.get_floats("activation_params");
  const std::string activation = node.get_string("activation", "");
  const size_t needed =
      activation == "Clip" || activation == "HardSigmoid" ? 2 : static_cast<size_t>(activation == "LeakyRelu");
  if (parameters.size() < needed)
    reject("activation_params has {} values, but {} needs {}", parameters.size(), activation, needed);
  parameters.resize(2);
  node.set_output(fused_activation(node, y, parameters[0], parameters[1]));
}

constexpr Converter kConverters[] = {
    {"Conv", {1, 11, 22}, conv},
    {"ConvTranspose", {1, 11, 22}, conv_transpose},
    {"Gemm", {1, 6, 7, 9, 11, 13}, gemm},
    {"MatMul", {1, 9, 13}, matmul},
    {"FusedConv", {1}, fused_conv, 0, Domain::Microsoft},
    {"FusedGemm", {1}, fused_gemm, 0, Domain::Microsoft},
    {"FusedMatMul", {1}, fused_matmul, 0, Domain::Microsoft},
    {"TransposeMatMul", {1}, fused_matmul, 0, Domain::Microsoft},
};

}  // namespace

Converters product_converters() { return kConverters; }

}  // namespace onnxlens::onnx
