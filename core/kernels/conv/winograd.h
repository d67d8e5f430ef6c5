#pragma once

#include "kernels/simd/vector_math.h"

// Winograd's F(4, 3) along one axis: six products in place of twelve.
// Each transformation stores its results `stride` apart.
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

[[gnu::always_inline]] inline v128_t plus(v128_t a, float factor, v128_t b) {
  return multiply_add(splat(factor), b, a);
}

[[gnu::always_inline]] inline v128_t minus(v128_t a, float factor, v128_t b) {
  return multiply_subtract(splat(factor), b, a);
}

/// Of the six pixels at `lines`, over `width` channels: a multiple of four.
void transform_input_lines(const float* const* lines, size_t width, float* out, size_t stride);

/// The filter's values at the six points. Their usual factors are left to the output's transformation.
[[gnu::always_inline]] inline void evaluate_filter(v128_t g0, v128_t g1, v128_t g2, float* out, size_t stride) {
  const v128_t even_near = plus(g0, kNearSquared, g2);
  const v128_t even_far = plus(g0, kFarSquared, g2);
  wasm_v128_store(out, g0);
  wasm_v128_store(out + stride, plus(even_near, kNear, g1));
  wasm_v128_store(out + 2 * stride, minus(even_near, kNear, g1));
  wasm_v128_store(out + 3 * stride, plus(even_far, kFar, g1));
  wasm_v128_store(out + 4 * stride, minus(even_far, kFar, g1));
  wasm_v128_store(out + 5 * stride, g2);
}

/// From six sums to four pixels, over `width` channels: a multiple of four.
[[gnu::always_inline]] inline void transform_output_lines(const float* in, size_t in_stride, size_t width, float* out,
                                                          size_t stride) {
  constexpr float kNearFactor = 0.5F / (kNearSquared * (kNearSquared - kFarSquared));
  constexpr float kFarFactor = 0.5F / (kFarSquared * (kFarSquared - kNearSquared));
#pragma clang loop unroll(disable)
  for (const float* end = in + width; in != end; in += 4, out += 4) {
    v128_t m[kSide];
    for (size_t i = 0; i < kSide; ++i) m[i] = wasm_v128_load(in + i * in_stride);
    const v128_t even_near = wasm_f32x4_mul(wasm_f32x4_add(m[1], m[2]), splat(kNearFactor));
    const v128_t odd_near = wasm_f32x4_mul(wasm_f32x4_sub(m[1], m[2]), splat(kNearFactor * kNear));
    const v128_t even_far = wasm_f32x4_mul(wasm_f32x4_add(m[3], m[4]), splat(kFarFactor));
    const v128_t odd_far = wasm_f32x4_mul(wasm_f32x4_sub(m[3], m[4]), splat(kFarFactor * kFar));
    wasm_v128_store(out, plus(wasm_f32x4_add(even_near, even_far), 1 / (kNearSquared * kFarSquared), m[0]));
    wasm_v128_store(out + stride, wasm_f32x4_add(odd_near, odd_far));
    wasm_v128_store(out + 2 * stride, plus(wasm_f32x4_mul(even_near, splat(kNearSquared)), kFarSquared, even_far));
    wasm_v128_store(out + 3 * stride, plus(plus(m[5], kNearSquared, odd_near), kFarSquared, odd_far));
  }
}

}  // namespace onnxlens::kernels::conv::winograd
