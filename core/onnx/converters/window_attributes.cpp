#include "onnx/converters/window_attributes.h"

#include "ops/shape/movement.h"

namespace onnxlens::onnx {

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
  Expr image = operand(node, 0);
  if (window.transposed) return image;
  Builder& builder = node.builder();
  const auto crop = [&](size_t axis, Value* start, int64_t end) {
    image = image.then(slice_op(), {start, builder.ints({end}), builder.ints({static_cast<int64_t>(axis) + 2})});
  };
  const size_t padded_axes = window.pads.size() / 2;
  for (size_t axis = 0; axis < padded_axes; ++axis) {
    int64_t& before = window.pads[axis];
    int64_t& after = window.pads[axis + padded_axes];
    if ((before >= 0 && after >= 0) || std::min(before, after) < -INT32_MAX) continue;
    window.site.tolerate_in_dialect("pads is {}, but a negative pad is out of range", window.pads);
    crop(axis, builder.ints({std::max<int64_t>(-before, 0)}), after < 0 ? after : INT64_MAX);
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
  }

  if (window.auto_pad != AutoPad::SameUpper && window.auto_pad != AutoPad::SameLower) return image;
  const Dims kernel = window.kernel.empty() ? node.input(1)->type.dims.slice(2) : window.kernel;
  // onnxruntime skips about half of what the last window leaves unread: this much less, halved and rounded down.
  const int64_t kept = window.auto_pad == AutoPad::SameUpper ? 1 : 2;
  for (size_t axis = 0; axis < std::min(kernel.size(), window.strides.size()); ++axis) {
    const int64_t stride = window.strides[axis];
    if (kernel[axis] < 1 || stride < 1 || stride - kernel[axis] < kept + 2 || !window.site.differs(kSparseWindows))
      continue;
    const auto along = static_cast<int64_t>(axis) + 2;
    const Expr unread =
        (image.shape(along, along + 1) - 1).apply(BinaryFunction::Mod, static_cast<double>(stride)) + 1 - kernel[axis];
    crop(axis, ((unread - kept) / 2).apply(BinaryFunction::Max, 0.0), INT64_MAX);
  }
  return image;
}

}  // namespace onnxlens::onnx
