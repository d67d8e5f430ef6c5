#include "onnx/converters/window_attributes.h"

#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

Expr crop(Expr image, size_t spatial_axis, Value* start, int64_t end) {
  Builder& builder = image.builder();
  return image.then(slice_op(), {start, builder.ints({end}), builder.ints({static_cast<int64_t>(spatial_axis) + 2})});
}

Expr crop_negative_pads(Expr image, WindowOptions& window) {
  const size_t axes = window.pads.size() / 2;
  for (size_t axis = 0; axis < axes; ++axis) {
    int64_t& before = window.pads[axis];
    int64_t& after = window.pads[axis + axes];
    if (std::min(before, after) >= 0 || std::min(before, after) < -INT32_MAX) continue;
    window.site.tolerate_in_dialect("pads is {}, but a negative pad is out of range", window.pads);
    image = crop(image, axis, image.builder().ints({std::max<int64_t>(-before, 0)}), after < 0 ? after : INT64_MAX);
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
  }
  return image;
}

/// Where the last window leaves elements unread, ONNX starts at the first element. onnxruntime skips half of the
/// unread number, less one for SAME_UPPER or two for SAME_LOWER.
Expr crop_for_same_padding(Expr image, Expr weights, const WindowOptions& window) {
  const int64_t deduction = window.auto_pad == AutoPad::SameUpper ? 1 : 2;
  const Dims kernel = weights->type.dims.slice(2);
  for (size_t axis = 0; axis < window.strides.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t least_kernel = axis < kernel.size() ? std::max<int64_t>(kernel[axis], 1) : 1;
    if (stride <= least_kernel || stride - least_kernel < deduction + 2) continue;
    if (!window.site.differs(kSparseWindows)) break;
    const auto size = [&](Expr of) { return of.shape(static_cast<int64_t>(axis) + 2, static_cast<int64_t>(axis) + 3); };
    const Expr unread = (size(image) - 1).apply(BinaryFunction::Mod, static_cast<double>(stride)) + 1 - size(weights);
    image = crop(image, axis, ((unread - deduction) / 2).apply(BinaryFunction::Max, 0.0), INT64_MAX);
  }
  return image;
}

}  // namespace

WindowOptions read_window(OnnxNode& node) {
  WindowOptions window{node.get_ints("kernel_shape", {}), node.get_ints("strides", {}), node.get_ints("dilations", {}),
                       node.get_ints("pads", {})};
  window.site = node.site();
  // Some exporters write an empty string for the default.
  if (!node.get_string("auto_pad", "").empty()) {
    window.auto_pad = node.get_enum<AutoPad>("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  }
  if (window.auto_pad != AutoPad::NotSet) window.pads = {};
  return window;
}

WindowOptions read_pool_window(OnnxNode& node) {
  WindowOptions window = read_window(node);
  if (window.kernel.empty()) reject("the attribute kernel_shape is missing");
  window.is_pooling = true;
  window.ceil_mode = node.get_flag("ceil_mode");
  return window;
}

ConvOptions read_conv_options(OnnxNode& node) {
  const int64_t groups = node.get_int("group", 1);
  if (groups < 1 || groups > INT32_MAX) reject("group is {}: out of range", groups);
  return {read_window(node), groups};
}

Expr cropped_input(OnnxNode& node, WindowOptions& window) {
  const Expr image = operand(node, 0);
  if (window.transposed) return image;
  const bool is_same = window.auto_pad == AutoPad::SameUpper || window.auto_pad == AutoPad::SameLower;
  return is_same ? crop_for_same_padding(image, operand(node, 1), window) : crop_negative_pads(image, window);
}

}  // namespace onnxlens::onnx
