#pragma once

#include "ir/op.h"

// Operators that pool regions of an image. The image and the result are channels-last.
namespace onnxlens {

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

}  // namespace onnxlens
