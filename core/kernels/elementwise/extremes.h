#pragma once

#include "kernels/simd/simd.h"

// Min and Max of lanes. For floats they are NaN if either lane is, and put -0 below 0. So do wasm's `min` and `max`,
// but those spend twice the instructions on x86 to give one particular NaN. `pmin` and `pmax` return their first
// operand for NaN or equal ones, so taking both orders leaves the bits of both.
namespace onnxlens::kernels::elementwise {

struct FloatExtremes {
  static v128_t min(v128_t a, v128_t b) { return wasm_v128_or(wasm_f32x4_pmin(a, b), wasm_f32x4_pmin(b, a)); }
  static v128_t max(v128_t a, v128_t b) {
    const v128_t one = wasm_f32x4_pmax(a, b), other = wasm_f32x4_pmax(b, a);
    return wasm_v128_or(wasm_v128_and(one, other), wasm_f32x4_ne(one, other));
  }
};

struct DoubleExtremes {
  static v128_t min(v128_t a, v128_t b) { return wasm_v128_or(wasm_f64x2_pmin(a, b), wasm_f64x2_pmin(b, a)); }
  static v128_t max(v128_t a, v128_t b) {
    const v128_t one = wasm_f64x2_pmax(a, b), other = wasm_f64x2_pmax(b, a);
    return wasm_v128_or(wasm_v128_and(one, other), wasm_f64x2_ne(one, other));
  }
};

struct ByteExtremes {
  static v128_t min(v128_t a, v128_t b) { return wasm_u8x16_min(a, b); }
  static v128_t max(v128_t a, v128_t b) { return wasm_u8x16_max(a, b); }
};

struct LongExtremes {
  static v128_t min(v128_t a, v128_t b) { return wasm_v128_bitselect(b, a, wasm_i64x2_gt(a, b)); }
  static v128_t max(v128_t a, v128_t b) { return wasm_v128_bitselect(a, b, wasm_i64x2_gt(a, b)); }
};

}  // namespace onnxlens::kernels::elementwise
