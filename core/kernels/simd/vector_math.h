#pragma once

#include <cstddef>

#include "kernels/simd/simd.h"

// Functions of four floats, for use inside kernels. The polynomials are minimax fits, and NaN passes through each.
namespace onnxlens::kernels::inline simd {

/// LLVM repeats a literal vector at each use, and V8 builds it anew each time with several instructions. LLVM does not
/// see that this average is `x` itself, so it leaves one copy, ahead of any loop. An empty `asm` would hide the value
/// too, but is not moved past another.
inline v128_t held(v128_t x) { return wasm_u8x16_avgr(x, x); }

[[gnu::always_inline]] inline v128_t splat(float value) {
  return __builtin_constant_p(value) && value != 0 ? held(wasm_f32x4_splat(value)) : wasm_f32x4_splat(value);
}

/// V8 builds the mask of `f32x4.abs` anew at each use.
inline v128_t magnitude(v128_t x) { return wasm_v128_and(x, held(wasm_i32x4_splat(INT32_MAX))); }

/// `pmin` and `pmax` return their first operand when either is NaN.
inline v128_t clamp(v128_t x, v128_t low, v128_t high) { return wasm_f32x4_pmin(wasm_f32x4_pmax(x, low), high); }

/// The first `count` floats, at most four; other lanes hold `fill`.
inline v128_t load_partial(const float* from, size_t count, float fill = 0) {
  if (count >= 4) return wasm_v128_load(from);
  v128_t x = splat(fill);
  if (count > 0) x = wasm_f32x4_replace_lane(x, 0, from[0]);
  if (count > 1) x = wasm_f32x4_replace_lane(x, 1, from[1]);
  if (count > 2) x = wasm_f32x4_replace_lane(x, 2, from[2]);
  return x;
}

inline void store_partial(float* to, v128_t x, size_t count) {
  if (count >= 4) return wasm_v128_store(to, x);
  if (count > 0) to[0] = wasm_f32x4_extract_lane(x, 0);
  if (count > 1) to[1] = wasm_f32x4_extract_lane(x, 1);
  if (count > 2) to[2] = wasm_f32x4_extract_lane(x, 2);
}

inline float lane_sum(v128_t x) {
  x = wasm_f32x4_add(x, wasm_i32x4_shuffle(x, x, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(x, 0) + wasm_f32x4_extract_lane(x, 1);
}

inline float lane_max(v128_t x) {
  x = wasm_f32x4_pmax(x, wasm_i32x4_shuffle(x, x, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(wasm_f32x4_pmax(x, wasm_i32x4_shuffle(x, x, 1, 0, 3, 2)), 0);
}

/// Coefficients from the highest power down.
template <class... Floats>
v128_t polynomial(v128_t x, float highest, Floats... rest) {
  v128_t sum = splat(highest);
  ((sum = multiply_add(sum, x, splat(rest))), ...);
  return sum;
}

inline v128_t with_sign_of(v128_t sign, v128_t magnitude) {
  return wasm_v128_or(wasm_v128_and(sign, held(wasm_f32x4_splat(-0.0F))), wasm_f32x4_abs(magnitude));
}

/// e^x = power * (1 + excess), where power is 2^n: zero for n = -127 and infinite for n = 128.
struct ExpParts {
  v128_t power;
  v128_t excess;
};

/// For x in [-88, 89]. `offset` is added to n.
inline ExpParts exp_parts(v128_t x, v128_t offset = splat(0)) {
  // Adding this rounds to an integer and leaves the biased exponent in the lowest bits.
  const v128_t rounder = splat(12582912.0F + 127);
  const v128_t rounded = multiply_add(x, splat(1.44269504F), rounder);
  const v128_t n = wasm_f32x4_sub(rounded, rounder);
  const v128_t r = multiply_add(n, splat(-1.42860677e-6F), multiply_add(n, splat(-0.693145752F), x));
  const v128_t higher = polynomial(r, 0.00138825261F, 0.00836654142F, 0.0416672004F, 0.166665435F, 0.499999982F);
  return {wasm_i32x4_shl(wasm_i32x4_add(rounded, offset), 23), multiply_add(wasm_f32x4_mul(r, r), higher, r)};
}

/// For x <= 0, within 2e-7 relative; zero below -87.7.
inline v128_t exp_nonpositive(v128_t x) {
  const ExpParts parts = exp_parts(wasm_f32x4_pmax(x, splat(-88)));
  return multiply_add(parts.power, parts.excess, parts.power);
}

/// Within 2e-7 relative over the whole range, subnormal results included.
inline v128_t vector_exp(v128_t x) {
  // The power of two is applied in two steps, so that neither overflows before the result does.
  const v128_t offset = wasm_v128_bitselect(wasm_i32x4_splat(32), wasm_i32x4_splat(-32), wasm_f32x4_lt(x, splat(0)));
  const ExpParts parts = exp_parts(clamp(x, splat(-105), splat(90)), offset);
  const v128_t rest = wasm_i32x4_shl(wasm_i32x4_sub(wasm_i32x4_splat(127), offset), 23);
  return wasm_f32x4_mul(multiply_add(parts.power, parts.excess, parts.power), rest);
}

/// e^x - 1 for x <= 0, within 3e-7 relative.
inline v128_t expm1_nonpositive(v128_t x) {
  const ExpParts parts = exp_parts(wasm_f32x4_pmax(x, splat(-88)));
  return multiply_add(parts.power, parts.excess, wasm_f32x4_sub(parts.power, splat(1)));
}

/// numerator * sigmoid(x), within 4e-7 relative; zero below -88.4.
inline v128_t times_sigmoid(v128_t numerator, v128_t x) {
  const ExpParts parts = exp_parts(clamp(wasm_f32x4_neg(x), splat(-88), splat(89)));
  return wasm_f32x4_div(numerator, multiply_add(parts.power, wasm_f32x4_add(parts.excess, splat(1)), splat(1)));
}

inline v128_t vector_sigmoid(v128_t x) { return times_sigmoid(splat(1), x); }

/// Within 5e-7 relative.
inline v128_t vector_tanh(v128_t x) {
  const v128_t e = expm1_nonpositive(wasm_f32x4_mul(wasm_f32x4_abs(x), splat(-2)));
  return with_sign_of(x, wasm_f32x4_div(e, wasm_f32x4_add(e, splat(2))));
}

/// log(erfc(z)) for z in [0, 4]. From there to 8 it falls below anything that a float's exponent holds.
inline v128_t log_erfc(v128_t z) {
  return wasm_f32x4_mul(z, polynomial(z, -1.88880975e-05F, 0.00022117806F, -0.000815723257F, -0.000764927423F,
                                      0.0196701528F, -0.102911931F, -0.63660689F, -1.12837935F));
}

/// Within 6e-7 relative.
inline v128_t vector_erf(v128_t x) {
  return with_sign_of(x, expm1_nonpositive(log_erfc(wasm_f32x4_pmin(wasm_f32x4_abs(x), splat(8)))));
}

inline v128_t vector_gelu_tanh(v128_t x) {
  // (1 + tanh(u)) / 2 = sigmoid(2u), which does not cancel in the negative tail.
  return times_sigmoid(x, wasm_f32x4_mul(x, polynomial(wasm_f32x4_mul(x, x), 0.0713548163F, 1.59576912F)));
}

/// Within 6e-7 relative.
inline v128_t vector_softplus(v128_t x) {
  // log(1 + e) = 2 atanh(e / (2 + e)), whose series is short because its argument is at most a third.
  const v128_t e = exp_nonpositive(wasm_f32x4_neg(wasm_f32x4_abs(x)));
  const v128_t s = wasm_f32x4_div(e, wasm_f32x4_add(e, splat(2)));
  const v128_t series = polynomial(wasm_f32x4_mul(s, s), 2.F / 13, 2.F / 11, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2.F);
  return multiply_add(s, series, wasm_f32x4_pmax(x, splat(0)));
}

}  // namespace onnxlens::kernels::inline simd
