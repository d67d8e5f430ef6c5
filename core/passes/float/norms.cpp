// LayerNorm and RMSNorm, as exporters wrote them before ONNX had either.
#include "ops/math/reduce.h"
#include "ops/nn/norm.h"
#include "passes/float/rules.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/pattern.h"
#include "passes/rewrite/precision.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;

constexpr Capture kNumerator{0}, kVariance{1}, kEpsilon{2}, kNorm{3}, kRow{4};
constexpr Pattern kDeviation = call(UnaryFunction::Sqrt, kVariance + scalar(kEpsilon));
constexpr Pattern kSpellings[] = {kNumerator / kDeviation, kNumerator * (1 / kDeviation),
                                  kNumerator* call(UnaryFunction::Reciprocal, kDeviation)};
constexpr Pattern kScaledNorm = sole(kNorm) * kRow;
constexpr Pattern kShiftedNorm = sole(kNorm) + kRow;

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

bool replace_quotient(Rewriter& rewriter, Value* result, const Match& found) {
  Value* const numerator = found[kNumerator];
  const TrailingMean variance = trailing_mean(found[kVariance]);
  const Value* base = base_of_square(variance.of);
  if (!base) return false;
  // Some exporters subtract the mean twice.
  Value* const x = uncentered(numerator, variance.axes);
  if (base != numerator && (!x || x != uncentered(base, variance.axes))) return false;
  Value* const data = x ? x : numerator;
  const auto epsilon = static_cast<float>(found.number(kEpsilon));
  return may_skip_roundings(result, {data}) &&
         rewriter.replace(result, layer_norm_op(-static_cast<int64_t>(variance.axes), epsilon, x != nullptr), {data});
}

/// Gives the norm the row as `operand`: 1 for its scale, or 2 for its bias. It must have none from there on.
bool absorb_row(Rewriter& rewriter, Value* result, const Match& found, size_t operand) {
  const Node* norm = sole_producer<LayerNorm>(found[kNorm]);
  if (!norm || norm->outputs.size() != 1 || norm->inputs.size() > operand) return false;
  const int64_t axis = norm->as<LayerNorm>()->axis;
  const bool is_last = axis == -1 || axis == std::ssize(norm->output()->type.dims) - 1;
  if (!is_last || !is_row_of(found[kRow], norm->output())) return false;
  if (!may_skip_roundings(result, {norm->input(0), norm->input(1)})) return false;
  Values inputs = norm->inputs;
  inputs.resize(operand);
  inputs.push_back(found[kRow]);
  return rewriter.replace(result, norm->op, inputs);
}

}  // namespace

bool recognize_norm(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  const auto replace = [&](const Match& found) { return replace_quotient(rewriter, result, found); };
  return is_computed_as_float32(result) &&
         std::ranges::any_of(kSpellings, [&](const Pattern& spelling) { return match(spelling, result, replace); });
}

bool absorb_into_norm(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  return match(kScaledNorm, result, [&](const Match& found) { return absorb_row(rewriter, result, found, 1); }) ||
         match(kShiftedNorm, result, [&](const Match& found) { return absorb_row(rewriter, result, found, 2); });
}

}  // namespace onnxlens
