#include "ops/nn/attention.h"

#include <algorithm>
#include <cmath>

#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/nn/softmax.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/pattern.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

// Bounds the search, which tries both sides of each sum.
constexpr int kMostScoreSteps = 10;

constexpr Capture kScores{0}, kMask{1}, kFill{2}, kWeights{3}, kTrue{4};
constexpr Pattern kBiased = kScores + kMask;
constexpr Pattern kKeptWhere = call(OpKind::Where, {kMask, kScores, scalar(kFill)});
constexpr Pattern kHiddenWhere = call(OpKind::Where, {kMask, scalar(kFill), kScores});
constexpr Pattern kIsNaN = call(BinaryFunction::Xor, call(BinaryFunction::Equal, kWeights, kWeights), kTrue);
constexpr Pattern kZeroForNaN = sole(call(OpKind::Where, {kIsNaN, 0, kWeights}));

const MatMul* as_bare_product(const Node* node) {
  const MatMul* product = node ? node->as<MatMul>() : nullptr;
  // With a constant operand it is a layer, whose weights are better packed once.
  const bool is_bare = product && node->inputs.size() == 2 && !product->options.transpose_a &&
                       product->epilogue.activation == Activation() && !node->input(1)->constant;
  return is_bare ? product : nullptr;
}

/// Models in float16 take the softmax in float32, as Attention does anyway.
const Value* before_casts(const Value* value) {
  while (const Node* cast = sole_producer<Cast>(value)) {
    const auto is_wide = [](const Value* x) { return is_computed_as_float32(x) && element_size(x->type.element) > 1; };
    if (!is_wide(value) || !is_wide(cast->input(0))) break;
    value = cast->input(0);
  }
  return value;
}

/// The p of where(isnan(p), 0, p), if nothing else reads it; or null.
const Value* guarded_against_nan(const Value* value) {
  const Match found = match(kZeroForNaN, value);
  if (!found[kWeights] || found[kWeights]->users.size() != 3) return nullptr;
  const ConstantPtr& flip = found[kTrue]->constant;
  return flip && flip->dims().empty() && *flip->load().data<uint8_t>() != 0 ? found[kWeights] : nullptr;
}

/// What lies between the first product and the softmax, gathered backwards.
struct Scores {
  bool walk_back(const Value* value, int steps_left = kMostScoreSteps);
  /// Tries the rest of the way with `changed`, and takes it on if that leads to a product.
  bool adopt(Scores changed, const Value* value, int steps_left) {
    if (!changed.walk_back(value, steps_left - 1)) return false;
    *this = std::move(changed);
    return true;
  }
  bool walk_past_mask(const Value* masked, int steps_left);

  const Node* product = nullptr;
  double scale = 1;
  /// Whether a scale or a cap has been met: masks must come after both.
  bool is_past_masks = false;
  AttentionRules rules;
  Value* condition = nullptr;
  bool condition_hides = false;
  /// Added after the condition's fill, and before it.
  Values late_biases;
  Values early_biases;
  /// When positive, the products see [batch * heads, ...] but the masks [batch, heads, ...].
  int64_t folded_heads = 0;
  bool is_unfolded = false;
};

/// Whether the dims are [?, ?, rows, columns] and [?, rows, columns].
bool unfolds(const Dims& four, const Dims& three) {
  return four.size() == 4 && three.size() == 3 && four[1] > 0 && same_dims(four.slice(2), three.slice(1));
}

bool Scores::walk_past_mask(const Value* masked, int steps_left) {
  if (folded_heads > 0 && !is_unfolded) return false;
  const auto past_bias = [&](const Match& found) {
    Scores changed = *this;
    (condition ? changed.early_biases : changed.late_biases).push_back(found[kMask]);
    return adopt(std::move(changed), found[kScores], steps_left);
  };
  const auto past_fill = [&](const Match& found, bool hides) {
    if (!found[kScores] || condition) return false;
    Scores changed = *this;
    changed.rules.fill = static_cast<float>(found.number(kFill));
    changed.condition = found[kMask];
    changed.condition_hides = hides;
    return changed.rules.fill == found.number(kFill) && adopt(std::move(changed), found[kScores], steps_left);
  };
  return match(kBiased, masked, past_bias) || past_fill(match(kKeptWhere, masked), false) ||
         past_fill(match(kHiddenWhere, masked), true);
}

