// onnxruntime's QLinear operators, each lowered to dequantising, a float operator and quantising. The passes fuse
// those as they do in a QDQ model.
#include "onnx/converters/expression.h"
#include "onnx/converters/window_attributes.h"
#include "ops/nn/pool.h"
#include "ops/nn/softmax.h"
#include "ops/quantized/quantize.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

/// The codes at this input, with the scale and zero point that follow them.
Expr real_operand(OnnxNode& node, size_t index) {
  return operand(node, index).then(dequantize_op(), {node.input(index + 1), node.optional_input(index + 2)});
}

/// With the scale at this input and the zero point after it. Without one, the codes have the type of input 0.
void set_quantized(OnnxNode& node, Expr real, size_t index) {
  Value* zero_point = node.optional_input(index + 1);
  node.set_output(real.then(quantize_op(), {node.input(index), zero_point ? zero_point : operand(node, 0).number(0)}));
}

void qlinear_binary(OnnxNode& node) {
  set_quantized(node, real_operand(node, 0).apply(node.variant<BinaryFunction>(), real_operand(node, 3)), 6);
}
void qlinear_sigmoid(OnnxNode& node) { set_quantized(node, real_operand(node, 0).apply(UnaryFunction::Sigmoid), 3); }

void qlinear_leaky_relu(OnnxNode& node) {
  set_quantized(node, real_operand(node, 0).apply(UnaryFunction::LeakyRelu, node.get_float("alpha", 0.01F)), 3);
}

void qlinear_where(OnnxNode& node) {
  set_quantized(node, operand(node, 0).select(real_operand(node, 1), real_operand(node, 4)), 7);
}

void qlinear_concat(OnnxNode& node) {
  if (node.input_count() < 5 || node.input_count() % 3 != 2)
    reject("there are {} inputs, but after the first two they come in threes", node.input_count());
  Values parts;
  for (size_t index = 2; index < node.input_count(); index += 3) parts.push_back(real_operand(node, index));
  set_quantized(node, concat(node, node.get_int("axis"), parts), 0);
}

Expr pooled(OnnxNode& node, const OpPtr& pool) {
  return real_operand(node, 0).then(node.get_flag("channels_last") ? pool : channels_first(pool));
}

void qlinear_global_average_pool(OnnxNode& node) { set_quantized(node, pooled(node, pool_op(Pooling::Average)), 3); }

void qlinear_average_pool(OnnxNode& node) {
  const WindowOptions window = read_pool_window(node);
  const bool counts_padding = node.get_flag("count_include_pad");
  // Unlike AveragePool, it also counts the part of a last window that hangs over the padding.
  const Expr average = counts_padding && window.ceil_mode
                           ? pooled(node, pool_op(Pooling::Sum, window)) / product_of_dims(window.kernel)
                           : pooled(node, pool_op(counts_padding ? Pooling::PaddedAverage : Pooling::Average, window));
  set_quantized(node, average, 3);
}

void qlinear_softmax(OnnxNode& node) {
  const Expr x = real_operand(node, 0);
  const int64_t axis = node.get_int("axis", -1);
  // Before opset 13, all the axes from `axis` on are one.
  const bool flattens = node.get_int("opset") < 13 && axis != -1;
  set_quantized(
      node, flattens ? x.then(flatten_op(axis)).then(softmax_op(-1)).reshape(x.shape()) : x.then(softmax_op(axis)), 3);
}

constexpr Converter kConverters[] = {
    {"QLinearAdd", {1}, qlinear_binary, static_cast<int16_t>(BinaryFunction::Add), Domain::Microsoft},
    {"QLinearAveragePool", {1}, qlinear_average_pool, 0, Domain::Microsoft},
    {"QLinearConcat", {1}, qlinear_concat, 0, Domain::Microsoft},
    {"QLinearGlobalAveragePool", {1}, qlinear_global_average_pool, 0, Domain::Microsoft},
    {"QLinearLeakyRelu", {1}, qlinear_leaky_relu, 0, Domain::Microsoft},
    {"QLinearMul", {1}, qlinear_binary, static_cast<int16_t>(BinaryFunction::Mul), Domain::Microsoft},
    {"QLinearSigmoid", {1}, qlinear_sigmoid, 0, Domain::Microsoft},
    {"QLinearSoftmax", {1}, qlinear_softmax, 0, Domain::Microsoft},
    {"QLinearWhere", {1}, qlinear_where, 0, Domain::Microsoft},
};

}  // namespace

Converters qlinear_converters() { return kConverters; }

}  // namespace onnxlens::onnx
