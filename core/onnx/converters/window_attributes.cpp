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

// Where the last window leaves elements unread, ONNX starts at the first element. onnxruntime skips half of the unread
// number, less one for SAME_UPPER or two for SAME_LOWER.
Expr cropped_input(OnnxNode& node, const WindowOptions& window) {
  Expr image = operand(node, 0);
  const bool is_same = window.auto_pad == AutoPad::SameUpper || window.auto_pad == AutoPad::SameLower;
  if (window.transposed || !is_same) return image;
  const int64_t deduction = window.auto_pad == AutoPad::SameUpper ? 1 : 2;
  const Expr weights = operand(node, 1);
  const Dims kernel = weights->type.dims.slice(2);
  for (size_t i = 0; i < window.strides.size(); ++i) {
    const int64_t stride = window.strides[i];
    const int64_t least_kernel = i < kernel.size() ? std::max<int64_t>(kernel[i], 1) : 1;
    if (stride <= least_kernel || stride - least_kernel < deduction + 2) continue;
    if (!window.site.differs(kSparseWindows)) break;
    const auto axis = static_cast<int64_t>(i) + 2;
    const Expr last_stride = (image.shape(axis, axis + 1) - 1).apply(BinaryFunction::Mod, static_cast<double>(stride));
    const Expr unread = last_stride + 1 - weights.shape(axis, axis + 1);
    const Expr skipped = ((unread - deduction) / 2).apply(BinaryFunction::Max, 0.0);
    image = image.then(slice_op(), {skipped, node.builder().ints({INT64_MAX}), node.builder().ints({axis})});
  }
  return image;
}

}  // namespace onnxlens::onnx
