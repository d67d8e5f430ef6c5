#pragma once

#include <numbers>

#include "kernels/elementwise/cast.h"
#include "kernels/simd/power.h"

// Functions of two doubles, for use inside kernels.
namespace onnxlens::kernels::elementwise {

/// A literal in both lanes, which stays ahead of any loop.
inline v128_t both(double value) { return held(wasm_f64x2_splat(value)); }

/// The last two of four lanes, where a conversion to doubles reads them.
inline v128_t high_lanes(v128_t x) { return wasm_i32x4_shuffle(x, x, 2, 3, 2, 3); }

/// Within a unit in the last place, subnormal results included.
inline v128_t double_exp(v128_t x) {
  // Past these bounds the result is zero or infinite anyway.
  x = wasm_f64x2_pmin(wasm_f64x2_pmax(x, both(-750)), both(720));
  // e^x = 2^n e^r. The low bits of `rounded` hold n and two biases, since 2^n is applied in two halves.
  const v128_t rounder = both(kWholeBias + 2 * 1023);
  const v128_t rounded = wasm_f64x2_add(wasm_f64x2_mul(x, both(std::numbers::log2e)), rounder);
  const v128_t n = wasm_f64x2_sub(rounded, rounder);
  // The first part of log(2) is so short that its product with n is exact.
  const v128_t exact = wasm_f64x2_sub(x, wasm_f64x2_mul(n, both(0x1.62e42feep-1)));
  const v128_t correction = wasm_f64x2_mul(n, both(0x1.a39ef35793c76p-33));
  const v128_t r = wasm_f64x2_sub(exact, correction), square = wasm_f64x2_mul(r, r);
  // The even and the odd terms of Taylor's series are two short chains, which run side by side.
  const v128_t even = double_polynomial(square, 1. / 479001600, 1. / 3628800, 1. / 40320, 1. / 720, 1. / 24, 1. / 2);
  const v128_t odd =
      double_polynomial(square, 1. / 6227020800, 1. / 39916800, 1. / 362880, 1. / 5040, 1. / 120, 1. / 6);
  const v128_t higher = wasm_f64x2_mul(square, wasm_f64x2_add(even, wasm_f64x2_mul(r, odd)));
  // What the sum of the two largest terms loses to rounding is added back with the small ones.
  const v128_t largest = wasm_f64x2_add(exact, both(1)), lost = wasm_f64x2_add(wasm_f64x2_sub(both(1), largest), exact);
  const v128_t fraction = wasm_f64x2_add(largest, wasm_f64x2_add(lost, wasm_f64x2_sub(higher, correction)));
  const v128_t half = wasm_u64x2_shr(rounded, 1), rest = wasm_i64x2_sub(rounded, half);
  return wasm_f64x2_mul(wasm_f64x2_mul(fraction, wasm_i64x2_shl(half, 52)), wasm_i64x2_shl(rest, 52));
}

}  // namespace onnxlens::kernels::elementwise
