#pragma once

#include <cfloat>
#include <numbers>

#include "kernels/simd/logarithm.h"

// base^exponent = 2^(exponent * log2(base)). An error in that logarithm grows with the exponent, so the work is done in
// float64, to about 1e-10. A power that a float holds exactly, such as 10^3, then comes out exactly.
namespace onnxlens::kernels::inline simd {

/// Coefficients from the highest power down.
template <class... Doubles>
v128_t double_polynomial(v128_t x, double highest, Doubles... rest) {
  v128_t sum = held(wasm_f64x2_splat(highest));
  ((sum = wasm_f64x2_add(wasm_f64x2_mul(sum, x), held(wasm_f64x2_splat(rest)))), ...);
  return sum;
}

/// (2^binary_exponent * mantissa)^exponent for the two low lanes, into the two low lanes.
inline v128_t low_powers(v128_t mantissa, v128_t binary_exponent, v128_t exponent) {
  const auto constant = [](double value) { return held(wasm_f64x2_splat(value)); };
  const v128_t m = wasm_f64x2_promote_low_f32x4(mantissa);
  const v128_t s = wasm_f64x2_div(wasm_f64x2_sub(m, constant(1)), wasm_f64x2_add(m, constant(1)));
  // log(m) = 2 atanh(s).
  constexpr double k = 2 * std::numbers::log2e;
  const v128_t series = double_polynomial(wasm_f64x2_mul(s, s), k / 13, k / 11, k / 9, k / 7, k / 5, k / 3, k);
  const v128_t logarithm = wasm_f64x2_add(wasm_f64x2_mul(s, series), wasm_f64x2_convert_low_i32x4(binary_exponent));
  const v128_t product = wasm_f64x2_mul(logarithm, wasm_f64x2_promote_low_f32x4(exponent));
  // Past these bounds the float is infinite or zero anyway.
  const v128_t t = wasm_f64x2_pmin(wasm_f64x2_pmax(product, constant(-200)), constant(200));
  // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
  const v128_t rounder = constant(0x1.8p52 + 1023);
  const v128_t rounded = wasm_f64x2_add(t, rounder);
  const v128_t r = wasm_f64x2_mul(wasm_f64x2_sub(t, wasm_f64x2_sub(rounded, rounder)), constant(std::numbers::ln2));
  const v128_t fraction = double_polynomial(r, 1. / 40320, 1. / 5040, 1. / 720, 1. / 120, 1. / 24, 1. / 6, 0.5, 1., 1.);
  return wasm_f32x4_demote_f64x2_zero(wasm_f64x2_mul(fraction, wasm_i64x2_shl(rounded, 52)));
}

/// The lanes that have a normal, positive base and a finite exponent.
inline v128_t covers_power(v128_t base, v128_t exponent) {
  const v128_t is_normal = wasm_v128_and(wasm_f32x4_ge(base, splat(FLT_MIN)), wasm_f32x4_le(base, splat(FLT_MAX)));
  return wasm_v128_and(is_normal, wasm_f32x4_le(wasm_f32x4_abs(exponent), splat(FLT_MAX)));
}

/// Within 7e-8 relative, where `covers_power` holds.
inline v128_t vector_power(v128_t base, v128_t exponent) {
  const auto high = [](v128_t x) { return wasm_i32x4_shuffle(x, x, 2, 3, 2, 3); };
  const auto [mantissa, binary_exponent] = split_around_one(base);
  return wasm_i64x2_shuffle(low_powers(mantissa, binary_exponent, exponent),
                            low_powers(high(mantissa), high(binary_exponent), high(exponent)), 0, 2);
}

}  // namespace onnxlens::kernels::inline simd
