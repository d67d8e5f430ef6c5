#include "kernels/gemm/row_products.h"

#include <algorithm>

#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

/// The sum of each argument's lanes.
v128_t lane_sums(v128_t a, v128_t b, v128_t c, v128_t d) {
  const v128_t ab = wasm_f32x4_add(wasm_i32x4_shuffle(a, b, 0, 4, 1, 5), wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
  const v128_t cd = wasm_f32x4_add(wasm_i32x4_shuffle(c, d, 0, 4, 1, 5), wasm_i32x4_shuffle(c, d, 2, 6, 3, 7));
  return wasm_f32x4_add(wasm_i64x2_shuffle(ab, cd, 0, 2), wasm_i64x2_shuffle(ab, cd, 1, 3));
}

template <size_t kVectors>
void mix_columns(const float* weights, const float* matrix, size_t stride, size_t rows, float* out) {
  v128_t sums[kVectors] = {};
#pragma clang loop unroll(disable)
  for (const float* end = weights + rows; weights != end; ++weights, matrix += stride) {
    const v128_t weight = wasm_v128_load32_splat(weights);
    for (size_t i = 0; i < kVectors; ++i) sums[i] = multiply_add(weight, wasm_v128_load(matrix + 4 * i), sums[i]);
  }
  for (size_t i = 0; i < kVectors; ++i) wasm_v128_store(out + 4 * i, sums[i]);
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
  const size_t whole = columns - columns % 4;
  for (size_t first = 0; first < rows; first += 4) {
    const float* row[4];
    for (size_t i = 0; i < 4; ++i) row[i] = matrix + std::min(first + i, rows - 1) * stride;
    v128_t sums[4] = {};
#pragma clang loop unroll(disable)
    for (size_t column = 0; column < whole; column += 4) {
      const v128_t x = wasm_v128_load(vector + column);
      for (size_t i = 0; i < 4; ++i) sums[i] = multiply_add(x, wasm_v128_load(row[i] + column), sums[i]);
    }
    v128_t total = lane_sums(sums[0], sums[1], sums[2], sums[3]);
#pragma clang loop unroll(disable)
    for (size_t column = whole; column < columns; ++column) {
      const v128_t rest = wasm_f32x4_make(row[0][column], row[1][column], row[2][column], row[3][column]);
      total = multiply_add(splat(vector[column]), rest, total);
    }
    store_partial(out + first, wasm_f32x4_mul(total, splat(scale)), rows - first);
  }
}

void dot_rows(const double* vector, const double* matrix, size_t stride, size_t rows, size_t columns, double scale,
              double* out) {
  for (size_t row = 0; row < rows; ++row) out[row] = scale * strided_dot(vector, matrix + row * stride, 1, columns);
}

[[gnu::noinline]] void mix_rows(const float* weights, const float* matrix, size_t stride, size_t rows, size_t columns,
                                float* out) {
  size_t column = 0;
  for (; column + 32 <= columns; column += 32) mix_columns<8>(weights, matrix + column, stride, rows, out + column);
  for (; column + 4 <= columns; column += 4) mix_columns<1>(weights, matrix + column, stride, rows, out + column);
  for (; column < columns; ++column) out[column] = strided_dot(weights, matrix + column, stride, rows);
}

void mix_rows(const double* weights, const double* matrix, size_t stride, size_t rows, size_t columns, double* out) {
  for (size_t column = 0; column < columns; ++column) out[column] = strided_dot(weights, matrix + column, stride, rows);
}

}  // namespace onnxlens::kernels::gemm
