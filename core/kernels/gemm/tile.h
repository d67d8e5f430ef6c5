#pragma once

#include "kernels/gemm/gemm.h"
#include "kernels/simd/simd.h"

namespace onnxlens::kernels::gemm {

// With the operands that an engine keeps beside them, more accumulators spill from x86's sixteen registers.
inline constexpr size_t kTileRows = 4;

using Tile = v128_t[kTileRows][kPanelWidth / 4];

/// Adds the product of the rows at `a` and a panel. `depth` is at least one.
[[gnu::always_inline]] inline void accumulate(Tile& sums, const float* (&a)[kTileRows], const float* b, size_t depth) {
  constexpr size_t kUnroll = 4;
  for (;; depth -= kUnroll) {
#pragma clang loop unroll(full)
    for (size_t step = 0; step < kUnroll; ++step) {
      const v128_t low = wasm_v128_load(b + step * kPanelWidth);
      const v128_t high = wasm_v128_load(b + step * kPanelWidth + 4);
      for (size_t row = 0; row < kTileRows; ++row) {
        const v128_t x = wasm_v128_load32_splat(a[row] + step);
        sums[row][0] = multiply_add(x, low, sums[row][0]);
        sums[row][1] = multiply_add(x, high, sums[row][1]);
      }
      // Without a branch between the steps, LLVM and V8 gather the loads of them all first, and spill.
      if (depth == step + 1) return;
    }
    b += kUnroll * kPanelWidth;
    for (const float*& row : a) row += kUnroll;
  }
}

}  // namespace onnxlens::kernels::gemm
