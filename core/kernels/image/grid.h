#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxlens::kernels::image {

/// What a point outside the image takes.
enum class Outside : uint8_t { Zero, Border, Reflection };

/// Bilinear or nearest samples of one channels-last image at `count` points (x, y) that span it from -1 to 1.
struct GridSampling {
  const float* image;
  int32_t height;
  int32_t width;
  size_t channels;
  bool align_corners;
  bool takes_nearest;
  Outside outside;
};

/// The usual case of GridSample, in which making Blends would cost more than using them. The image is not empty.
void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out);

}  // namespace onnxlens::kernels::image
