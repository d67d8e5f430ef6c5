// Reading and writing at indices.
#include "onnx/converters/expression.h"
#include "ops/gather.h"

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

constexpr Converter kConverters[] = {
    {"Gather", {1, 11, 13}, gather},
    {"GatherElements", {11, 13}, gather_elements},
    {"GatherND", {11, 12, 13}, gather_nd},
    {"Scatter", {9, 11}, scatter_elements},
    {"ScatterElements", {11, 13, 16, 18}, scatter_elements},
    {"ScatterND", {11, 13, 16, 18}, scatter_nd},
};

}  // namespace

Converters indexing_converters() { return kConverters; }

}  // namespace onnxlens::onnx
