// Finding indices, and reading and writing at them.
#include "onnx/converters/expression.h"
#include "ops/math/generate.h"
#include "ops/math/search.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

void gather(OnnxNode& node) { node.become(gather_op(node.get_int("axis", 0)), {node.input(0), node.input(1)}); }

void gather_elements(OnnxNode& node) {
  node.become(gather_elements_op(node.get_int("axis", 0)), {node.input(0), node.input(1)});
}

void gather_nd(OnnxNode& node) {
  node.become(gather_nd_op(node.get_int("batch_dims", 0)), {node.input(0), node.input(1)});
}

std::optional<ReduceFunction> scatter_reduction(OnnxNode& node) {
  using enum ReduceFunction;
  constexpr std::optional<ReduceFunction> kReductions[] = {std::nullopt, Sum, Prod, Min, Max};
  return kReductions[node.get_choice("reduction", {"none", "add", "mul", "min", "max"}, "none")];
}

void scatter_elements(OnnxNode& node) {
  node.become(scatter_elements_op(node.get_int("axis", 0), scatter_reduction(node)),
              {node.input(0), node.input(1), node.input(2)});
}

void scatter_nd(OnnxNode& node) {
  node.become(scatter_nd_op(scatter_reduction(node)), {node.input(0), node.input(1), node.input(2)});
}

/// 0 to `count`, which is one int64, lined up with an axis of `like`.
Expr aligned_range(const Expr& count, int64_t axis, Value* like) {
  return count.number(0).then(range_op(), {count.reshape(Dims()), count.number(1)}).then(align_op(axis), {like});
}

Expr size_of(OnnxNode& node, const Expr& data, int64_t axis) {
  return data.shape().gather(node.builder().ints({axis}));
}

void tensor_scatter(OnnxNode& node) {
  const Expr cache = operand(node, 0);
  const Expr update = operand(node, 1);
  const int64_t axis = node.get_int("axis", -2);
  if (axis == 0) reject("axis is 0, which is the batch");
  Expr places = aligned_range(size_of(node, update, axis), axis, update);
  if (node.optional_input(2))
    places = places + operand(node, 2).then(non_negative_op("a write index")).then(align_op(0), {update});
  if (node.get_choice("mode", {"linear", "circular"}, "linear") == 1)
    places = places.apply(BinaryFunction::Mod, size_of(node, cache, axis));
  // The update must have the cache's size on every other axis.
  const Expr shape =
      cache.shape().then(scatter_elements_op(0), {node.builder().ints({axis}), size_of(node, update, axis)});
  node.become(scatter_elements_op(axis), {cache, places.expand(shape), update});
}

void reverse_sequence(OnnxNode& node) {
  const Expr data = operand(node, 0);
  const int64_t time_axis = node.get_int("time_axis", 0);
  const int64_t batch_axis = node.get_int("batch_axis", 1);
  if ((time_axis != 0 && time_axis != 1) || batch_axis != 1 - time_axis) {
    reject("time_axis is {} and batch_axis is {}, but one must be 0 and the other 1", time_axis, batch_axis);
  }
  // Each step of each sequence is one block to gather, so the indices have only the first two axes.
  const Expr grid = Expr(node, node.builder().scalar(ElementType::Int64, 0)).expand(data.shape(0, 2));
  const Expr steps = aligned_range(size_of(node, data, time_axis), time_axis, grid) + grid;
  const Expr entries = aligned_range(size_of(node, data, batch_axis), batch_axis, grid) + grid;
  const Expr lengths = operand(node, 1)
                           .then(non_negative_op("a length"))
                           .reshape(size_of(node, data, batch_axis))
                           .then(align_op(batch_axis), {grid});
  Values pair = {(steps < lengths).select(lengths - 1 - steps, steps).unsqueeze({2}), entries.unsqueeze({2})};
  if (time_axis == 1) std::swap(pair[0], pair[1]);
  node.become(gather_nd_op(0), {data, concat(node, 2, pair)});
}

