#pragma once

#include "kernels/block/layout.h"
#include "kernels/simd/floats.h"

// The arithmetic of one run, which is the same for a lone row and for a tile.
namespace onnxlens::kernels::block {

template <Dot kDot>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
  if (kDot == Dot::Floats) return multiply_add(values, weights, sum);
#ifdef ONNXLENS_RELAXED_SIMD
  if (kDot == Dot::ByteQuads) return add_byte_dots(values, weights, sum);
  if (kDot == Dot::BytePairs) return wasm_i16x8_add(sum, dot_byte_pairs(values, weights));
#endif
  return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(values, weights));
}

/// The sums of a run in the units of the row. `ones` has 1 in each 16-bit lane.
template <Dot kDot>
v128_t scaled_sums(v128_t sums, v128_t ones, v128_t row_scale) {
  if (kDot == Dot::Floats) return sums;
  if (kDot == Dot::BytePairs) sums = wasm_i32x4_dot_i16x8(sums, ones);
  return wasm_f32x4_mul(wasm_f32x4_convert_i32x4(sums), row_scale);
}

}  // namespace onnxlens::kernels::block
