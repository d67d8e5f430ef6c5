#include "ops/nn/decoding.h"

#include <algorithm>

#include "ops/math/matmul.h"
#include "ops/nn/attention.h"
#include "ops/nn/norm.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/movement.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

/// Whether each row of the result, along the last axis, depends on the same row of the operands alone.
bool works_row_by_row(const Node& node) {
  const auto is_unranked = [](const Value* input) { return input && !input->type.has_rank; };
  if (node.outputs.size() != 1 || std::ranges::any_of(node.inputs, is_unranked)) return false;
  if (node.op->has(Op::kElementwise)) return !node.op->has(Op::kRandom);
  const size_t rank = node.inputs.empty() || !node.input(0) ? 0 : node.input(0)->type.dims.size();
  if (rank < 2) return false;
  if (const auto* norm = node.as<LayerNorm>()) return normalize_axis(norm->axis, rank) == rank - 1;
  if (node.is(OpKind::BlockMatMul)) return true;
  if (const auto* matmul = node.as<MatMul>())
    return !matmul->options.transpose_a && node.input(1)->type.dims.size() >= 2;
  if (!node.is(OpKind::IntegerMatMul)) return false;
  const Value* zero_point = node.input(IntegerProduct::kZeroPoint);
  return node.input(1)->type.dims.size() >= 2 && (!zero_point || product_of_dims(zero_point->type.dims) == 1);
}

/// Whether an operand of such a node has rows that the result's follow. Weights and their scales do not.
bool has_positions(const Node& node, size_t operand) {
  const Value* value = node.input(operand);
  const size_t rank = value ? value->type.dims.size() : 0;
  if (rank < 2 || value->type.dims[rank - 2] == 1) return false;
  const auto* product = node.as<Product>();
  return !product || operand == Product::kData || operand == product->operands.bias ||
         operand == product->operands.residual;
}

}  // namespace

bool sink_last_position(Rewriter& rewriter, Node& node) {
  if (!node.is(OpKind::LastPosition) || !node.input(0)->only_user()) return false;
  const Node* producer = node.input(0)->producer;
  if (!producer || !works_row_by_row(*producer)) return false;
  Values operands = producer->inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (has_positions(*producer, i)) operands[i] = rewriter.emit(node.op, {operands[i]});
  }
  return rewriter.replace(node.output(), producer->op, operands);
}

bool recognize_cache(Rewriter& rewriter, Node& node) {
  const auto* concat = node.as<Concat>();
  if (!concat || node.inputs.size() != 2 || node.input(0)->producer || node.input(0)->is_constant()) return false;
  Value* const present = node.output();
  if (present->type.dims.size() != 4 || normalize_axis(concat->axis, 4) != 2) return false;
  // Any other reader would need a dense copy at each step. A null one is the caller.
  const auto reads_in_place = [](const Node* user) {
    return !user || user->is(OpKind::Attention) || user->is(OpKind::Shape);
  };
  if (std::ranges::count(present->users, nullptr) == 0 || !std::ranges::all_of(present->users, reads_in_place))
    return false;
  return rewriter.replace(present, growing_concat_op(node.op), node.inputs);
}

}  // namespace onnxlens
