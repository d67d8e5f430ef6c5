#pragma once

#include <algorithm>

#include "kernels/gemm/gemm.h"
#include "kernels/gemm/read_ahead.h"
#include "kernels/simd/floats.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::gemm {

/// Twelve sums and three operands fill the registers that V8 uses on x86. Older engines keep more operands live, and
/// would spill.
inline constexpr size_t kTallRows = kIsRelaxed ? 6 : 4;
inline constexpr size_t kShortRows = 4;
/// Steps of depth in a turn of a tile's loop.
inline constexpr size_t kUnroll = 8;

inline size_t most_tile_rows() { return is_tall() ? kTallRows : kShortRows; }

/// How many of the rows that are left the next tile takes. Tall and short tiles together cover any even number.
inline size_t next_tile_rows(size_t left) {
  return std::min(left, left == kTallRows + 2 ? kShortRows : most_tile_rows());
}

/// The sums of `kRows` rows and `kPanels` panels, which stay in registers.
template <size_t kRowCount, size_t kPanelCount>
struct Tile {
  static constexpr size_t kRows = kRowCount;
  static constexpr size_t kPanels = kPanelCount;
  static constexpr size_t kColumns = kPanels * kPanelWidth;
  static constexpr size_t kVectors = kColumns / 4;
  /// Whether it is only for engines that keep loads where they stand.
  static constexpr bool kNeedsOrder = kRows > kShortRows || kPanels > 1;

  /// Adds the product of the rows at `a` and the panels at `b`, and uses the pointers up. `depth` is at least one.
  /// It reads ahead at most once for each `kUnroll` steps that are begun.
  [[gnu::always_inline]] void accumulate(const float* (&a)[kRows], const float* (&b)[kPanels], size_t depth,
                                         ReadAhead* ahead = nullptr) {
    const auto advance = [&](size_t steps) {
      for (const float*& panel : b) panel = opaque(panel + steps * kPanelWidth);
      for (const float*& row : a) row += steps;
    };
    if constexpr (!kNeedsOrder) {
      for (;; depth -= kUnroll, advance(kUnroll)) {
        if (ahead != nullptr) ahead->read();
#pragma clang loop unroll(full)
        for (size_t step = 0; step < kUnroll; ++step) {
          add_step(a, b, step);
          // Without a branch between the steps, older engines gather the loads of them all first, and spill.
          if (depth == step + 1) return;
        }
      }
    } else {
      const auto add_turn = [&](size_t first) __attribute__((always_inline)) {
        if (ahead != nullptr) ahead->read();
#pragma clang loop unroll(full)
        for (size_t step = 0; step < kUnroll; ++step) add_step(a, b, first + step);
      };
      const float* const end = a[0] + depth;
      // In a narrow tile, two turns share the instructions that advance the pointers. A wide one gains nothing by it.
      constexpr size_t kTurns = kPanels == 1 ? 2 : 1;
#pragma clang loop unroll(disable)
      for (size_t left = depth / kUnroll; left > 0; left -= kTurns, advance(kTurns * kUnroll)) {
        add_turn(0);
        if (left < kTurns) {
          advance(kUnroll);
          break;
        }
        if constexpr (kTurns > 1) add_turn(kUnroll);
      }
#pragma clang loop unroll(disable)
      for (; a[0] != end; advance(1)) add_step(a, b, 0);
    }
  }

  [[gnu::always_inline]] void add_step(const float* (&a)[kRows], const float* (&b)[kPanels], size_t step) {
    v128_t columns[kVectors];
    for (size_t v = 0; v < kVectors; ++v) columns[v] = wasm_v128_load(b[v / 2] + step * kPanelWidth + v % 2 * 4);
    for (size_t row = 0; row < kRows; ++row) {
      const v128_t x = wasm_v128_load32_splat(a[row] + step);
      for (size_t v = 0; v < kVectors; ++v) {
        sums[row][v] = multiply_add(x, columns[v], sums[row][v]);
        if (kNeedsOrder) pin(sums[row][v]);
      }
    }
  }

  [[gnu::always_inline]] void load(const float* from, size_t stride) {
    for (size_t row = 0; row < kRows; ++row) {
      const float* const in = opaque(from + row * stride);
      for (size_t v = 0; v < kVectors; ++v) sums[row][v] = load_in_order(in + 4 * v);
    }
  }

  [[gnu::always_inline]] void store(float* to, size_t stride) const {
    for (size_t row = 0; row < kRows; ++row) {
      float* const out = opaque(to + row * stride);
      for (size_t v = kVectors; v-- > 0;) store_in_order(out + 4 * v, sums[row][v]);
    }
  }

  v128_t sums[kRows][kVectors] = {};
};

}  // namespace onnxlens::kernels::gemm
