#pragma once

#include "ops/resize.h"
#include "ops/window.h"

// Operators that read an image at positions given by another operand. The image and the result are channels-last.
namespace onnxlens {

enum class GridPadding : uint8_t { Zeros, Border, Reflection };

/// (image, grid).
OpPtr grid_sample_op(Interpolation mode, GridPadding padding, bool align_corners);

struct RoiAlignOptions {
  int64_t height = 1;
  int64_t width = 1;
  /// Samples along each side of a bin; 0 is one for each pixel.
  int64_t sampling_ratio = 0;
  float scale = 1;
  bool takes_largest = false;
  bool half_pixel = true;
};

/// (image, regions, batch indices).
OpPtr roi_align_op(const RoiAlignOptions& options);
/// (image, regions that start with their batch index).
OpPtr max_roi_pool_op(int64_t height, int64_t width, float scale);

/// (image, kernel shape, offsets, mask?) to [batch, output pixels, taps, channels]: what a deformable convolution
/// multiplies with its weights. The offsets and the mask are channels-first.
OpPtr deformed_windows_op(WindowOptions window, int64_t offset_groups);

}  // namespace onnxlens
