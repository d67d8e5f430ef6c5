// Joining, cutting, repeating and padding.
#include "ops/movement.h"

#include "onnx/converters/expression.h"
#include "ops/gather.h"

namespace onnxlens::onnx {
namespace {

void concat_1(OnnxNode& node) { node.become(concat_op(node.get_int("axis", 1)), node.inputs()); }

void concat_4(OnnxNode& node) { node.become(concat_op(node.get_int("axis")), node.inputs()); }

void slice_1(OnnxNode& node) {
  Builder& builder = node.builder();
  node.become(slice_op(), {node.input(0), builder.ints(node.get_ints("starts")), builder.ints(node.get_ints("ends")),
                           node.ints_as_input("axes")});
}

void slice_10(OnnxNode& node) {
  node.become(slice_op(),
              {node.input(0), node.input(1), node.input(2), node.optional_input(3), node.optional_input(4)});
}

void split_1(OnnxNode& node) {
  Value* sizes = node.has("split") || !node.optional_input(1) ? node.ints_as_input("split")
                                                              : operand(node, 1).cast(ElementType::Int64);
  node.become(split_op(node.get_int("axis", 0)), {node.input(0), sizes});
}

void split_2(OnnxNode& node) {
  node.become(split_op(node.get_int("axis", 0)), {node.input(0), node.ints_as_input("split")});
}

void split_13(OnnxNode& node) {
  node.become(split_op(node.get_int("axis", 0)), {node.input(0), node.optional_input(1)});
}

void split_18(OnnxNode& node) {
  if (!node.has("num_outputs")) return split_13(node);
  if (node.optional_input(1)) reject("it has both sizes and num_outputs");
  const int64_t count = node.get_int("num_outputs");
  if (count != static_cast<int64_t>(node.output_count()))
    reject("num_outputs is {}, but it has {} outputs", count, node.output_count());
  node.become(split_op(node.get_int("axis", 0), true), {node.input(0)});
}

void expand(OnnxNode& node) { node.become(expand_op(), {node.input(0), node.input(1)}); }

void tile_1(OnnxNode& node) {
  const Expr data = operand(node, 0);
  const Expr count = operand(node, 1).cast(ElementType::Int64).reshape({1});
  const Expr axis = operand(node, 2).cast(ElementType::Int64).reshape({1});
  const Expr repeats = axis.number(1).expand(data.shape().shape()).then(scatter_elements_op(0), {axis, count});
  node.become(tile_op(), {data, repeats});
}

void tile_6(OnnxNode& node) { node.become(tile_op(), {node.input(0), node.input(1)}); }

OpPtr pad_of(OnnxNode& node) {
  return pad_op(node.get_enum<PadMode>("mode", {"constant", "reflect", "edge", "wrap"}, "constant"));
}

void pad_1(OnnxNode& node) {
  const Expr data = operand(node, 0);
  Value* pads = node.builder().ints(node.get_ints(node.opset() < 2 ? "paddings" : "pads"));
  node.become(pad_of(node), {data, pads, data.number(node.get_float("value", 0))});
}

void pad_11(OnnxNode& node) {
  node.become(pad_of(node), {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)});
}

constexpr Converter kConverters[] = {
    {"Concat", {1}, concat_1},
    {"Concat", {4, 11, 13}, concat_4},
    {"Expand", {8, 13}, expand},
    {"Pad", {1, 2}, pad_1},
    {"Pad", {11, 13, 18, 19, 21, 23, 24, 25}, pad_11},
    {"Slice", {1}, slice_1},
    {"Slice", {10, 11, 13}, slice_10},
    {"Split", {1}, split_1},
    {"Split", {2, 11}, split_2},
    {"Split", {13}, split_13},
    {"Split", {18}, split_18},
    {"Tile", {1}, tile_1},
    {"Tile", {6, 13}, tile_6},
};

}  // namespace

Converters movement_converters() { return kConverters; }

}  // namespace onnxlens::onnx
