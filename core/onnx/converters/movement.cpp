// Joining, cutting, repeating and padding.
#include "ops/shape/movement.h"

#include <algorithm>

#include "ir/convert.h"
#include "onnx/converters/expression.h"
#include "ops/shape/gather.h"

namespace onnxlens::onnx {
namespace {

void concat_1(OnnxNode& node) { node.become(concat_op(node.get_int("axis", 1), node.site()), node.inputs()); }

void concat_4(OnnxNode& node) { node.become(concat_op(node.get_int("axis"), node.site()), node.inputs()); }

void slice_1(OnnxNode& node) {
  Builder& builder = node.builder();
  node.become(slice_op(), {node.input(0), builder.ints(node.get_ints("starts")), builder.ints(node.get_ints("ends")),
                           node.ints_as_input("axes")});
}

/// Under a negative step, onnxruntime takes the largest integer for "up to the first element". ONNX clamps it to the
/// last one, and so takes nothing.
Expr slice_ends(OnnxNode& node) {
  const Expr ends = operand(node, 2);
  if (!node.optional_input(4)) return ends;
  const Expr steps = operand(node, 4);
  const auto may_hold = [](const Value* value, auto test) {
    return !value->constant || std::ranges::any_of(ints_of(value->constant->load()), test);
  };
  if (!may_hold(steps, [](int64_t step) { return step < 0; }) ||
      !may_hold(ends, [](int64_t end) { return end == INT32_MAX || end == INT64_MAX; }))
    return ends;
  const bool is_certain = ends->constant && steps->constant;
  if (is_certain)
    node.site().differs("with a negative step, onnxruntime reads the largest integer as the axis's start");
  if (!node.site().follows_onnxruntime()) return ends;
  const Expr wide = ends.cast(ElementType::Int64);
  const auto equals = [&](int64_t end) { return wide.apply(BinaryFunction::Equal, node.builder().ints({end})); };
  const Expr is_open = equals(INT32_MAX).apply(BinaryFunction::Or, equals(INT64_MAX));
  return is_open.apply(BinaryFunction::And, steps < 0).select(node.builder().ints({-INT64_MAX}), wide);
}

void slice_10(OnnxNode& node) {
  node.become(slice_op(),
              {node.input(0), node.input(1), slice_ends(node), node.optional_input(3), node.optional_input(4)});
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
    node.site().tolerate_in_dialect("num_outputs is {}, but it has {} outputs", count, node.output_count());
  node.become(split_op(node.get_int("axis", 0), true), {node.input(0)});
}

void expand(OnnxNode& node) { node.become(expand_op(), {node.input(0), shape_operand(node, 1)}); }

void tile_1(OnnxNode& node) {
  const Expr data = operand(node, 0);
  const Expr count = operand(node, 1).cast(ElementType::Int64).reshape({1});
  const Expr axis = operand(node, 2).cast(ElementType::Int64).reshape({1});
  const Expr repeats = axis.number(1).expand(data.shape().shape()).then(scatter_elements_op(0), {axis, count});
  node.become(tile_op(), {data, repeats});
}

void tile_6(OnnxNode& node) { node.become(tile_op(), {node.input(0), node.input(1)}); }

OpPtr pad_of(OnnxNode& node) {
  return pad_op(node.get_enum<PadMode>("mode", {"constant", "reflect", "edge", "wrap"}, "constant"), node.site());
}

void pad_1(OnnxNode& node) {
  const Expr data = operand(node, 0);
  Value* pads = node.builder().ints(node.get_ints(node.opset() < 2 ? "paddings" : "pads"));
  node.become(pad_of(node), {data, pads, data.number(node.get_float("value", 0))});
}

void pad_11(OnnxNode& node) {
  node.become(pad_of(node), {node.input(0), node.input(1), node.optional_input(2), node.optional_input(3)});
}

void center_crop_pad(OnnxNode& node) {
  const Expr data = operand(node, 0);
  Value* axes = node.ints_as_input("axes");
  const Expr growth = operand(node, 1).cast(ElementType::Int64) - (axes ? data.shape().gather(axes) : data.shape());
  const Expr before = growth / 2;
  node.become(pad_op(PadMode::Constant), {data, concat(node, 0, {before, growth - before}), nullptr, axes});
}

/// An image's four sizes and the side of a block, each as a list of one.
struct BlockedImage {
  explicit BlockedImage(OnnxNode& node)
      : data(operand(node, 0)), shape(data.shape().reshape({4})), block(node.builder().ints({side(node)})) {}

  static int64_t side(OnnxNode& node) {
    const int64_t size = node.get_int("blocksize");
    if (size < 1 || size > INT32_MAX) reject("blocksize is {}: out of range", size);
    return size;
  }
  Expr size(int64_t axis) const { return shape.slice(0, axis, axis + 1); }

  Expr data;
  Expr shape;
  Value* block;
};

void depth_to_space(OnnxNode& node) {
  const BlockedImage image(node);
  Value* block = image.block;
  const Expr channels = image.size(1) / block / block;
  const bool is_depth_first = node.get_choice("mode", {"DCR", "CRD"}, "DCR") == 0;
  Values split = {image.size(0), block, block, block, image.size(2), image.size(3)};
  split[is_depth_first ? 3 : 1] = channels;
  const Expr moved = image.data.reshape(concat(node, 0, split))
                         .transpose(is_depth_first ? Dims{0, 3, 4, 1, 5, 2} : Dims{0, 1, 4, 2, 5, 3});
  node.set_output(
      moved.reshape(concat(node, 0, {image.size(0), channels, image.size(2) * block, image.size(3) * block})));
}

void space_to_depth(OnnxNode& node) {
  const BlockedImage image(node);
  Value* block = image.block;
  const Expr height = image.size(2) / block;
  const Expr width = image.size(3) / block;
  const Expr split = image.data.reshape(concat(node, 0, {image.size(0), image.size(1), height, block, width, block}));
  node.set_output(split.transpose({0, 3, 5, 1, 2, 4})
                      .reshape(concat(node, 0, {image.size(0), image.size(1) * block * block, height, width})));
}

constexpr Converter kConverters[] = {
    {"CenterCropPad", {18}, center_crop_pad},
    {"Concat", {1}, concat_1},
    {"Concat", {4, 11, 13}, concat_4},
    {"DepthToSpace", {1, 11, 13}, depth_to_space},
    {"Expand", {8, 13}, expand},
    {"Pad", {1, 2}, pad_1},
    {"Pad", {11, 13, 18, 19, 21, 23, 24, 25}, pad_11},
    {"Slice", {1}, slice_1},
    {"Slice", {10, 11, 13}, slice_10},
    {"SpaceToDepth", {1, 13}, space_to_depth},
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
