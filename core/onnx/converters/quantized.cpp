// The standard's quantised operators, and those of onnxruntime that are integer products.
#include "onnx/converters/quantized.h"

#include "onnx/converters/window_attributes.h"
#include "ops/control/deferred.h"
#include "ops/math/matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/transpose.h"

namespace onnxlens::onnx {
namespace {

using enum ElementType;

constexpr int16_t kPerTensorOnly = 1;

Granularity read_granularity(OnnxNode& node) {
  if (node.variant() == kPerTensorOnly) return Granularity::per_tensor();
  const Granularity granularity{node.get_int("axis", 1), node.get_int("block_size", 0)};
  const Type& scale = node.input(1)->type;
  const bool is_single = scale.has_rank && product_of_dims(scale.dims) == 1 && granularity.block_size >= 0;
  return is_single ? Granularity::per_tensor() : granularity;
}

void quantize_linear(OnnxNode& node) {
  const QuantizeOptions options{node.get_element_type("output_dtype", Unknown),
                                node.get_element_type("precision", Unknown), node.get_flag("saturate", true)};
  node.become(quantize_op(read_granularity(node), options), {node.input(0), node.input(1), node.optional_input(2)});
}

void dequantize_linear(OnnxNode& node) {
  node.become(dequantize_op(read_granularity(node), node.get_element_type("output_dtype", Unknown)),
              {node.input(0), node.input(1), node.optional_input(2)});
}

Quantized quantize_dynamically(OnnxNode& node) {
  const Values& range = node.builder().emit_node(make_op<QuantizationRange>(), {node.input(0)}, 2)->outputs;
  return {node.emit(quantize_op(), {node.input(0), range[0], range[1]}), range[0], range[1]};
}

void dynamic_quantize_linear(OnnxNode& node) {
  const Quantized y = quantize_dynamically(node);
  node.set_output(0, y.codes);
  node.set_output(1, y.scale);
  node.set_output(2, y.zero_point);
}

/// The data's scale or zero point in a matrix product.
Expr for_rows(Builder& builder, Value* parameter) {
  const bool is_vector = parameter && (!parameter->type.has_rank || parameter->type.dims.size() == 1);
  return {builder, is_vector ? builder.emit(as_column_op(), {parameter}) : parameter};
}

Expr integer_sums(Builder& builder, Value* a, Value* a_zero_point, Value* b, Value* b_zero_point,
                  bool transposes_b = false) {
  return Expr(builder, a).then(integer_matmul_op(transposes_b), {b, for_rows(builder, a_zero_point), b_zero_point});
}

/// Rounds values that are already in steps of the result's scale.
Value* to_codes(Expr steps, Value* zero_point) { return steps.then(quantize_op(), {steps.number(1), zero_point}); }

void matmul_integer(OnnxNode& node) {
  node.set_output(
      integer_sums(node.builder(), node.input(0), node.optional_input(2), node.input(1), node.optional_input(3)));
}

void qlinear_matmul(OnnxNode& node) {
  const auto sums = [&] {
    const Expr a = operand(node, 0), b = operand(node, 3);
    if (!is_float(a->type.element) && !is_float(b->type.element))
      return integer_sums(node.builder(), a, node.input(2), b, node.input(5));
    const Expr centred = a.cast(Float32) - for_rows(node.builder(), node.input(2)).cast(Float32);
    return centred.then(matmul_op(), {b.cast(Float32) - operand(node, 5).cast(Float32)});
  };
  const Expr scale = for_rows(node.builder(), node.input(1)) * node.input(4) / node.input(6);
  node.set_output(to_codes(sums().cast(Float32) * scale.cast(Float32), node.input(7)));
}

void conv_integer(OnnxNode& node) {
  node.become(channels_first(integer_conv_op(read_conv_options(node))),
              {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)});
}

void qlinear_conv(OnnxNode& node) {
  const OpPtr op = integer_conv_op(read_conv_options(node));
  const Expr scale = operand(node, 1) * node.input(4) / node.input(6);
  node.become(node.get_flag("channels_last") ? op : channels_first(op),
              {node.input(0), node.input(3), node.input(2), node.input(5), node.optional_input(8), scale, nullptr,
               nullptr, node.input(7)});
}

void dynamic_quantize_matmul(OnnxNode& node) {
  node.set_output(float_product(node.builder(), quantize_dynamically(node),
                                {node.input(1), node.input(2), node.optional_input(3)}, node.optional_input(4)));
}

/// onnxruntime's kernel takes one single scale and one for each column. It applies any other last, and so to the bias
/// too.
Expr bias_with_late_scales(Expr bias, Expr single, Expr by_column) {
  const auto is_single = [](Expr scale) { return product_of_dims(scale->type.dims) == 1; };
  const auto is_row = [](Expr scale) {
    const Dims& dims = scale->type.dims;
    return dims.size() < 2 || dims[dims.size() - 2] == 1;
  };
  if (!is_single(single) && is_row(single)) std::swap(single, by_column);
  if (!is_single(single)) bias = bias * single;
  return is_row(by_column) ? bias : bias * by_column;
}

void matmul_integer_to_float(OnnxNode& node) {
  const auto product = [](Builder& builder, const Values& inputs) {
    const Expr bias(builder, inputs[6]);
    return float_product(builder, {inputs[0], inputs[2], inputs[4]}, {inputs[1], inputs[3], inputs[5]},
                         bias ? bias_with_late_scales(bias, {builder, inputs[2]}, {builder, inputs[3]}) : bias);
  };
  Values inputs;
  for (size_t i = 0; i < 7; ++i) inputs.push_back(i < 4 ? node.input(i) : node.optional_input(i));
  if (!inputs[6] || (inputs[2]->type.is_complete() && inputs[3]->type.is_complete()))
    return node.set_output(product(node.builder(), inputs));
  const auto later = [product](Builder& builder, const Values& operands) { return Values{product(builder, operands)}; };
  node.become(deferred_op("MatMulIntegerToFloat", inputs, later), inputs);
}

void quantized_gemm(OnnxNode& node) {
  const Expr a = node.get_flag("transA") ? operand(node, 0).transpose({1, 0}) : operand(node, 0);
  Expr sums = integer_sums(node.builder(), a, node.input(2), node.input(3), node.input(5), node.get_flag("transB"));
  if (Value* offset = node.optional_input(6)) sums = sums + offset;
  const Expr scale = operand(node, 1) * node.get_float("alpha", 1) * node.input(4);
  Value *y_scale = node.optional_input(7), *y_zero_point = node.optional_input(8);
  if (!y_scale != !y_zero_point) reject("y_scale and y_zero_point must be given together");
  node.set_output(y_scale ? to_codes(sums.cast(Float32) * (scale / y_scale), y_zero_point)
                          : sums.cast(Float32) * scale);
}

void matmul_integer16(OnnxNode& node) {
  const Expr a = operand(node, 0), b = operand(node, 1);
  const ElementType type = a->type.element == Uint16 && b->type.element == Uint16 ? Uint32 : Int32;
  node.set_output(a.cast(type).then(matmul_op(), {b.cast(type)}));
}

constexpr Converter kConverters[] = {
    {"ConvInteger", {10}, conv_integer},
    {"DequantizeLinear", {10}, dequantize_linear, kPerTensorOnly},
    {"DequantizeLinear", {13, 19, 21, 23, 24, 25}, dequantize_linear},
    {"DynamicQuantizeLinear", {11}, dynamic_quantize_linear},
    {"MatMulInteger", {10}, matmul_integer},
    {"QLinearConv", {10}, qlinear_conv},
    {"QLinearMatMul", {10, 21}, qlinear_matmul},
    {"QuantizeLinear", {10}, quantize_linear, kPerTensorOnly},
    {"QuantizeLinear", {13, 19, 21, 23, 24, 25}, quantize_linear},
    {"DequantizeLinear", {1}, dequantize_linear, 0, Domain::Microsoft},
    {"DynamicQuantizeMatMul", {1}, dynamic_quantize_matmul, 0, Domain::Microsoft},
    {"MatMulInteger16", {1}, matmul_integer16, 0, Domain::Microsoft},
    {"MatMulIntegerToFloat", {1}, matmul_integer_to_float, 0, Domain::Microsoft},
    {"QGemm", {1}, quantized_gemm, 0, Domain::Microsoft},
    {"QLinearConv", {1}, qlinear_conv, 0, Domain::Microsoft},
    {"QuantizeLinear", {1}, quantize_linear, 0, Domain::Microsoft},
};

}  // namespace

Expr float_product(Builder& builder, const Quantized& a, const Quantized& b, Value* bias) {
  const Expr scale = Expr(builder, a.scale).widened() * Expr(builder, b.scale).widened();
  const Expr product = integer_sums(builder, a.codes, a.zero_point, b.codes, b.zero_point).cast(Float32) * scale;
  return (bias ? product + Expr(builder, bias).widened() : product).cast_like(b.scale);
}

Converters quantized_converters() { return kConverters; }

}  // namespace onnxlens::onnx
