#include <algorithm>

#include "base/parallel.h"
#include "kernels/int8/panels.h"

namespace onnxlens::kernels::int8 {
namespace {

constexpr size_t kSpanDepth = kShortestSpan * kStepDepth;
/// Panels that are filled together, so that a row-major source is read by whole cache lines.
constexpr size_t kPanelsAtOnce = 16;
/// What the seven-bit product saves on fewer rows is less than a summary costs.
constexpr size_t kFewestRowsToSummarise = 8;

struct Source {
  const uint8_t* codes;
  uint8_t flip;
  size_t depth, columns, depth_stride, column_stride;
};

/// Fills the four steps from depth `k` of the panel that starts at `column`.
void pack_span(const Source& source, size_t k, size_t column, uint8_t* span) {
  const uint8_t* from = source.codes + k * source.depth_stride + column * source.column_stride;
  const size_t depths = std::min(kSpanDepth, source.depth - k),
               columns = std::min(kPanelColumns, source.columns - column);
  const bool is_whole = depths == kSpanDepth && columns == kPanelColumns;
  const v128_t flip = wasm_u8x16_splat(source.flip);
  if (is_whole && source.column_stride == 1) {
    for (size_t step = 0; step < kShortestSpan; ++step, span += kStepBytes) {
      v128_t pairs[2];
      for (v128_t& pair : pairs) {
        pair = wasm_i8x16_shuffle(wasm_v128_load64_zero(from), wasm_v128_load64_zero(from + source.depth_stride), 0, 16,
                                  1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        pair = wasm_v128_xor(pair, flip);
        from += 2 * source.depth_stride;
      }
      wasm_v128_store(span, wasm_i16x8_shuffle(pairs[0], pairs[1], 0, 8, 1, 9, 2, 10, 3, 11));
      wasm_v128_store(span + kVectorBytes, wasm_i16x8_shuffle(pairs[0], pairs[1], 4, 12, 5, 13, 6, 14, 7, 15));
    }
  } else if (is_whole && source.depth_stride == 1) {
    for (size_t half = 0; half < 2; ++half) {
      v128_t words[4];
      for (size_t i = 0; i < 4; ++i)
        words[i] = wasm_v128_xor(wasm_v128_load(from + (4 * half + i) * source.column_stride), flip);
      transpose_words(words);
      for (size_t step = 0; step < 4; ++step)
        wasm_v128_store(span + step * kStepBytes + half * kVectorBytes, words[step]);
    }
  } else {
    std::memset(span, 0, kShortestSpan * kStepBytes);
#pragma clang loop unroll(disable)
    for (size_t d = 0; d < depths; ++d) {
#pragma clang loop unroll(disable)
      for (size_t c = 0; c < columns; ++c) {
        span[d / kStepDepth * kStepBytes + c * kStepDepth + d % kStepDepth] =
            from[d * source.depth_stride + c * source.column_stride] ^ source.flip;
      }
    }
  }
}

/// By Cauchy-Schwarz a sum's square is at most the product of its operands' energies. One that saturated is unknown.
Energies row_limits(Energies weights) {
  constexpr uint32_t kLargestProduct = (1U << (2 * (15 - kEnergyShift))) - 1;
  for (uint16_t& energy : weights.at_level) {
    energy =
        energy == UINT16_MAX ? 0 : std::min<uint32_t>(kLargestProduct / std::max<uint32_t>(energy, 1), UINT16_MAX - 1);
  }
  return weights;
}

void summarise(Panel& panel, size_t depth) {
  EnergyMeter meter;
  uint32_t magnitudes[kPanelColumns];
#pragma clang loop unroll(disable)
  for (size_t half = 0; half < 2; ++half) {
    const int8_t* step = panel.steps() + half * kVectorBytes;
    v128_t sums = wasm_i32x4_splat(0), magnitude = sums;
    for (size_t k = 0; k < depth; k += kSpanDepth) {
      v128_t energy = wasm_i16x8_splat(0), span_sums = energy, span_magnitude = energy;
      for (size_t i = 0; i < kShortestSpan; ++i, step += kStepBytes) {
        const v128_t weights = wasm_v128_load(step);
        const v128_t even = wasm_i16x8_shr(wasm_i16x8_shl(weights, 8), 8), odd = wasm_i16x8_shr(weights, 8);
        const v128_t squares = wasm_i16x8_add(wasm_i16x8_mul(even, even), wasm_i16x8_mul(odd, odd));
        energy = wasm_i16x8_add(energy, EnergyMeter::in_units(squares));
        span_sums = wasm_i16x8_add(span_sums, wasm_i16x8_add(even, odd));
        span_magnitude = wasm_i16x8_add(span_magnitude, wasm_u16x8_extadd_pairwise_u8x16(wasm_i8x16_abs(weights)));
      }
      meter.add_span(energy);
      magnitude = wasm_i32x4_add(magnitude, wasm_i32x4_extadd_pairwise_i16x8(span_magnitude));
      sums = wasm_i32x4_add(sums, wasm_i32x4_extadd_pairwise_i16x8(span_sums));
    }
    wasm_v128_store(panel.column_sums + 4 * half, sums);
    wasm_v128_store(magnitudes + 4 * half, magnitude);
    meter.restart();
  }
  panel.largest_magnitude = std::ranges::max(magnitudes);
  panel.row_limits = row_limits(meter.energies());
}

}  // namespace

int64_t packed_bytes(size_t depth, size_t columns) {
  const int64_t panel = int64_t{sizeof(Panel)} + round_up<int64_t>(depth, kSpanDepth) * int64_t{kPanelColumns};
  return checked_mul(panel, ceil_div(columns, kPanelColumns));
}

IntegerWeights pack_weights(const uint8_t* codes, bool is_signed, size_t depth, size_t columns, size_t depth_stride,
                            size_t column_stride, std::byte* packed, size_t rows) {
  const Source source{codes, static_cast<uint8_t>(is_signed ? 0 : 0x80), depth, columns, depth_stride, column_stride};
  const size_t stride = panel_bytes(depth), panels = ceil_div(columns, kPanelColumns);
  const size_t at_once = column_stride == 1 ? kPanelsAtOnce : 1;
  const bool summarises = rows >= kFewestRowsToSummarise;
  parallel_for(ceil_div(panels, at_once), [&](size_t group, size_t) {
    const size_t first = group * at_once, last = std::min(panels, first + at_once);
    for (size_t k = 0; k < depth; k += kSpanDepth) {
      for (size_t panel = first; panel < last; ++panel) {
        auto* steps = reinterpret_cast<uint8_t*>(packed + panel * stride + sizeof(Panel));
        pack_span(source, k, panel * kPanelColumns, steps + k * kPanelColumns);
      }
    }
    for (size_t panel = first; summarises && panel < last; ++panel)
      summarise(*reinterpret_cast<Panel*>(packed + panel * stride), depth);
  });
  return {packed, depth, columns, is_signed, summarises};
}

}  // namespace onnxlens::kernels::int8
