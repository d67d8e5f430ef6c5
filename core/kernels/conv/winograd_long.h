#pragma once

#include <cstddef>
#include <cstdint>

// Winograd's algorithm with eight points along one axis: F(6, 3), F(5, 4) and F(4, 5), which share the transformation
// of their inputs. Each transformation stores its results `stride` apart. Widths are multiples of eight.
namespace onnxlens::kernels::conv::winograd {

inline constexpr size_t kLongSide = 8;
inline constexpr int32_t kMostLongTaps = 5;

/// Of the eight pixels at `pixels`.
void transform_long_input(const float* const* pixels, size_t width, float* out, size_t stride);

/// `taps` has `kMostLongTaps` entries. Those past the first `count` point at zeros.
void transform_long_filter(const float* const* taps, int32_t count, size_t width, float* out, size_t stride);

/// Replaces the first of the eight sums by the `outputs` pixels.
void transform_long_output(float* sums, size_t stride, size_t width, int32_t outputs);

}  // namespace onnxlens::kernels::conv::winograd
