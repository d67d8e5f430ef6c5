#include "onnx/converters/window_attributes.h"

namespace onnxlens::onnx {

WindowOptions read_window(OnnxNode& node) {
  WindowOptions window{node.get_ints("kernel_shape", {}), node.get_ints("strides", {}), node.get_ints("dilations", {}),
                       node.get_ints("pads", {})};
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
  window.ceil_mode = node.get_flag("ceil_mode");
  return window;
}

ConvOptions read_conv_options(OnnxNode& node) {
  const int64_t groups = node.get_int("group", 1);
  if (groups < 1 || groups > INT32_MAX) reject("group is {}: out of range", groups);
  return {read_window(node), groups};
}

}  // namespace onnxlens::onnx
