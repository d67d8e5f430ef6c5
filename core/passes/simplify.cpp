#include "passes/simplify.h"

#include "ops/math/cast.h"
#include "ops/shape/movement.h"
#include "ops/shape/view.h"

namespace onnxlens {
namespace {

/// Whether the other operands of an elementwise node stretch `data` as far as the Expand that gives operand `index`.
bool is_broadcast_anyway(const Node& node, size_t index, const Type& data) {
  const Type& expanded = node.input(index)->type;
  if (!data.has_rank || !expanded.has_rank) return false;
  for (size_t back = 1; back <= expanded.dims.size(); ++back) {
    const int64_t wanted = expanded.dims[expanded.dims.size() - back];
    const auto reaches = [&](const Dims& dims) {
      return back <= dims.size() && (wanted == 1 || same_dim(dims[dims.size() - back], wanted));
    };
    bool is_reached = reaches(data.dims);
    for (size_t other = 0; other < node.inputs.size(); ++other) {
      is_reached = is_reached || (other != index && node.input(other) && reaches(node.input(other)->type.dims));
    }
    if (!is_reached) return false;
  }
  return true;
}

}  // namespace

bool drop_identity(Rewriter& rewriter, Node& node) {
  if (!node.op->has(Op::kView)) return false;
  const Type& from = node.input(0)->type;
  const Type& to = node.output()->type;
  const bool is_same = node.as<Identity>() || (from.has_rank && to.has_rank && same_dims(from.dims, to.dims));
  return is_same && rewriter.replace(node.output(), node.input(0));
}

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
  return rewriter.replace(node.output(), reshape_op(), {node.input(0), rewriter.ints(shape)});
}

bool drop_expand(Rewriter& rewriter, Node& node) {
  // CastLike is elementwise too, but takes no shape from its second operand.
  if (!node.op->has(Op::kElementwise) || node.as<Cast>() || node.output()->constant) return false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Node* expand = node.input(i) ? node.input(i)->producer : nullptr;
    if (!expand || !expand->as<Expand>() || !is_broadcast_anyway(node, i, expand->input(0)->type)) continue;
    Values inputs = node.inputs;
    inputs[i] = expand->input(0);
    return rewriter.replace(node.output(), node.op, std::move(inputs));
  }
  return false;
}

}  // namespace onnxlens
