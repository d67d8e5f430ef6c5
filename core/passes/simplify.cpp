#include <algorithm>
#include <array>

#include "ops/view.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace onnxlens {
namespace {

bool drop_identity(Rewriter& rewriter, Node& node) {
  if (!node.op->has(Op::kView)) return false;
  const Type& from = node.input(0)->type;
  const Type& to = node.output()->type;
  const bool is_same = node.as<Identity>() || (from.has_rank && to.has_rank && same_dims(from.dims, to.dims));
  return is_same && rewriter.replace(node.output(), node.input(0));
}

/// Exporters compute `[batch, length, 12, 32]` from the data's own shape; `[0, 0, 12, 32]` says the same.
bool fix_reshape(Rewriter& rewriter, Node& node) {
  const auto* reshape = node.as<Reshape>();
  if (!reshape || !node.input(1) || !node.input(1)->partial || !node.input(0)->type.has_rank) return false;
  const Dims& from = node.input(0)->type.dims;
  const Tensor& partial = node.input(1)->partial;
  Dims shape(std::span(partial.data<int64_t>(), partial.size()));
  if (reshape->allow_zero && shape.contains(0)) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!is_symbolic_element(shape[axis])) continue;
    if (axis >= from.size() || !same_dim(from[axis], symbolic_element_as_dim(shape[axis]))) return false;
    shape[axis] = 0;
  }
  return rewriter.replace(node.output(), rewriter.emit(reshape_op(), {node.input(0), rewriter.ints(shape)}));
}

}  // namespace

void simplify(Graph& graph, SymbolTable& symbols) {
  constexpr std::array kRules = {drop_identity, fix_reshape};
  Rewriter::run(graph, symbols, kRules);
}

void fold_constants(Graph& graph) {
  for (Node* node : graph.nodes) {
    if (std::ranges::all_of(node->outputs, &Value::is_constant)) Graph::remove(node);
    for (const auto& region : node->regions) fold_constants(*region);
  }
  remove_dead_code(graph);
}

}  // namespace onnxlens
