// LayerNorm and RMSNorm, as exporters wrote them before ONNX had either.
#include "ops/math/reduce.h"
#include "ops/nn/norm.h"
#include "passes/float/float_passes.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;

/// A mean over the last `axes` axes that keeps them.
struct TrailingMean {
  Value* of = nullptr;
  size_t axes = 0;
};

TrailingMean trailing_mean(const Value* value) {
  const Node* node = value ? value->producer : nullptr;
  const Reduce* reduce = node ? node->as<Reduce>() : nullptr;
  if (!reduce || reduce->function != ReduceFunction::Mean || !reduce->keep_dims) return {};
  if (constant_ints(node->input(1)) == Dims{-1}) return {node->input(0), 1};
  const Dims axes = reduced_axes(*node).value_or(Dims());
  for (const int64_t axis : axes) {
    if (axis + axes.size() < node->input(0)->type.dims.size()) return {};
  }
  return axes.empty() ? TrailingMean() : TrailingMean{node->input(0), axes.size()};
}

Value* base_of_square(const Value* value) {
  if (const Node* product = made_by(value, Mul); product && product->input(0) == product->input(1))
    return product->input(0);
  const Node* power = made_by(value, Pow);
  if (!power) return nullptr;
  const bool is_two = scalar_beside(power->input(1), power->input(0)) == 2 ||
                      (constant_ints(power->input(1)) == Dims{2} && power->input(1)->type.dims.empty());
  return is_two ? power->input(0) : nullptr;
}

/// x, if `value` is x less its mean over those axes.
Value* uncentered(const Value* value, size_t axes) {
  const Node* difference = made_by(value, Sub);
  const TrailingMean mean = trailing_mean(difference ? difference->input(1) : nullptr);
  return mean.of && mean.of == difference->input(0) && mean.axes == axes ? mean.of : nullptr;
}

Value* inverse_of(const Value* value) {
  if (const Node* reciprocal = made_by(value, UnaryFunction::Reciprocal)) return reciprocal->input(0);
  const Node* quotient = made_by(value, Div);
  return quotient && scalar_beside(quotient->input(0), quotient->input(1)) == 1 ? quotient->input(1) : nullptr;
}

/// Replaces `result`, which is `numerator` over `denominator`.
bool replace_quotient(Rewriter& rewriter, Value* result, Value* numerator, const Value* denominator) {
  const Node* root = made_by(denominator, UnaryFunction::Sqrt);
  const Node* sum = root ? made_by(root->input(0), Add) : nullptr;
  for (size_t side = 0; sum && side < 2; ++side) {
    const std::optional<double> epsilon = scalar_beside(sum->input(1 - side), sum->input(side));
    const TrailingMean variance = trailing_mean(sum->input(side));
    const Value* base = base_of_square(variance.of);
    if (!epsilon || !base) continue;
    // Some exporters subtract the mean twice.
    Value* const x = uncentered(numerator, variance.axes);
    if (base != numerator && (!x || x != uncentered(base, variance.axes))) continue;
    const OpPtr op = layer_norm_op(-static_cast<int64_t>(variance.axes), static_cast<float>(*epsilon), x != nullptr);
    return rewriter.replace(result, rewriter.emit(op, {x ? x : numerator}));
  }
  return false;
}

}  // namespace

bool recognize_norm(Rewriter& rewriter, Node& node) {
  if (node.outputs.size() != 1 || !is_computed_as_float32(node.output())) return false;
  if (made_by(node.output(), Div)) return replace_quotient(rewriter, node.output(), node.input(0), node.input(1));
  return made_by(node.output(), Mul) &&
         (replace_quotient(rewriter, node.output(), node.input(0), inverse_of(node.input(1))) ||
          replace_quotient(rewriter, node.output(), node.input(1), inverse_of(node.input(0))));
}

bool absorb_into_norm(Rewriter& rewriter, Node& node) {
  if (node.outputs.size() != 1) return false;
  const bool scales = made_by(node.output(), Mul) != nullptr;
  for (size_t side = 0; (scales || made_by(node.output(), Add)) && side < 2; ++side) {
    const Node* norm = sole_producer<LayerNorm>(node.input(side));
    Value* const row = node.input(1 - side);
    if (!norm || norm->outputs.size() != 1 || norm->input(2) || (scales && norm->input(1))) continue;
    const int64_t axis = norm->as<LayerNorm>()->axis;
    const bool is_last = axis == -1 || axis == std::ssize(norm->output()->type.dims) - 1;
    if (!is_last || !is_row_of(row, norm->output())) continue;
    return rewriter.replace(node.output(), rewriter.emit(norm->op, {norm->input(0), scales ? row : norm->input(1),
                                                                    scales ? nullptr : row}));
  }
  return false;
}

}  // namespace onnxlens
