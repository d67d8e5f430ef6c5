// A tile in which each 16-bit lane sums a column of its own, where those of tiles.cpp give a column two lanes. The same
// registers then hold twice the columns, and start, end and are scaled half as often.
#include <cmath>

#include "kernels/block/dot.h"

#ifdef ONNXLENS_RELAXED_SIMD

namespace onnxlens::kernels::block {
namespace {

/// A step is two depths. Its first vector has columns 0 to 3 in the low halves of its words, and 4 to 7 in the high.
constexpr size_t kSteps = kLongestByteRun / 2;
constexpr size_t kVectors = kPanelVectors / 2;
constexpr size_t kStepBytes = 16 * kVectors;
constexpr size_t kRunBytes = kScaleBytes + kSteps * kStepBytes;

using Columns = Floats<kPanelVectors>;

/// Scales that came from float16 or bfloat16 have few digits, so those of a column are often 16-bit integers times one
/// power of two. The instruction that widens a sum then scales it too, and the result has the same bits. If all of the
/// panel's are, this puts the integers in their place, multiplies the columns' factors by the powers, and returns true.
bool make_scales_whole(std::byte* runs, const std::byte* end, float* factors) {
  const auto for_each_vector = [&](auto visit) __attribute__((always_inline)) {
#pragma clang loop unroll(disable)
    for (std::byte* run = runs; run != end; run += kRunBytes) {
      for (size_t v = 0; v < kPanelVectors; ++v) visit(v, opaque(run) + 16 * v);
    }
  };
  // Magnitudes order like their bits. The bounds keep the powers far from underflow and overflow.
  Columns most = Columns::all(splat(0x1p-40F));
  for_each_vector([&](size_t v, const std::byte* scales) {
    most.parts[v] = wasm_i32x4_max(most.parts[v], magnitude(wasm_v128_load(scales)));
  });
  v128_t is_exact = wasm_i32x4_splat(-1);
  const Columns powers = Columns::each([&](size_t v) {
    is_exact = wasm_v128_and(is_exact, wasm_f32x4_lt(most.parts[v], splat(0x1p40F)));
    return wasm_f32x4_mul(wasm_v128_and(most.parts[v], splat(INFINITY)), splat(0x1p-14F));
  });
  // A sum with 1.5 * 2^23 such powers is rounded to a whole number of them, and has that number in its lowest bits.
  const Columns rounders = powers * 0x1.8p23F;
  for_each_vector([&](size_t v, const std::byte* scales) {
    const v128_t x = wasm_v128_load(scales);
    const v128_t rounded = wasm_f32x4_sub(wasm_f32x4_add(x, rounders.parts[v]), rounders.parts[v]);
    is_exact = wasm_v128_and(is_exact, wasm_f32x4_eq(rounded, x));
  });
  if (!wasm_i32x4_all_true(is_exact)) return false;
  for_each_vector([&](size_t v, std::byte* scales) {
    const v128_t high_halves = wasm_i32x4_shl(wasm_f32x4_add(wasm_v128_load(scales), rounders.parts[v]), 16);
    wasm_v128_store(scales, v % 2 == 0 ? wasm_u32x4_shr(high_halves, 16) : high_halves);
  });
  (powers * kLaneRowDivisor).store(factors);
  return true;
}

/// The sums in the low halves of the words and those in the high halves, each times its vector of `scales`.
template <bool kHasWholeScales>
[[gnu::always_inline]] inline Floats<2> scaled_halves(v128_t sums, const v128_t* scales, v128_t low_halves) {
  if (!kHasWholeScales) {
    return {scaled_sums<Dot::BytePairs>(sums, low_halves, scales[0]),
            scaled_sums<Dot::ByteQuads>(wasm_i32x4_shr(sums, 16), {}, scales[1])};
  }
  const auto whole = Floats<2>::in_turn([&](size_t half) { return wasm_i32x4_dot_i16x8(sums, scales[half]); });
  return Floats<2>::in_turn([&](size_t half) { return wasm_f32x4_convert_i32x4(whole.parts[half]); });
}

/// The weights start with a last factor for each column.
template <bool kHasWholeScales>
[[gnu::noinline]] void multiply_tile(const RowLayout& layout, const std::byte* const* first_rows,
                                     const std::byte* weights, float* totals) {
  const auto* const factors = reinterpret_cast<const float*>(weights);
  const v128_t low_halves = held(wasm_i32x4_splat(1));
  const std::byte* rows[kTileRows];
  for (size_t r = 0; r < kTileRows; ++r) {
    rows[r] = first_rows[r];
    Columns::all(splat(0)).store(totals + r * kStripColumns);
  }
  weights += kScaleBytes;
#pragma clang loop unroll(disable)
  for (const std::byte* end = rows[0] + layout.row_bytes(); rows[0] != end; weights += kRunBytes) {
    v128_t sums[kTileRows][kVectors];
    weights = opaque(weights);
    for (size_t r = 0; r < kTileRows; ++r) {
      rows[r] = opaque(rows[r]);
      sums[r][0] = sums[r][1] = wasm_v128_load32_splat(rows[r] + offsetof(RunHeader, start));
    }
    add_byte_run<kSteps, kStepBytes>(sums, rows, weights + kScaleBytes);
    float* const out = opaque(totals);
    const Columns scales = Columns::each([&](size_t v) { return load_in_order(weights + 16 * v); });
#pragma clang loop unroll(full)
    for (size_t r = 0; r < kTileRows; ++r) {
      const v128_t row_scale = wasm_v128_load32_splat(rows[r] + offsetof(RunHeader, scale));
#pragma clang loop unroll(full)
      for (size_t v = 0; v < kVectors; ++v) {
        const auto scaled = scaled_halves<kHasWholeScales>(sums[r][v], scales.parts + 2 * v, low_halves);
        for (size_t half = 0; half < 2; ++half) {
          float* const total = out + r * kStripColumns + 8 * v + 4 * half;
          store_in_order(total, multiply_add(scaled.parts[half], row_scale, load_in_order(total)));
        }
      }
    }
    for (const std::byte*& row : rows) row += sizeof(RunHeader) + 4 * kSteps;
  }
  const Columns last = Columns::load(factors);
#pragma clang loop unroll(disable)
  for (float* row = totals; row != totals + kTileRows * kStripColumns; row += kStripColumns) {
    const Columns x = Columns::load(row);
    Columns::each([&](size_t v) { return wasm_f32x4_mul(x.parts[v], last.parts[v]); }).store(row);
  }
}

}  // namespace

TileFunction* unpack_for_lanes(const Job& job, const std::byte* panel, std::byte* out) {
  auto* const factors = reinterpret_cast<float*>(out);
  out += kScaleBytes;
  std::byte* const runs = out;
  Columns::all(splat(kLaneRowDivisor)).store(factors);
  const v128_t mask = held(wasm_u32x4_splat(field_mask(4, 8)));
  const float* scales = nullptr;
  for (size_t run = 0; run < job.layout.runs; ++run) {
    if (run % job.layout.runs_per_block == 0) {
      scales = reinterpret_cast<const float*>(panel);
      panel += kScaleBytes;
    }
    Columns::load(scales).store(reinterpret_cast<float*>(out));
    out += kScaleBytes;
    // A word of weights has two fields in each of two halves, and so makes four steps.
#pragma clang loop unroll(disable)
    for (size_t step = 0; step < kSteps; step += 4, panel += kWordRowBytes, out += 4 * kStepBytes) {
      const auto words = Columns::load(reinterpret_cast<const float*>(panel));
      std::byte* const to = opaque(out);
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t low = words.parts[2 * v], high = words.parts[2 * v + 1];
        const v128_t halves[] = {wasm_i16x8_shuffle(low, wasm_i32x4_shl(high, 16), 0, 9, 2, 11, 4, 13, 6, 15),
                                 wasm_i16x8_shuffle(wasm_u32x4_shr(low, 16), high, 0, 9, 2, 11, 4, 13, 6, 15)};
        for (size_t i = 0; i < 4; ++i)
          store_in_order(to + i * kStepBytes + 16 * v, wasm_v128_and(wasm_u32x4_shr(halves[i % 2], i / 2 * 4), mask));
      }
    }
  }
  return make_scales_whole(runs, out, factors) ? multiply_tile<true> : multiply_tile<false>;
}

}  // namespace onnxlens::kernels::block

#endif
