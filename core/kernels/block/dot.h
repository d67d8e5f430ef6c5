#pragma once

#include "kernels/block/layout.h"
#include "kernels/simd/floats.h"

// The arithmetic of one run, which is the same for a lone row and for a tile.
namespace onnxlens::kernels::block {

/// The sums of the products of neighbouring integers, in lanes of twice their width.
template <Dot kDot>
v128_t products_of(v128_t values, v128_t weights) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (kDot == Dot::BytePairs) return dot_byte_pairs(values, weights);
#endif
  return wasm_i32x4_dot_i16x8(values, weights);
}

template <Dot kDot>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
  if (kDot == Dot::Floats) return multiply_add(values, weights, sum);
#ifdef ONNXLENS_RELAXED_SIMD
  if (kDot == Dot::ByteQuads) return add_byte_dots(values, weights, sum);
#endif
  const v128_t products = products_of<kDot>(values, weights);
  return kDot == Dot::BytePairs ? wasm_i16x8_add(sum, products) : wasm_i32x4_add(sum, products);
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

/// Adds all steps of each row's run of bytes to 16-bit sums. One row's products are added only after the next row's
/// have begun, since x86 cores keep their multipliers busier in that order.
template <size_t kSteps, size_t kStepBytes, size_t kVectors>
[[gnu::always_inline]] inline void add_byte_run(v128_t (&sums)[kTileRows][kVectors], const std::byte* const* rows,
                                                const std::byte* weights) {
  using Vectors = Floats<kVectors>;
  Vectors waiting;
  const auto add_waiting = [&](size_t r) __attribute__((always_inline)) {
    for (size_t v = 0; v < kVectors; ++v) pin(sums[r][v] = wasm_i16x8_add(sums[r][v], waiting.parts[v]));
  };
#pragma clang loop unroll(full)
  for (size_t step = 0; step < kSteps; ++step) {
    const Vectors columns =
        Vectors::each([&](size_t v) { return load_in_order(weights + step * kStepBytes + 16 * v); });
#pragma clang loop unroll(full)
    for (size_t r = 0; r < kTileRows; ++r) {
      const v128_t x = wasm_v128_load32_splat(rows[r] + sizeof(RunHeader) + 4 * step);
      const Vectors products =
          Vectors::in_turn([&](size_t v) { return products_of<Dot::BytePairs>(x, columns.parts[v]); });
      if (step > 0 || r > 0) add_waiting((r + kTileRows - 1) % kTileRows);
      waiting = products;
    }
  }
  add_waiting(kTileRows - 1);
}

/// The integer sums of a run times the scales of their columns. `ones` has 1 in the 16-bit lanes that count.
template <Dot kDot>
v128_t scaled_sums(v128_t sums, v128_t ones, v128_t scales) {
  if (kDot == Dot::BytePairs) sums = wasm_i32x4_dot_i16x8(sums, ones);
  return wasm_f32x4_mul(wasm_f32x4_convert_i32x4(sums), scales);
}

}  // namespace onnxlens::kernels::block
