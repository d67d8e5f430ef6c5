#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace onnxlens::kernels::image {

/// What a point outside the image takes.
enum class Outside : uint8_t { Zero, Border, Reflection };

inline constexpr size_t kMostGridAxes = 3;
/// Up to here, a float32 holds the number of each pixel and of its neighbours.
inline constexpr int64_t kLongestGridAxis = int64_t{1} << 23;

/// Samples of one channels-last image, at points that span it from -1 to 1 and name the innermost axis first.
struct GridSampling {
  const float* image;
  /// Without the channels. None is 0.
  std::span<const int64_t> sizes;
  size_t channels;
  /// The pixels that are blended along each axis: 1 for the nearest, 2 for a linear filter and 4 for a cubic one.
  size_t taps;
  bool align_corners;
  Outside outside;
  /// The points are given as pixels instead.
  bool counts_pixels = false;
  /// One for each point, or null.
  const float* factors = nullptr;
};

/// The usual case of GridSample, in which making Blends would cost more than using them.
void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out);

}  // namespace onnxlens::kernels::image
