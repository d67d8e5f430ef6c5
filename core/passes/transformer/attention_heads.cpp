#include <cmath>

#include "ir/convert.h"
#include "ops/nn/attention.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "passes/rewrite/match.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

constexpr int kMostHeadMoves = 16;

Value* viewed(const Value* value) {
  return value && value->producer && value->producer->op->has(Op::kView) ? value->producer->input(0) : nullptr;
}

/// The value that a few views lead back to with the same dims, or null.
Value* same_before_views(const Value* value) {
  Value* earlier = viewed(value);
  for (int i = 0; earlier && i < kMostHeadMoves; ++i, earlier = viewed(earlier)) {
    if (earlier->type.has_rank && same_dims(earlier->type.dims, value->type.dims)) return earlier;
  }
  return nullptr;
}

/// `value` transposed by `order` and times `factor` is an operand of Attention.
struct Heads {
  bool is_readable() const { return order.back() == std::ssize(order) - 1; }

  void pass_transpose(Value* source, const Dims& transpose) {
    value = source;
    order = transpose.permuted(order);
  }

  /// torch.export swaps the last two axes with the others merged into one.
  bool pass_merged_swap() {
    const Value* swapped = viewed(value);
    const Transpose* transpose = swapped && swapped->producer ? swapped->producer->as<Transpose>() : nullptr;
    if (!transpose || order.size() != 4 || swapped->type.dims.size() != 3 || transpose->order(3) != Dims{0, 2, 1})
      return false;
    const Value* merged = swapped->producer->input(0);
    Value* const source = viewed(merged);
    const Dims swap = {0, 1, 3, 2};
    if (!source || !same_dims(source->type.dims, value->type.dims.permuted(swap)) ||
        !same_dims(source->type.dims.slice(2), merged->type.dims.slice(1))) {
      return false;
    }
    pass_transpose(source, swap);
    return true;
  }

  bool step_back(bool may_scale) {
    const Node* producer = value->producer;
    if (!producer) return false;
    is_shared = is_shared || !value->only_user();
    // Attention would not round a scaled 16-bit value, and its other readers would.
    if (is_shared && is_narrow_float(value->type.element)) may_scale = false;
    if (const auto* transpose = producer->as<Transpose>()) {
      pass_transpose(producer->input(0), transpose->order(order.size()));
    } else if (const std::optional<Scaled> scaled = may_scale ? as_scaled(value) : std::nullopt) {
      value = scaled->value;
      factor *= scaled->factor;
    } else if (Value* const earlier = same_before_views(value)) {
      value = earlier;
    } else if (!pass_merged_swap()) {
      return false;
    }
    return value->type.dims.size() == order.size();
  }

  Value* value;
  Dims order;
  double factor = 1;
  /// Whether a value that the walk has passed has other readers.
  bool is_shared = false;
};

/// The x of reshape(expand(x[:, :, None])) if that repeats each head of x in turn, or null.
Value* before_repeating(const Heads& heads) {
  const Value* expanded = viewed(heads.value);
  const Node* expand =
      expanded && expanded->producer && expanded->producer->as<Expand>() ? expanded->producer : nullptr;
  Value* const source = expand ? viewed(expand->input(0)) : nullptr;
  if (!source || heads.order != Dims::iota(4) || source->type.dims.size() != 4) return nullptr;
  const Value* target = expand->input(1);
  const Dims shape = target->partial ? ints_of(target->partial) : constant_ints(target).value_or(Dims());
  Dims dims = source->type.dims;
  if (shape.size() != 5 || shape[2] < 1 || dims[1] < 1) return nullptr;
  Dims repeated = dims;
  repeated[1] = multiply_dims(dims[1], shape[2]);
  dims.insert(2, 1);
  for (size_t axis = 0; axis < 5; ++axis) {
    const int64_t size = is_symbolic_element(shape[axis]) ? symbolic_element_as_dim(shape[axis]) : shape[axis];
    if (axis != 2 && size != 1 && !same_dim(size, dims[axis])) return nullptr;
  }
  return same_dims(dims, expand->input(0)->type.dims) && same_dims(repeated, heads.value->type.dims) ? source : nullptr;
}

Dims order_or_identity(const Dims& order, size_t rank) { return order.empty() ? Dims::iota(rank) : order; }
Dims order_or_nothing(const Dims& order) { return order == Dims::iota(order.size()) ? Dims() : order; }

}  // namespace

bool absorb_head_operands(Rewriter& rewriter, Node& node) {
  const auto* attention = node.as<Attention>();
  if (!attention || !node.output()->type.has_rank) return false;
  const size_t rank = node.output()->type.dims.size();
  AttentionOptions options = attention->options;
  Heads heads[3];
  for (size_t i = 0; i < 3; ++i) {
    Heads walk = heads[i] = {node.input(i), order_or_identity(options.orders[i], rank)};
    if (walk.value->type.dims.size() != rank) return false;
    for (int step = 0; step < kMostHeadMoves && walk.step_back(options.scale && i != Attention::kValue); ++step) {
      if (walk.is_readable()) heads[i] = walk;
    }
  }
  auto& [query, key, value] = heads;
  Value* const shared_key = before_repeating(key);
  Value* const shared_value = before_repeating(value);
  if (shared_key && shared_value && shared_key->type.dims[1] == shared_value->type.dims[1] &&
      query.value->type.dims[query.order[1]] == key.value->type.dims[1]) {
    key.value = shared_key;
    value.value = shared_value;
  }
  if (options.scale) options.scale = *options.scale * query.factor * key.factor;
  Values operands = node.inputs;
  for (size_t i = 0; i < 3; ++i) {
    operands[i] = heads[i].value;
    options.orders[i] = order_or_nothing(heads[i].order);
  }
  if (operands == node.inputs || !std::isnormal(static_cast<float>(options.scale.value_or(1)))) return false;
  const Values& results = rewriter.emit_node(attention_op(options), operands, node.outputs.size())->outputs;
  for (size_t i = 0; i < results.size(); ++i) rewriter.replace(node.outputs[i], results[i]);
  return true;
}

bool absorb_head_result(Rewriter& rewriter, Node& node) {
  const auto* transpose = node.as<Transpose>();
  const Value* result = transpose ? node.input(0) : nullptr;
  if (const Value* earlier = result && result->only_user() ? same_before_views(result) : nullptr) {
    while (result != earlier && result->only_user()) result = viewed(result);
    if (result != earlier) return false;
  }
  const Node* attention = sole_producer<Attention>(result);
  if (!attention || attention->outputs.size() != 1 || !result->type.has_rank) return false;
  const size_t rank = result->type.dims.size();
  AttentionOptions options = attention->as<Attention>()->options;
  Dims& order = options.orders[Attention::kResultOrder];
  const Dims moved = inverse_order(transpose->order(rank)).permuted(order_or_identity(order, rank));
  if (moved.back() != std::ssize(moved) - 1) return false;
  order = order_or_nothing(moved);
  return rewriter.replace(node.output(), attention_op(options), attention->inputs);
}

}  // namespace onnxlens
