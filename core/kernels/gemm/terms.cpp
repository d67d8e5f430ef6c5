#include "kernels/gemm/terms.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/simd/floats.h"

namespace onnxlens::kernels::gemm {
namespace {

/// LLVM would make a comparison with a literal zero into two integer operations.
uint32_t zero_lanes(v128_t x) { return wasm_i32x4_bitmask(wasm_f32x4_eq(x, held(splat(0)))); }
uint32_t count_other_lanes(uint32_t mask) { return std::popcount(mask ^ 0xF); }

/// For each mask of four lanes, the swizzle that moves the other lanes to the front.
constexpr auto kCompactions = [] {
  std::array<std::array<uint32_t, 4>, 16> table{};
  for (uint32_t mask = 0; mask < table.size(); ++mask) {
    for (uint32_t lane = 0, kept = 0; lane < 4; ++lane) {
      if ((mask >> lane & 1) == 0) table[mask][kept++] = 0x03020100 + lane * 0x04040404;
    }
  }
  return table;
}();

/// Appends the terms of `count` values, and may write four more. Their offsets are `pitch` apart.
[[gnu::noinline]] Term* list_values(const float* values, size_t count, uint32_t offset, uint32_t pitch, Term* next) {
  using Sixteen = Floats<4>;
  v128_t offsets = wasm_u32x4_make(offset, offset + pitch, offset + 2 * pitch, offset + 3 * pitch);
  const v128_t step = wasm_u32x4_splat(4 * pitch);
  const auto append = [&](v128_t x) {
    const uint32_t zeros = zero_lanes(x);
    const v128_t compaction = wasm_v128_load(&kCompactions[zeros]);
    const v128_t kept = pick_bytes(x, compaction), places = pick_bytes(offsets, compaction);
    store_in_order(opaque(next), wasm_i32x4_shuffle(kept, places, 0, 4, 1, 5));
    store_in_order(opaque(next) + 2, wasm_i32x4_shuffle(kept, places, 2, 6, 3, 7));
    next += count_other_lanes(zeros);
    offsets = wasm_i32x4_add(offsets, step);
  };
#pragma clang loop unroll(disable)
  for (; count >= Sixteen::kLanes; count -= Sixteen::kLanes, values += Sixteen::kLanes) {
    for (const v128_t x : Sixteen::load(values).parts) append(x);
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += 4) {
    const v128_t x = load_partial(values + i, count - i);
    append(x);
  }
  return next;
}

}  // namespace

TermLists::TermLists(size_t rows, size_t depth, Scratch& scratch)
    : terms(scratch.take<Term>(checked_mul(rows, depth) + 4)),
      counts(scratch.take<uint8_t>(rows * ceil_div(depth, kSlabDepth))) {}

void TermLists::list(const Gemm& product, const float* slab, size_t slab_columns) const {
  const size_t tap_depth = product.depth / product.windows.tap_count, pitch = slab_columns * sizeof(float);
  const size_t slab_offset = reinterpret_cast<const std::byte*>(slab) - slab_origin(slab);
  const uint32_t* const taps = product.windows.taps;
  Term* next = terms;
  uint8_t* count = counts;
  for (size_t first = 0; first < product.depth; first += kSlabDepth) {
    const size_t end = std::min(first + kSlabDepth, product.depth);
    for (size_t row = 0; row < product.rows; ++row) {
      const Term* const start = next;
      for (size_t k = first, run = 0; k < end; k += run) {
        run = std::min(end - k, tap_depth - k % tap_depth);
        const float* const values = product.row_of_a(row) + (taps != nullptr ? taps[k / tap_depth] : 0) + k % tap_depth;
        next = list_values(values, run, slab_offset + (k - first) * pitch, pitch, next);
      }
      *count++ = next - start;
    }
  }
}

float sample_density(std::span<const float> values) {
  constexpr size_t kFirstPlaces = 16, kPlaces = 128;
  size_t nonzeros = 0;
  uint32_t state = 1;
#pragma clang loop unroll(disable)
  for (size_t place = 0; place < kPlaces; ++place) {
    // Most matrices have no zeros at all.
    if (place == kFirstPlaces && nonzeros == 4 * kFirstPlaces) return 1;
    // Even steps could meet the same channels every time, so the places are pseudo-random.
    state = state * 1664525 + 1013904223;
    nonzeros += count_other_lanes(zero_lanes(wasm_v128_load(&values[uint64_t{state} * (values.size() - 3) >> 32])));
  }
  return static_cast<float>(nonzeros) / (4 * kPlaces);
}

}  // namespace onnxlens::kernels::gemm
