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

/// Adds word `step` of each row's run, times the vectors at `weights`.
template <Dot kDot, size_t kVectors>
[[gnu::always_inline]] inline void add_tile_step(v128_t (&sums)[kTileRows][kVectors], const std::byte* const* rows,
                                                 size_t step, const std::byte* weights) {
  v128_t columns[kVectors];
  for (size_t v = 0; v < kVectors; ++v) columns[v] = load_in_order(weights + 16 * v);
  for (size_t r = 0; r < kTileRows; ++r) {
    const v128_t x = wasm_v128_load32_splat(rows[r] + sizeof(RunHeader) + 4 * step);
    for (size_t v = 0; v < kVectors; ++v) pin(sums[r][v] = accumulate<kDot>(sums[r][v], x, columns[v]));
  }
}

/// The integer sums of a run times the scales of their columns. `ones` has 1 in the 16-bit lanes that count.
template <Dot kDot>
v128_t scaled_sums(v128_t sums, v128_t ones, v128_t scales) {
  if (kDot == Dot::BytePairs) sums = wasm_i32x4_dot_i16x8(sums, ones);
  return wasm_f32x4_mul(wasm_f32x4_convert_i32x4(sums), scales);
}

}  // namespace onnxlens::kernels::block