bool Scores::walk_back(const Value* value, int steps_left) {
  value = before_casts(value);
  const Node* node = value->only_user() ? value->producer : nullptr;
  if (!node || steps_left == 0) return false;
  if (const MatMul* op = as_bare_product(node)) {
    product = node;
    scale *= op->epilogue.scale;
    return !is_unfolded;
  }
  Scores changed = *this;
  if (const std::optional<Scaled> scaled = as_scaled(value)) {
    changed.scale *= scaled->factor;
    changed.is_past_masks = true;
    return adopt(std::move(changed), scaled->value, steps_left);
  }
  if (made_by(value, UnaryFunction::Tanh)) {
    // c * tanh(f * s) = c * tanh(c * f * s / c), so the scale so far is the cap, and stays a factor.
    changed.rules.softcap = static_cast<float>(scale);
    changed.is_past_masks = true;
    return rules.softcap == 0 && scale > 0 && changed.rules.softcap == scale &&
           adopt(std::move(changed), node->input(0), steps_left);
  }
  if (node->as<Reshape>()) {
    const Dims& from = node->input(0)->type.dims;
    const Dims& to = value->type.dims;
    const bool has_masks = condition || !late_biases.empty();
    const bool fits = is_unfolded ? unfolds(to, from) && to[1] == folded_heads
                                  : unfolds(from, to) && (folded_heads == 0 ? !has_masks : from[1] == folded_heads);
    if (!fits) return false;
    changed.folded_heads = (is_unfolded ? to : from)[1];
    changed.is_unfolded = !is_unfolded;
    return adopt(std::move(changed), node->input(0), steps_left);
  }
  return !is_past_masks && walk_past_mask(value, steps_left);
}

/// The sum of the biases. It is never narrower than any of them: a mask of -1e9 would be minus infinity in float16.
Value* emit_bias(Rewriter& rewriter, const Scores& scores, Value* keep, ElementType of_operands) {
  const bool is_alone = scores.early_biases.empty() && scores.late_biases.size() == 1;
  if (is_alone && scores.late_biases[0]->type.element == of_operands) return scores.late_biases[0];
  const ElementType element = compute_type(of_operands);
  Value* sum = nullptr;
  const auto add = [&](const Values& biases) {
    for (Value* bias : biases) {
      if (bias->type.element != element) bias = rewriter.emit(cast_op(element), {bias});
      sum = sum ? rewriter.emit(binary_op(BinaryFunction::Add), {sum, bias}) : bias;
    }
  };
  add(scores.early_biases);
  if (sum) sum = rewriter.emit(where_op(), {keep, sum, rewriter.scalar(element, 0)});
  add(scores.late_biases);
  return sum;
}

/// Splits the first axis into [rest, heads], or for a value with four axes, undoes that.
Value* refold(Rewriter& rewriter, Value* value, int64_t heads) {
  const bool splits = value->type.dims.size() == 3;
  Value* const count = rewriter.ints({heads});
  Value* const first = rewriter.emit(binary_op(splits ? BinaryFunction::Div : BinaryFunction::Mul),
                                     {rewriter.emit(shape_op(0, 1), {value}), count});
  Value* const shape =
      rewriter.emit(concat_op(0), {first, splits ? count : rewriter.ints({}), rewriter.emit(shape_op(-2), {value})});
  return rewriter.emit(reshape_op(true), {value, shape});
}

}  // namespace

bool recognize_attention(Rewriter& rewriter, Node& node) {
  const MatMul* mix = as_bare_product(&node);
  if (!mix || mix->options.transpose_b || mix->epilogue.scale != 1) return false;
  const Value* weights = before_casts(node.input(0));
  const Value* guarded = guarded_against_nan(weights);
  const Node* softmax = guarded ? guarded->producer : sole_producer<Softmax>(weights);
  const Softmax* op = softmax ? softmax->as<Softmax>() : nullptr;
  const size_t rank = weights->type.dims.size();
  if (!op || op->log || rank < 2 || rank > 4 || normalize_axis(op->axis, rank) != rank - 1) return false;
  Scores scores;
  if (!scores.walk_back(softmax->input(0)) || !std::isnormal(static_cast<float>(scores.scale))) return false;

  Value* operands[] = {scores.product->input(0), scores.product->input(1), node.input(1)};
  const ElementType element = node.output()->type.element;
  for (const Value* operand : operands) {
    if (operand->type.dims.size() != rank || operand->type.element != element) return false;
    if (scores.folded_heads > 0 && !same_dim(operand->type.dims[0], weights->type.dims[0])) return false;
  }
  if (!scores.product->as<MatMul>()->options.transpose_b) {
    const Dims swap = last_two_swapped(rank);
    const Node* transpose = operands[1]->producer;
    const bool is_swapped = transpose && transpose->as<Transpose>() && transpose->as<Transpose>()->order(rank) == swap;
    operands[1] = is_swapped ? transpose->input(0) : rewriter.emit(transpose_op(swap), {operands[1]});
  }
  for (Value*& operand : operands) {
    if (scores.folded_heads > 0) operand = refold(rewriter, operand, scores.folded_heads);
  }
  Value* keep = scores.condition;
  if (scores.condition_hides)
    keep = rewriter.emit(binary_op(BinaryFunction::Xor), {keep, rewriter.scalar(ElementType::Bool, 1)});
  Value* const bias = emit_bias(rewriter, scores, keep, element);
  if (guarded) scores.rules.zeroed = AttentionRules::Zeroed::All;
  Value* result =
      rewriter.emit(attention_op({scores.scale, scores.rules}), {operands[0], operands[1], operands[2], keep, bias});
  if (scores.folded_heads > 0) result = refold(rewriter, result, scores.folded_heads);
  return rewriter.replace(node.output(), result);
}

}  // namespace onnxlens
