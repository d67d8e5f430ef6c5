// onnxruntime's operators that are neither fused nor quantised. Many are forerunners of standard ones.
#include "onnx/converters/expression.h"
#include "onnx/converters/lowering.h"
#include "onnx/converters/window_attributes.h"
#include "ops/math/determinant.h"
#include "ops/math/generate.h"
#include "ops/math/search.h"
#include "ops/ml/distance.h"
#include "ops/nn/pool.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "ops/text/hash.h"

namespace onnxlens::onnx {
namespace {

enum Successor : uint8_t { kGatherNd, kGridSample, kTrilu };

void as_standard(OnnxNode& node) {
  constexpr const char* kNames[] = {"GatherND", "GridSample", "Trilu"};
  constexpr int64_t kFirstOpsetWithAll = 16;
  find_converter("", kNames[node.variant()], kFirstOpsetWithAll)->convert(node);
}

void expand_dims(OnnxNode& node) {
  node.become(unsqueeze_op(), {node.input(0), operand(node, 1).cast(ElementType::Int64).reshape({1})});
}

void pad(OnnxNode& node) {
  node.become(pad_op(node.get_enum<PadMode>("mode", {"constant", "reflect", "edge"}, "constant")),
              {node.input(0), operand(node, 1).reshape({-1}), node.optional_input(2)});
}

void range(OnnxNode& node) {
  Value* const step = node.optional_input(2);
  node.become(range_op(), {node.input(0), node.input(1), step ? step : operand(node, 0).number(1)});
}

void unique(OnnxNode& node) {
  const Values& found = node.builder().emit_node(unique_op(0, false), {node.input(0)}, 3)->outputs;
  node.set_output(0, operand(node, 0).gather(found[0]));
  node.set_output(1, found[1]);
  node.set_output(2, found[2]);
}

void inverse(OnnxNode& node) { node.become(inverse_op(), {node.input(0)}); }

void distances(OnnxNode& node) {
  const bool is_squared = node.get_choice("metric", {"sqeuclidean", "euclidean"}, "sqeuclidean") == 0;
  const Expr squares = operand(node, 0).then(squared_distances_op(), {operand(node, 1).transpose({1, 0})});
  node.set_output(is_squared ? squares : squares.apply(UnaryFunction::Sqrt));
}

void murmur_hash(OnnxNode& node) {
  node.become(murmur_hash_op(static_cast<uint32_t>(node.get_int("seed", 0)), node.get_int("positive", 1) == 1),
              {node.input(0)});
}

void time_warping(OnnxNode& node) {
  // There may be a batch of one.
  const Expr costs = operand(node, 0);
  node.become(time_warping_op(), {costs.reshape(costs.shape(-2))});
}

/// PyTorch's `unfold`: the windows along an axis, each laid along a new last one.
void unfold(OnnxNode& node) {
  const int64_t given_axis = node.get_int("dim", -1), size = node.get_int("size"), step = node.get_int("step", 1);
  if (size < 1 || step < 1) reject("size is {} and step {}, but both must be positive", size, step);
  lower(node, "UnfoldTensor", 1, 1, [=](Lowering& l) {
    const Expr x = l.input(0, 1);
    const size_t rank = x->type.dims.size();
    const auto axis = static_cast<int64_t>(normalize_axis(given_axis, rank));
    const Expr spare = (x.shape(axis, axis + 1) - size).then(non_negative_op("the axis's length less the window's"));
    const Expr zero = spare.number(0);
    const Expr starts = zero.then(range_op(), {spare + 1, zero.number(static_cast<double>(step))});
    const Expr within = zero.then(range_op(), {zero.number(static_cast<double>(size)), zero.number(1)});
    Dims order = Dims::iota(rank + 1);
    order.erase(axis + 1);
    order.push_back(axis + 1);
    l.set_output(0, x.gather(starts.unsqueeze({1}) + within, axis).transpose(order));
  });
}

void channels_last_max_pool(OnnxNode& node) {
  node.become(pool_op(Pooling::Max, read_pool_window(node)), {node.input(0)});
}

constexpr Converter kConverters[] = {
    {"CDist", {1}, distances, 0, Domain::Microsoft},
    {"DynamicTimeWarping", {1}, time_warping, 0, Domain::Microsoft},
    {"ExpandDims", {1}, expand_dims, 0, Domain::Microsoft},
    {"GatherND", {1}, as_standard, kGatherNd, Domain::Microsoft},
    {"GridSample", {1}, as_standard, kGridSample, Domain::Microsoft},
    {"Inverse", {1}, inverse, 0, Domain::Microsoft},
    {"MurmurHash3", {1}, murmur_hash, 0, Domain::Microsoft},
    {"NhwcMaxPool", {1}, channels_last_max_pool, 0, Domain::Microsoft},
    {"Pad", {1}, pad, 0, Domain::Microsoft},
    {"Range", {1}, range, 0, Domain::Microsoft},
    {"Trilu", {1}, as_standard, kTrilu, Domain::Microsoft},
    {"UnfoldTensor", {1}, unfold, 0, Domain::Microsoft},
    {"Unique", {1}, unique, 0, Domain::Microsoft},
};

}  // namespace

Converters contrib_general_converters() { return kConverters; }

}  // namespace onnxlens::onnx