void one_hot(OnnxNode& node) {
  const int64_t axis = node.get_int("axis", -1);
  const Expr depth = operand(node, 1).cast(ElementType::Int64).reshape(Dims());
  Expr indices = operand(node, 0).cast(ElementType::Int64).unsqueeze({axis});
  indices = (indices < 0).select(indices + depth, indices);
  const Expr values = operand(node, 2).reshape({2});
  const Expr is_hot = indices.apply(BinaryFunction::Equal, aligned_range(depth, axis, indices));
  node.set_output(is_hot.select(values.gather(depth.number(1)), values.gather(depth.number(0))));
}

/// Without an axis, an operator works on all elements in a row.
Expr flat_unless_axis(OnnxNode& node) { return node.has("axis") ? operand(node, 0) : operand(node, 0).reshape({-1}); }

void compress(OnnxNode& node) {
  const Expr data = flat_unless_axis(node);
  const int64_t axis = node.get_int("axis", 0);
  Expr condition = operand(node, 1);
  if (condition->type.dims.size() > 1) node.site().tolerate("the condition has more than one axis");
  // What a condition says of places past the axis's end is ignored, as onnxruntime does.
  const Dims& dims = data->type.dims;
  const int64_t length = data->type.has_rank ? dims[normalize_axis(axis, dims.size())] : kUnknownDim;
  if (is_known(length) && condition->type.has_rank && product_of_dims(condition->type.dims) > length)
    node.site().tolerate("the condition is longer than the data");
  condition = condition.reshape({-1}).then(slice_op(), {node.builder().ints({0}), size_of(node, data, axis)});
  node.set_output(data.gather(condition.then(non_zero_op()).squeeze({0}), axis));
}

void unique(OnnxNode& node) {
  const Expr data = flat_unless_axis(node);
  const int64_t axis = node.get_int("axis", 0);
  const Node* found = node.builder().emit_node(unique_op(axis, node.get_flag("sorted", true)), {data}, 3);
  node.set_output(data.gather(found->output(), axis));
  for (size_t i = 0; i < 3; ++i) node.set_output(i + 1, found->outputs[i]);
}

void non_zero(OnnxNode& node) {
  const Expr data = operand(node, 0);
  const bool gains_axis = data->type.has_rank && data->type.dims.empty() &&
                          node.site().differs("of a scalar, ONNX gives no row of indices and onnxruntime one");
  node.become(non_zero_op(), {gains_axis ? data.unsqueeze({0}) : data});
}

void top_k(OnnxNode& node) {
  // Any order will do when it is not asked for.
  node.ignore("sorted");
  Value* k = node.opset() < 10 ? node.builder().ints({node.get_int("k")}) : node.input(1);
  node.become(top_k_op(node.get_int("axis", -1), node.get_flag("largest", true)), {node.input(0), k});
}

void non_max_suppression(OnnxNode& node) {
  node.become(non_max_suppression_op(node.get_flag("center_point_box")),
              {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3), node.optional_input(4)});
}

constexpr Converter kConverters[] = {
    {"Compress", {9, 11}, compress},
    {"Gather", {1, 11, 13}, gather},
    {"GatherElements", {11, 13}, gather_elements},
    {"GatherND", {11, 12, 13}, gather_nd},
    {"NonMaxSuppression", {10, 11}, non_max_suppression},
    {"NonZero", {9, 13}, non_zero},
    {"OneHot", {9, 11}, one_hot},
    {"ReverseSequence", {10}, reverse_sequence},
    {"Scatter", {9, 11}, scatter_elements},
    {"ScatterElements", {11, 13, 16, 18}, scatter_elements},
    {"ScatterND", {11, 13, 16, 18}, scatter_nd},
    {"TensorScatter", {24}, tensor_scatter},
    {"TopK", {1, 10, 11, 24}, top_k},
    {"Unique", {11}, unique},
};

}  // namespace

Converters indexing_converters() { return kConverters; }

}  // namespace onnxlens::onnx
