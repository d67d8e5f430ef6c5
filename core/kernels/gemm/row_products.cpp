#include "kernels/gemm/row_products.h"

#include <algorithm>

#include "kernels/gemm/read_ahead.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::gemm {
namespace {

/// The sum of each argument's lanes.
v128_t lane_sums(v128_t a, v128_t b, v128_t c, v128_t d) {
  const v128_t ab = wasm_f32x4_add(wasm_i32x4_shuffle(a, b, 0, 4, 1, 5), wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
  const v128_t cd = wasm_f32x4_add(wasm_i32x4_shuffle(c, d, 0, 4, 1, 5), wasm_i32x4_shuffle(c, d, 2, 6, 3, 7));
  return wasm_f32x4_add(wasm_i64x2_shuffle(ab, cd, 0, 2), wasm_i64x2_shuffle(ab, cd, 1, 3));
}

/// `kVectors` vectors of each of `kCount` results, from `column` on. Rows after the first add to them.
template <size_t kCount, size_t kVectors>
[[gnu::noinline]] void mix_columns(const float* const* weights, const float* matrix, size_t stride, size_t first,
                                   size_t end, size_t column, float* const* out) {
  using F = Floats<kVectors>;
  const float* factors[kCount];
  F sums[kCount] = {};
  for (size_t i = 0; i < kCount; ++i) factors[i] = weights[i] + first;
  if (first > 0) {
    for (size_t i = 0; i < kCount; ++i) sums[i] = F::load(out[i] + column);
  }
  matrix += first * stride + column;
#pragma clang loop unroll(disable)
  for (size_t row = first; row < end; ++row, matrix += stride) {
    const F values = F::load(matrix);
    for (size_t i = 0; i < kCount; ++i) sums[i] = sums[i].plus(F::all(wasm_v128_load32_splat(factors[i]++)), values);
  }
  for (size_t i = 0; i < kCount; ++i) sums[i].store(out[i] + column);
}

template <size_t kCount>
[[gnu::always_inline]] inline void dot_rows_with(const float* const* vectors, const float* matrix, size_t stride,
                                                 size_t rows, size_t columns, float scale, float* const* out) {
  // Several vectors take two rows at a time, so that their sums and operands fit the registers.
  constexpr size_t kRows = kCount == 1 ? 4 : 2;
  const size_t whole = columns - columns % 4;
  for (size_t first = 0; first < rows; first += 4) {
    const float* row[4];
    for (size_t i = 0; i < 4; ++i) row[i] = matrix + std::min(first + i, rows - 1) * stride;
    v128_t sums[kCount][4] = {};
#pragma clang loop unroll(full)
    for (size_t part = 0; part < 4; part += kRows) {
#pragma clang loop unroll(disable)
      for (size_t column = 0; column < whole; column += 4) {
        for (size_t n = 0; n < kCount; ++n) {
          const v128_t x = wasm_v128_load(vectors[n] + column);
          for (size_t i = part; i < part + kRows; ++i)
            sums[n][i] = multiply_add(x, wasm_v128_load(row[i] + column), sums[n][i]);
        }
      }
    }
    v128_t totals[kCount];
    for (size_t n = 0; n < kCount; ++n) totals[n] = lane_sums(sums[n][0], sums[n][1], sums[n][2], sums[n][3]);
#pragma clang loop unroll(disable)
    for (size_t column = whole; column < columns; ++column) {
      const v128_t rest = wasm_f32x4_make(row[0][column], row[1][column], row[2][column], row[3][column]);
      for (size_t n = 0; n < kCount; ++n) totals[n] = multiply_add(splat(vectors[n][column]), rest, totals[n]);
    }
    for (size_t n = 0; n < kCount; ++n)
      store_partial(out[n] + first, wasm_f32x4_mul(totals[n], splat(scale)), rows - first);
  }
}

/// WebAssembly has no prefetch, so this reads one number of each cache line.
void fetch_rows(const volatile float* matrix, size_t stride, size_t rows, size_t columns) {
  for (; rows > 0; --rows, matrix += stride) {
#pragma clang loop unroll(disable)
    for (size_t column = 0; column < columns; column += kLineFloats) static_cast<void>(matrix[column]);
  }
}

template <class T>
T strided_dot(const T* a, const T* b, size_t b_stride, size_t count) {
  T sum = 0;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; ++i) sum += a[i] * b[i * b_stride];
  return sum;
}

}  // namespace

[[gnu::noinline]] void dot_rows(const float* vector, const float* matrix, size_t stride, size_t rows, size_t columns,
                                float scale, float* out) {
  dot_rows_with<1>(&vector, matrix, stride, rows, columns, scale, &out);
}

[[gnu::noinline]] void dot_rows(const float* const (&vectors)[kSharingVectors], const float* matrix, size_t stride,
                                size_t rows, size_t columns, float scale, float* const (&out)[kSharingVectors]) {
  dot_rows_with<kSharingVectors>(vectors, matrix, stride, rows, columns, scale, out);
}

void dot_rows(const double* vector, const double* matrix, size_t stride, size_t rows, size_t columns, double scale,
              double* out) {
  for (size_t row = 0; row < rows; ++row) out[row] = scale * strided_dot(vector, matrix + row * stride, 1, columns);
}

[[gnu::noinline]] void mix_rows(const float* weights, const float* matrix, size_t stride, size_t rows, size_t columns,
                                float* out) {
  size_t column = 0;
  for (; column + 32 <= columns; column += 32) mix_columns<1, 8>(&weights, matrix, stride, 0, rows, column, &out);
  for (; column + 4 <= columns; column += 4) mix_columns<1, 1>(&weights, matrix, stride, 0, rows, column, &out);
  for (; column < columns; ++column) out[column] = strided_dot(weights, matrix + column, stride, rows);
}

void mix_rows(const float* const (&weights)[kSharingVectors], const float* matrix, size_t stride, size_t rows,
              size_t columns, float* const (&out)[kSharingVectors]) {
  // A pass reads a short piece of each row, which memory serves slowly. So a few rows are first fetched in order.
  constexpr size_t kBlockRows = 16;
  const size_t column = rows == 0 ? 0 : columns - columns % 8;
  for (size_t first = 0; first < rows; first += kBlockRows) {
    fetch_rows(matrix + first * stride, stride, std::min(kBlockRows, rows - first), columns);
    for (size_t at = 0; at < column; at += 8)
      mix_columns<kSharingVectors, 2>(weights, matrix, stride, first, std::min(first + kBlockRows, rows), at, out);
  }
  for (size_t i = 0; i < kSharingVectors; ++i)
    mix_rows(weights[i], matrix + column, stride, rows, columns - column, out[i] + column);
}

void mix_rows(const double* weights, const double* matrix, size_t stride, size_t rows, size_t columns, double* out) {
  for (size_t column = 0; column < columns; ++column) out[column] = strided_dot(weights, matrix + column, stride, rows);
}

}  // namespace onnxlens::kernels::gemm
