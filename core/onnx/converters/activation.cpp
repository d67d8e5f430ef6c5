// Functions of one tensor, element by element.
#include "onnx/converters/activation.h"

#include <limits>

#include "ir/convert.h"
#include "ops/math/elementwise.h"

namespace onnxlens::onnx {
namespace {

using enum UnaryFunction;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

void unary(OnnxNode& node) { node.become(unary_op(node.variant<UnaryFunction>()), {node.input(0)}); }

void leaky_relu(OnnxNode& node) { node.become(unary_op(LeakyRelu, node.get_float("alpha", 0.01F)), {node.input(0)}); }

void swish(OnnxNode& node) { node.become(unary_op(Swish, node.get_float("alpha", 1)), {node.input(0)}); }

void hard_sigmoid(OnnxNode& node) {
  node.become(unary_op(HardSigmoid, node.get_float("alpha", 0.2F), node.get_float("beta", 0.5F)), {node.input(0)});
}

void gelu(OnnxNode& node) {
  const bool is_exact = node.get_choice("approximate", {"none", "tanh"}, "none") == 0;
  node.become(unary_op(is_exact ? Gelu : GeluTanh), {node.input(0)});
}

void clip_6(OnnxNode& node) {
  const float largest = node.opset() < 6 ? kInfinity : std::numeric_limits<float>::max();
  node.become(unary_op(Clip, node.get_float("min", -largest), node.get_float("max", largest)), {node.input(0)});
}

/// None unless the bound is left out, or is a constant of the data's type that a float32 parameter holds exactly.
std::optional<float> fixed_bound(const Value* bound, const Value* data, float fallback) {
  const ElementType type = data->type.element;
  if (!is_float(type) || type == ElementType::Float64) return std::nullopt;
  if (!bound) return fallback;
  if (!bound->constant || bound->type.element != type || bound->constant->size() != 1) return std::nullopt;
  const auto value = static_cast<float>(number_of(bound->constant->load()));
  return value == value ? std::optional(value) : std::nullopt;
}

void clip_11(OnnxNode& node) {
  Expr x = operand(node, 0);
  Value* low = node.optional_input(1);
  Value* high = node.optional_input(2);
  // For onnxruntime, a bound that is left out is the largest finite number. Only an infinity can show that.
  const bool is_finite = x->type.element == ElementType::Float32 && node.site().follows_onnxruntime();
  const float widest = is_finite ? std::numeric_limits<float>::max() : kInfinity;
  const std::optional<float> fixed_low = fixed_bound(low, x, -widest);
  const std::optional<float> fixed_high = fixed_bound(high, x, widest);
  if (fixed_low && fixed_high) return node.set_output(x.apply(Clip, *fixed_low, *fixed_high));
  const auto scalar = [&](Value* bound) {
    return bound->type.has_rank && bound->type.dims.empty() ? Expr(node, bound) : Expr(node, bound).reshape(Dims());
  };
  if (low) x = x.apply(BinaryFunction::Max, scalar(low));
  if (high) x = x.apply(BinaryFunction::Min, scalar(high));
  if (is_finite && !(low && high)) x = x.apply(Clip, low ? -kInfinity : -widest, high ? kInfinity : widest);
  node.set_output(x);
}

/// The exponential units are a sum of two sides, since a comparison would tell the optimiser that they can jump.
Expr negative_side(Expr x) { return x.apply(Clip, -INFINITY, 0); }

Expr elu(OnnxNode& node, Expr x) { return onnx::elu(x, node.get_float("alpha", 1)); }

Expr selu(OnnxNode& node, Expr x) {
  const bool is_old = node.opset() < 6;
  const Expr unscaled = onnx::elu(x, node.get_float("alpha", is_old ? 1.6732F : kSeluAlpha));
  return unscaled * node.get_float("gamma", is_old ? 1.0507F : kSeluGamma);
}

Expr celu(OnnxNode& node, Expr x) { return onnx::celu(x, node.get_float("alpha", 1)); }

Expr mish(OnnxNode& /*node*/, Expr x) { return x * x.apply(Softplus).apply(Tanh); }

Expr softsign(OnnxNode& /*node*/, Expr x) { return onnx::softsign(x); }

Expr thresholded_relu(OnnxNode& node, Expr x) { return onnx::thresholded_relu(x, node.get_float("alpha", 1)); }

Expr shrink(OnnxNode& node, Expr x) {
  const float bias = node.get_float("bias", 0);
  const float threshold = node.get_float("lambd", 0.5F);
  if (is_float(x->type.element)) return x.apply(Shrink, threshold, bias);
  if (bias != 0) return x.cast(ElementType::Float64).apply(Shrink, threshold, bias);
  // Selecting keeps an int64 exact. Float32 rounds only integers beyond 2^24, and none of them to below it.
  const Expr real = x.cast(threshold < 0x1p24F ? ElementType::Float32 : ElementType::Float64);
  return (real.apply(Abs) > threshold).select(x, x.number(0));
}

template <Expr (*kLower)(OnnxNode&, Expr)>
void lowered(OnnxNode& node) {
  const Expr x = operand(node, 0);
  node.set_output(kLower(node, x.widened()).cast_like(x));
}

Expr negation(OnnxNode& node, Expr condition) {
  return condition.apply(BinaryFunction::Xor, node.builder().scalar(ElementType::Bool, 1));
}

void logical_not(OnnxNode& node) { node.set_output(negation(node, operand(node, 0))); }

void bitwise_not(OnnxNode& node) {
  node.set_output(operand(node, 0).apply(
      BinaryFunction::BitwiseXor, Expr(node, node.builder().scalar(ElementType::Int64, -1)).cast_like(node.input(0))));
}

/// Float16 is compared as it is. An 8-bit float may have no infinity to compare with.
Expr comparable(Expr x) { return x->type.element == ElementType::Float16 ? x : x.widened(); }

void is_nan(OnnxNode& node) {
  const Expr x = comparable(operand(node, 0));
  node.set_output(negation(node, x.apply(BinaryFunction::Equal, x)));
}

void is_inf(OnnxNode& node) {
  const bool negative = node.get_flag("detect_negative", true);
  const bool positive = node.get_flag("detect_positive", true);
  Expr x = operand(node, 0);
  x = x->type.element == ElementType::Unknown ? x.cast(ElementType::Float64) : comparable(x);
  if (!negative && !positive) return node.set_output(x > kInfinity);
  const auto equals = [&](float infinity) { return x.apply(BinaryFunction::Equal, infinity); };
  // Abs would have both it and the comparison widened, which takes longer than a second comparison.
  if (negative && positive && x->type.element == ElementType::Float16)
    return node.set_output(equals(kInfinity).apply(BinaryFunction::Or, equals(-kInfinity)));
  if (negative && positive) x = x.apply(Abs);
  node.set_output(equals(positive ? kInfinity : -kInfinity));
}

constexpr Converter plain(const char* op, Versions versions, UnaryFunction function) {
  return {op, versions, unary, static_cast<int16_t>(function)};
}

constexpr Converter kConverters[] = {
    plain("Abs", {1, 6, 13}, Abs),
    plain("Acos", {7, 22}, Acos),
    plain("Acosh", {9, 22}, Acosh),
    plain("Asin", {7, 22}, Asin),
    plain("Asinh", {9, 22}, Asinh),
    plain("Atan", {7, 22}, Atan),
    plain("Atanh", {9, 22}, Atanh),
    plain("Ceil", {1, 6, 13}, Ceil),
    plain("Cos", {7, 22}, Cos),
    plain("Cosh", {9, 22}, Cosh),
    plain("Erf", {9, 13}, Erf),
    plain("Exp", {1, 6, 13}, Exp),
    plain("Floor", {1, 6, 13}, Floor),
    plain("HardSwish", {14, 22}, HardSwish),
    plain("Log", {1, 6, 13}, Log),
    plain("Neg", {1, 6, 13}, Neg),
    plain("Reciprocal", {1, 6, 13}, Reciprocal),
    plain("Relu", {1, 6, 13, 14}, Relu),
    plain("Round", {11, 22}, Round),
    plain("Sigmoid", {1, 6, 13}, Sigmoid),
    plain("Sign", {9, 13}, Sign),
    plain("Sin", {7, 22}, Sin),
    plain("Sinh", {9, 22}, Sinh),
    plain("Softplus", {1, 22}, Softplus),
    plain("Sqrt", {1, 6, 13}, Sqrt),
    plain("Tan", {7, 22}, Tan),
    plain("Tanh", {1, 6, 13}, Tanh),
    {"BitwiseNot", {18}, bitwise_not},
    {"Celu", {12}, lowered<celu>},
    {"Clip", {1, 6}, clip_6},
    {"Clip", {11, 12, 13}, clip_11},
    {"Elu", {1, 6, 22}, lowered<elu>},
    {"Gelu", {20}, gelu},
    {"HardSigmoid", {1, 6, 22}, hard_sigmoid},
    {"IsInf", {10, 20}, is_inf},
    {"IsNaN", {9, 13, 20}, is_nan},
    {"LeakyRelu", {1, 6, 16}, leaky_relu},
    {"Mish", {18, 22}, lowered<mish>},
    {"Not", {1}, logical_not},
    {"Selu", {1, 6, 22}, lowered<selu>},
    {"Shrink", {9}, lowered<shrink>},
    {"Softsign", {1, 22}, lowered<softsign>},
    {"Swish", {24}, swish},
    {"ThresholdedRelu", {1, 10, 22}, lowered<thresholded_relu>},
};

}  // namespace

Expr elu(Expr x, float alpha) { return x.apply(Relu) + negative_side(x).apply(Expm1) * alpha; }
Expr celu(Expr x, float alpha) { return x.apply(Relu) + (negative_side(x) / alpha).apply(Expm1) * alpha; }
Expr softsign(Expr x) { return x / (x.apply(Abs) + 1); }
Expr thresholded_relu(Expr x, float alpha) { return (x > alpha).select(x, x.number(0)); }

Converters activation_converters() { return kConverters; }

}  // namespace onnxlens::onnx
