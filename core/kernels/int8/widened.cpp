#include "kernels/int8/widened.h"

#include <algorithm>

namespace onnxlens::kernels::int8 {
namespace {

/// Memory is read fastest as a few distant streams that take turns every few cache lines.
constexpr size_t kStreams = 4, kStepsInTurn = 8;

v128_t load_columns(const int8_t* weights) { return wasm_i16x8_load8x8(weights); }
v128_t load_columns(const int16_t* weights) { return wasm_v128_load(weights); }

/// Each vector of sums holds two columns, as two halves each. There is at least one step.
template <size_t kRows, size_t kVectors, class Weight>
void accumulate(const int16_t* first_row, size_t stride, const Weight* weights, size_t steps,
                v128_t (&sums)[kRows][kVectors]) {
  const int16_t* rows[kRows];
  for (size_t r = 0; r < kRows; ++r) rows[r] = first_row + r * stride;
  const Weight* end = weights + steps * kStepBytes;
#pragma clang loop unroll(disable)
  do {
    v128_t columns[kVectors];
    for (size_t v = 0; v < kVectors; ++v) columns[v] = load_columns(weights + 8 * v);
    for (size_t r = 0; r < kRows; ++r) {
      const v128_t step = wasm_v128_load64_splat(rows[r]);
      rows[r] += kStepDepth;
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = wasm_i32x4_add(sums[r][v], wasm_i32x4_dot_i16x8(step, columns[v]));
    }
    weights += kStepBytes;
  } while (weights != end);
}

template <size_t kVectors>
void store_sums(const v128_t (&sums)[kVectors], int32_t* results) {
  for (size_t v = 0; v < kVectors; v += 2) {
    wasm_v128_store(results + 2 * v, wasm_i32x4_add(wasm_i32x4_shuffle(sums[v], sums[v + 1], 0, 2, 4, 6),
                                                    wasm_i32x4_shuffle(sums[v], sums[v + 1], 1, 3, 5, 7)));
  }
}

template <class Weight>
[[gnu::noinline]] void multiply_panel(const int16_t* rows, size_t count, size_t stride, const Weight* weights,
                                      size_t steps, int32_t* results, size_t result_stride) {
  for (; count >= kTileRows; count -= kTileRows, rows += kTileRows * stride, results += kTileRows * result_stride) {
#pragma clang loop unroll(disable)
    for (size_t column = 0; column < kPanelColumns; column += 4) {
      v128_t sums[kTileRows][2] = {};
      if (steps > 0) accumulate(rows, stride, weights + column * kStepDepth, steps, sums);
      for (size_t r = 0; r < kTileRows; ++r) store_sums(sums[r], results + r * result_stride + column);
    }
  }
#pragma clang loop unroll(disable)
  for (; count > 0; --count, rows += stride, results += result_stride) {
    v128_t sums[1][4] = {};
    if (steps > 0) accumulate(rows, stride, weights, steps, sums);
    store_sums(sums[0], results);
  }
}

/// Multiplies one row by the panels `first`, `first + gap` and so on.
[[gnu::noinline]] void multiply_streams(const int16_t* row, const Strip& strip, size_t first, size_t gap,
                                        int32_t* results) {
  const size_t streams = ceil_div(strip.panels - first, gap), stream_bytes = gap * strip.stride, steps = strip.steps;
  v128_t kept[kStreams][4] = {};
  const int8_t* weights = strip[first].steps();
  for (size_t step = 0; step < steps; step += kStepsInTurn) {
#pragma clang loop unroll(disable)
    for (size_t stream = 0; stream < streams; ++stream) {
      v128_t sums[1][4];
      for (size_t v = 0; v < 4; ++v) sums[0][v] = kept[stream][v];
      accumulate(row + step * kStepDepth, 0, weights + stream * stream_bytes + step * kStepBytes,
                 std::min(kStepsInTurn, steps - step), sums);
      for (size_t v = 0; v < 4; ++v) kept[stream][v] = sums[0][v];
    }
  }
#pragma clang loop unroll(disable)
  for (size_t stream = 0; stream < streams; ++stream)
    store_sums(kept[stream], results + (first + stream * gap) * kPanelColumns);
}

}  // namespace

int32_t widen_row(const uint8_t* codes, size_t padded, const CodeOrigin& origin, int16_t* row) {
  const v128_t flip = wasm_u8x16_splat(origin.sign_flip());
  const v128_t zero = wasm_i16x8_splat(static_cast<int16_t>(origin.unsigned_zero_point()));
  v128_t sum = wasm_i32x4_splat(0);
  for (size_t k = 0; k < padded; k += kVectorBytes) {
    const v128_t bytes = wasm_v128_xor(wasm_v128_load(codes + k), flip);
    const v128_t low = wasm_i16x8_sub(wasm_u16x8_extend_low_u8x16(bytes), zero);
    const v128_t high = wasm_i16x8_sub(wasm_u16x8_extend_high_u8x16(bytes), zero);
    wasm_v128_store(row + k, low);
    wasm_v128_store(row + k + 8, high);
    sum = wasm_i32x4_add(sum, wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_add(low, high)));
  }
  return sum_words(sum);
}

void multiply_widened(const int16_t* rows, size_t count, size_t stride, const Strip& strip, TileSums& sums) {
  for (size_t panel = 0; panel < strip.panels; ++panel) {
    multiply_panel(rows, count, stride, strip[panel].steps(), strip.steps, sums.rows[0] + panel * kPanelColumns,
                   kStripColumns);
  }
}

void multiply_row(const int16_t* row, const Strip& strip, int32_t* sums) {
  const size_t gap = ceil_div(strip.panels, kStreams);
  for (size_t first = 0; first < gap; ++first) multiply_streams(row, strip, first, gap, sums);
}

void multiply_sixteen_bit(const int16_t* rows, size_t count, size_t depth, const int16_t* panel, int32_t* sums,
                          size_t sum_stride) {
  multiply_panel(rows, count, depth, panel, depth / kStepDepth, sums, sum_stride);
}

}  // namespace onnxlens::kernels::int8
