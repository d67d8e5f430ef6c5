#pragma once

#include "ops/image/resize.h"
#include "ops/nn/window.h"

// Operators that read an image at positions given by another operand. The image and the result are channels-last.
namespace onnxlens {

enum class GridPadding : uint8_t { Zeros, Border, Reflection };

/// (image, grid).
OpPtr grid_sample_op(Interpolation mode, GridPadding padding, bool align_corners);

/// (image, kernel shape, offsets, mask?) to [batch, output pixels, taps, channels]: what a deformable convolution
/// multiplies with its weights. The offsets and the mask are channels-first.
OpPtr deformed_windows_op(WindowOptions window, int64_t offset_groups);

}  // namespace onnxlens
