// Functions of several tensors, element by element.
#include "onnx/converters/expression.h"
#include "ops/math/elementwise.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

using enum BinaryFunction;

void binary(OnnxNode& node) {
  Value* a = node.input(0);
  Value* b = node.input(1);
  if (node.opset() < 7) {
    // Broadcasting was asked for, and could start at any axis.
    const bool is_aligned = node.get_flag("broadcast") && node.has("axis");
    if (is_aligned) b = node.emit(align_op(node.get_int("axis")), {b, a});
    node.ignore("axis");
  }
  node.become(binary_op(node.variant<BinaryFunction>()), {a, b});
}

void mod(OnnxNode& node) { node.become(binary_op(node.get_flag("fmod") ? Fmod : Mod), {node.input(0), node.input(1)}); }

void bit_shift(OnnxNode& node) {
  const bool is_left = node.get_choice("direction", {"LEFT", "RIGHT"}) == 0;
  node.become(binary_op(is_left ? ShiftLeft : ShiftRight), {node.input(0), node.input(1)});
}

void prelu_1(OnnxNode& node) {
  const Expr x = operand(node, 0);
  const Expr slope = operand(node, 1);
  // A list of slopes had one for each channel, so it gains an axis for each that follows the channels.
  const Expr spatial_axes = (x.shape().shape() - 2).apply(Max, 0.0);
  const Expr added = slope.shape().shape().apply(Equal, 1).select(spatial_axes, spatial_axes.number(0));
  node.become(binary_op(PRelu), {x, slope.reshape(concat(node, 0, {slope.shape(), added.number(1).expand(added)}))});
}

Expr combined(OnnxNode& node, BinaryFunction function, bool widens) {
  const auto term = [&](size_t index) { return widens ? operand(node, index).widened() : operand(node, index); };
  Expr result = term(0);
  for (size_t i = 1; i < node.input_count(); ++i) result = result.apply(function, term(i));
  return result;
}

void variadic(OnnxNode& node) {
  const auto function = node.variant<BinaryFunction>();
  node.set_output(combined(node, function, function == Add && node.input_count() > 2).cast_like(node.input(0)));
}

void mean(OnnxNode& node) {
  node.set_output((combined(node, Add, true) / node.input_count()).cast_like(node.input(0)));
}

void where(OnnxNode& node) { node.become(where_op(), {node.input(0), node.input(1), node.input(2)}); }

constexpr Converter plain(const char* op, Versions versions, BinaryFunction function,
                          void (*convert)(OnnxNode&) = binary) {
  return {op, versions, convert, static_cast<int16_t>(function)};
}

constexpr Converter kConverters[] = {
    plain("Add", {1, 6, 7, 13, 14}, Add),
    plain("And", {1, 7}, And),
    plain("BitwiseAnd", {18}, BitwiseAnd),
    plain("BitwiseOr", {18}, BitwiseOr),
    plain("BitwiseXor", {18}, BitwiseXor),
    plain("Div", {1, 6, 7, 13, 14}, Div),
    plain("Equal", {1, 7, 11, 13, 19}, Equal),
    plain("Greater", {1, 7, 9, 13}, Greater),
    plain("GreaterOrEqual", {12, 16}, GreaterOrEqual),
    plain("Less", {1, 7, 9, 13}, Less),
    plain("LessOrEqual", {12, 16}, LessOrEqual),
    plain("Max", {1, 6, 8, 12, 13}, Max, variadic),
    plain("Min", {1, 6, 8, 12, 13}, Min, variadic),
    plain("Mul", {1, 6, 7, 13, 14}, Mul),
    plain("Or", {1, 7}, Or),
    plain("PRelu", {7, 9, 16}, PRelu),
    plain("Pow", {1, 7, 12, 13, 15}, Pow),
    plain("Sub", {1, 6, 7, 13, 14}, Sub),
    plain("Sum", {1, 6, 8, 13}, Add, variadic),
    plain("Xor", {1, 7}, Xor),
    {"BitShift", {11}, bit_shift},
    {"Mean", {1, 6, 8, 13}, mean},
    {"Mod", {10, 13}, mod},
    {"PRelu", {1, 6}, prelu_1},
    {"Where", {9, 16}, where},
};

}  // namespace

Converters arithmetic_converters() { return kConverters; }

}  // namespace onnxlens::onnx
