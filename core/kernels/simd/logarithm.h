#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/simd/vector_math.h"

// Logarithms of four floats, and the inverse hyperbolic functions that are built on them.
namespace onnxlens::kernels::inline simd {

/// x = mantissa * 2^exponent, where the exponent is an int32.
struct SplitFloat {
  v128_t mantissa;
  v128_t exponent;
};

/// For a normal, positive x. The mantissa lies between the roots of a half and of two.
inline SplitFloat split_around_one(v128_t x) {
  const v128_t exponent = wasm_i32x4_shr(wasm_i32x4_sub(x, splat(0.707106781F)), 23);
  return {wasm_i32x4_sub(x, wasm_i32x4_shl(exponent, 23)), exponent};
}

/// Within 1e-7 relative, and correctly rounded for powers of two.
inline v128_t vector_log(v128_t x) {
  const v128_t is_subnormal = wasm_f32x4_lt(x, splat(FLT_MIN));
  const SplitFloat parts = split_around_one(wasm_v128_bitselect(wasm_f32x4_mul(x, splat(0x1p24F)), x, is_subnormal));
  const v128_t n = wasm_f32x4_sub(wasm_f32x4_convert_i32x4(parts.exponent), wasm_v128_and(is_subnormal, splat(24)));
  // log(1 + f) = 2 atanh(s). It is summed from its small terms up to f, which is exact, so that little is rounded.
  const v128_t f = wasm_f32x4_sub(parts.mantissa, splat(1));
  const v128_t s = wasm_f32x4_div(f, wasm_f32x4_add(f, splat(2)));
  const v128_t z = wasm_f32x4_mul(s, s);
  const v128_t half_square = wasm_f32x4_mul(wasm_f32x4_mul(f, splat(0.5F)), f);
  const v128_t series = multiply_add(z, polynomial(z, 0.298721638F, 0.399775266F, 0.666667765F), half_square);
  const v128_t small = wasm_f32x4_sub(multiply_add(s, series, wasm_f32x4_mul(n, splat(1.42860677e-6F))), half_square);
  const v128_t result = multiply_add(n, splat(0.693145752F), wasm_f32x4_add(small, f));
  // A comparison's true lanes are NaN, which is the result for a negative number.
  const v128_t special =
      wasm_v128_or(wasm_v128_bitselect(splat(-INFINITY), x, wasm_f32x4_eq(x, splat(0))), wasm_f32x4_lt(x, splat(0)));
  const v128_t is_ordinary = wasm_v128_and(wasm_f32x4_gt(x, splat(0)), wasm_f32x4_le(x, splat(FLT_MAX)));
  return wasm_v128_bitselect(result, special, is_ordinary);
}

/// log(1 + x). What the sum loses to rounding is added back by the logarithm's slope.
inline v128_t vector_log1p(v128_t x) {
  const v128_t sum = wasm_f32x4_add(x, splat(1));
  const v128_t mend = wasm_f32x4_div(wasm_f32x4_sub(x, wasm_f32x4_sub(sum, splat(1))), sum);
  return wasm_f32x4_add(vector_log(sum), wasm_v128_and(mend, wasm_f32x4_eq(mend, mend)));
}

/// Past this, the next two would overflow a square.
inline constexpr float kLargestSquared = 1e18F;

inline v128_t vector_asinh(v128_t x) {
  const v128_t square = wasm_f32x4_mul(x, x);
  const v128_t root = wasm_f32x4_sqrt(wasm_f32x4_add(square, splat(1)));
  const v128_t excess = wasm_f32x4_add(wasm_f32x4_abs(x), wasm_f32x4_div(square, wasm_f32x4_add(root, splat(1))));
  return with_sign_of(x, vector_log1p(excess));
}

inline v128_t vector_acosh(v128_t x) {
  const v128_t below = wasm_f32x4_sub(x, splat(1));
  const v128_t root = wasm_f32x4_sqrt(wasm_f32x4_mul(below, wasm_f32x4_add(x, splat(1))));
  return wasm_v128_or(vector_log1p(wasm_f32x4_add(below, root)), wasm_f32x4_lt(x, splat(1)));
}

inline v128_t vector_atanh(v128_t x) {
  const v128_t size = wasm_f32x4_abs(x);
  const v128_t excess = wasm_f32x4_div(wasm_f32x4_add(size, size), wasm_f32x4_sub(splat(1), size));
  return with_sign_of(x, wasm_f32x4_mul(vector_log1p(excess), splat(0.5F)));
}

}  // namespace onnxlens::kernels::inline simd
