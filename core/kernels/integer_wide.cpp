#include "kernels/integer_wide.h"

namespace onnxlens::kernels {
namespace {

/// Each vector of sums holds two columns, as two halves each.
template <size_t kRows, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const int16_t* first_row, size_t stride, const int8_t* weights, size_t steps,
                                     int32_t* results) {
  const int16_t* rows[kRows];
  v128_t sums[kRows][kVectors];
  for (size_t r = 0; r < kRows; ++r) {
    rows[r] = first_row + r * stride;
    for (v128_t& sum : sums[r]) sum = wasm_i32x4_splat(0);
  }
#pragma clang loop unroll(disable)
  for (const int8_t* end = weights + steps * kStepBytes; weights != end; weights += kStepBytes) {
    pin(weights);
    v128_t columns[kVectors];
    for (size_t v = 0; v < kVectors; ++v) columns[v] = wasm_i16x8_load8x8(weights + 8 * v);
    for (size_t r = 0; r < kRows; ++r) {
      const v128_t step = wasm_v128_load64_splat(rows[r]);
      rows[r] += kStepDepth;
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = wasm_i32x4_add(sums[r][v], wasm_i32x4_dot_i16x8(step, columns[v]));
    }
  }
  for (size_t r = 0; r < kRows; ++r) {
    for (size_t v = 0; v < kVectors; v += 2) {
      const v128_t left = sums[r][v], right = sums[r][v + 1];
      wasm_v128_store(results + r * kStripColumns + 2 * v, wasm_i32x4_add(wasm_i32x4_shuffle(left, right, 0, 2, 4, 6),
                                                                          wasm_i32x4_shuffle(left, right, 1, 3, 5, 7)));
    }
  }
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

void multiply_wide(const int16_t* rows, size_t count, size_t stride, const Strip& strip, TileSums& sums) {
  for (size_t panel = 0; panel < strip.panels; ++panel) {
    const int8_t* weights = strip[panel].steps();
    const size_t column = panel * kPanelColumns;
    if (count == kTileRows) {
      multiply_tile<kTileRows, 2>(rows, stride, weights, strip.steps, sums.rows[0] + column);
      multiply_tile<kTileRows, 2>(rows, stride, weights + kVectorBytes, strip.steps, sums.rows[0] + column + 4);
    } else {
      for (size_t r = 0; r < count; ++r)
        multiply_tile<1, 4>(rows + r * stride, stride, weights, strip.steps, sums.rows[r] + column);
    }
  }
}

}  // namespace onnxlens::kernels
