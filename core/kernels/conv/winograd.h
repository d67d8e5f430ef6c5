#pragma once

#include "kernels/simd/floats.h"

// Winograd's F(4, 3) along one axis: six products in place of twelve.
// Each transformation stores its results `stride` apart. `F` is `Floats` of one or two vectors.
namespace onnxlens::kernels::conv::winograd {

inline constexpr size_t kSide = 6;
inline constexpr int32_t kOutputSide = 4;
/// Keeps the points' matrices from falling into the same sets of the cache.
inline constexpr size_t kSkew = 16;

/// The points are 0, these two with both signs, and infinity. They round a third less than the usual 1 and 2.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;
inline constexpr float kNearSquared = kNear * kNear;
inline constexpr float kFarSquared = kFar * kFar;

/// Of the six pixels at `lines`, over `width` channels: a multiple of four.
void transform_input_lines(const float* const* lines, size_t width, float* out, size_t stride);

/// The filter's values at the six points. Their usual factors are left to the output's transformation.
template <class F>
[[gnu::always_inline]] inline void evaluate_filter(F g0, F g1, F g2, float* out, size_t stride) {
  const F even_near = g0.plus(kNearSquared, g2);
  const F even_far = g0.plus(kFarSquared, g2);
  g0.store(out);
  even_near.plus(kNear, g1).store(out + stride);
  even_near.minus(kNear, g1).store(out + 2 * stride);
  even_far.plus(kFar, g1).store(out + 3 * stride);
  even_far.minus(kFar, g1).store(out + 4 * stride);
  g2.store(out + 5 * stride);
}

/// From six sums to four pixels, over `width` channels: a multiple of eight.
template <class F>
[[gnu::always_inline]] inline void transform_output_lines(const float* in, size_t in_stride, size_t width, float* out,
                                                          size_t stride) {
  constexpr float kNearFactor = 0.5F / (kNearSquared * (kNearSquared - kFarSquared));
  constexpr float kFarFactor = 0.5F / (kFarSquared * (kFarSquared - kNearSquared));
#pragma clang loop unroll(disable)
  for (const float* end = in + width; in != end; in += F::kLanes, out += F::kLanes) {
    F m[kSide];
    for (size_t i = 0; i < kSide; ++i) m[i] = F::load(in + i * in_stride);
    const F even_near = (m[1] + m[2]) * kNearFactor;
    const F odd_near = (m[1] - m[2]) * (kNearFactor * kNear);
    const F even_far = (m[3] + m[4]) * kFarFactor;
    const F odd_far = (m[3] - m[4]) * (kFarFactor * kFar);
    (even_near + even_far).plus(1 / (kNearSquared * kFarSquared), m[0]).store(out);
    (odd_near + odd_far).store(out + stride);
    (even_near * kNearSquared).plus(kFarSquared, even_far).store(out + 2 * stride);
    m[5].plus(kNearSquared, odd_near).plus(kFarSquared, odd_far).store(out + 3 * stride);
  }
}

}  // namespace onnxlens::kernels::conv::winograd
