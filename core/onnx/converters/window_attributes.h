#pragma once

#include "onnx/converters/expression.h"
#include "ops/nn/conv.h"

namespace onnxlens::onnx {

/// kernel_shape, strides, dilations, pads and auto_pad.
WindowOptions read_window(OnnxNode& node);

/// Those and ceil_mode. The kernel must be given.
WindowOptions read_pool_window(OnnxNode& node);

/// Those of `read_window`, and group.
ConvOptions read_conv_options(OnnxNode& node);

/// A convolution's input 0, less what onnxruntime skips where SAME padding comes out negative.
Expr cropped_input(OnnxNode& node, const WindowOptions& window);

}  // namespace onnxlens::onnx
