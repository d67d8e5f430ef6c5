#pragma once

#include "kernels/simd/vector_math.h"

// Circular functions of four floats, and their inverses.
namespace onnxlens::kernels::inline simd {

/// Up to this angle, the quarter turns in it times a 9-bit piece of pi / 2 are exact.
inline constexpr float kLargestAngle = 50000;

/// An angle as some quarter turns, in the low bits of an int32, and the sine and cosine of what is left.
struct Quadrant {
  explicit Quadrant(v128_t angle) {
    const v128_t rounder = splat(12582912.0F);
    turns = multiply_add(angle, splat(0.636619772F), rounder);
    const v128_t n = wasm_f32x4_sub(turns, rounder);
    v128_t r = multiply_subtract(n, splat(0x1.92p+0F), angle);
    r = multiply_subtract(n, splat(0x1.fbp-12F), r);
    r = multiply_subtract(n, splat(0x1.51p-22F), r);
    r = multiply_subtract(n, splat(6.07710051e-11F), r);
    const v128_t z = wasm_f32x4_mul(r, r);
    sine = wasm_f32x4_mul(r, polynomial(z, -0.000195135189F, 0.00833215096F, -0.166666545F, 1.0F));
    cosine = polynomial(z, 2.44342107e-05F, -0.00138873317F, 0.0416666462F, -0.5F, 1.0F);
  }

  static v128_t is_odd(v128_t count) { return wasm_i32x4_shr(wasm_i32x4_shl(count, 31), 31); }

  /// The sine of what is left and `count` quarter turns.
  v128_t sine_after(v128_t count) const {
    const v128_t sign = wasm_v128_and(wasm_i32x4_shl(count, 30), held(wasm_f32x4_splat(-0.0F)));
    return wasm_v128_xor(wasm_v128_bitselect(cosine, sine, is_odd(count)), sign);
  }

  v128_t turns, sine, cosine;
};

inline v128_t vector_sin(v128_t x) {
  const Quadrant angle(x);
  return angle.sine_after(angle.turns);
}

inline v128_t vector_cos(v128_t x) {
  const Quadrant angle(x);
  return angle.sine_after(wasm_i32x4_add(angle.turns, held(wasm_i32x4_splat(1))));
}

inline v128_t vector_tan(v128_t x) {
  const Quadrant angle(x);
  const v128_t is_odd = Quadrant::is_odd(angle.turns);
  return wasm_f32x4_div(wasm_v128_bitselect(wasm_f32x4_neg(angle.cosine), angle.sine, is_odd),
                        wasm_v128_bitselect(angle.sine, angle.cosine, is_odd));
}

/// The angle of the point (x, y), where neither is negative.
inline v128_t angle_of(v128_t x, v128_t y) {
  const v128_t is_steep = wasm_f32x4_gt(y, x);
  const v128_t t = wasm_f32x4_div(wasm_v128_bitselect(x, y, is_steep), wasm_v128_bitselect(y, x, is_steep));
  const v128_t z = wasm_f32x4_mul(t, t);
  const v128_t higher = polynomial(z, 0.00297452788F, -0.0165809411F, 0.0435531571F, -0.0758054695F, 0.106789263F,
                                   -0.142142058F, 0.199941368F, -0.33333167F);
  const v128_t angle = multiply_add(wasm_f32x4_mul(t, z), higher, t);
  return wasm_v128_bitselect(wasm_f32x4_sub(splat(1.57079633F), angle), angle, is_steep);
}

/// sqrt(1 - x^2), without cancelling near 1.
inline v128_t other_side(v128_t x) {
  return wasm_f32x4_sqrt(wasm_f32x4_mul(wasm_f32x4_sub(splat(1), x), wasm_f32x4_add(splat(1), x)));
}

inline v128_t vector_atan(v128_t x) { return with_sign_of(x, angle_of(splat(1), wasm_f32x4_abs(x))); }
inline v128_t vector_asin(v128_t x) { return with_sign_of(x, angle_of(other_side(x), wasm_f32x4_abs(x))); }

inline v128_t vector_acos(v128_t x) {
  const v128_t angle = angle_of(wasm_f32x4_abs(x), other_side(x));
  return wasm_v128_bitselect(wasm_f32x4_sub(splat(3.14159265F), angle), angle, wasm_f32x4_lt(x, splat(0)));
}

}  // namespace onnxlens::kernels::inline simd
