#include "kernels/gemm/thin.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

/// Sums that wait for the epilogue together.
constexpr size_t kBatch = 1024;

/// Writes the products of `vector` with four rows of A from `first` on, `stride` apart. Missing rows repeat the last.
[[gnu::noinline]] void dot_rows(const Gemm& product, size_t first, const float* vector, float* out, size_t stride) {
  const window::Table& windows = product.windows;
  const size_t length = product.depth / windows.tap_count;
  const float* rows[4];
  for (size_t i = 0; i < 4; ++i) rows[i] = product.row_of_a(std::min(first + i, product.rows - 1));
  v128_t sums[4] = {};
  for (size_t tap = 0; tap < windows.tap_count; ++tap) {
    size_t at = windows.taps != nullptr ? windows.taps[tap] : 0;
    const auto step = [&](size_t lanes) {
      const v128_t x = load_partial(vector, lanes);
      for (size_t i = 0; i < 4; ++i) sums[i] = multiply_add(load_partial(rows[i] + at, lanes), x, sums[i]);
      at += lanes;
      vector += lanes;
    };
#pragma clang loop unroll(disable)
    for (size_t left = length / 4; left > 0; --left) step(4);
#pragma clang loop unroll(disable)
    for (size_t left = length % 4; left > 0; --left) step(1);
  }
  for (size_t i = 0; i < 4; ++i) out[i * stride] = lane_sum(sums[i]);
}

/// sums += the rows of `b`, each times one of `factors`.
template <size_t kRows>
[[gnu::noinline]] void add_rows(const float* factors, const float* b, size_t stride, size_t count, float* sums) {
  v128_t x[kRows];
  for (size_t i = 0; i < kRows; ++i) x[i] = splat(factors[i]);
  const auto step = [&](size_t lanes) {
    v128_t sum = load_partial(sums, lanes);
    for (size_t i = 0; i < kRows; ++i) sum = multiply_add(x[i], load_partial(b + i * stride, lanes), sum);
    store_partial(sums, sum, lanes);
    sums += lanes;
    b += lanes;
  };
#pragma clang loop unroll(disable)
  for (size_t left = count / 4; left > 0; --left) step(4);
#pragma clang loop unroll(disable)
  for (size_t left = count % 4; left > 0; --left) step(1);
}

}  // namespace

void multiply_unpacked(const Gemm& product, const float* b, size_t depth_stride, size_t column_stride) {
  const SplitActivation activation(product.epilogue.activation);
  const Gemm swapped{.rows = product.columns, .depth = product.depth, .a = b, .a_stride = column_stride};
  for (size_t column = 0; column < product.columns; column += kBatch) {
    const size_t count = std::min(kBatch, product.columns - column);
    for (size_t row = 0; row < product.rows; ++row) {
      const float* const a = product.row_of_a(row);
      float sums[kBatch];
      if (depth_stride == 1) {
        for (size_t i = 0; i < count; i += 4) dot_rows(swapped, column + i, a, sums + i, 1);
      } else {
        std::fill_n(sums, count, 0.0F);
        size_t k = 0;
        for (; k + 4 <= product.depth; k += 4)
          add_rows<4>(a + k, b + k * depth_stride + column, depth_stride, count, sums);
        for (; k < product.depth; ++k) add_rows<1>(a + k, b + k * depth_stride + column, depth_stride, count, sums);
      }
      const size_t start = row * product.c_stride + column;
      activation.store(sums, product.epilogue.from(column, start), product.c + start, count);
      activation.finish(product.c + start, count);
    }
  }
}

void multiply_few_columns(const Gemm& product) {
  constexpr size_t kRows = 32;
  const size_t columns = product.columns;
  const size_t depth = product.depth;
  Scratch scratch;
  auto* const vectors = scratch.take<float>(columns * depth);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < columns * depth; ++i) vectors[i] = product.packed_b[i % depth * kPanelWidth + i / depth];
  const SplitActivation activation(product.epilogue.activation);
  Epilogue epilogue = product.epilogue;
  epilogue.bias = repeat_rows(epilogue.bias, 1, columns, kRows, scratch);
  parallel_ranges(ceil_div(product.rows, kRows), 1024 / depth, [&](size_t begin, size_t end, size_t) {
    for (size_t first = begin * kRows; first < end * kRows; first += kRows) {
      const size_t rows = std::min(kRows, product.rows - first);
      float sums[kRows * kThin];
      for (size_t row = 0; row < rows; row += 4) {
        for (size_t n = 0; n < columns; ++n)
          dot_rows(product, first + row, vectors + n * depth, sums + row * columns + n, columns);
      }
      activation.store(sums, epilogue.from(0, first * columns), product.c + first * columns, rows * columns);
      activation.finish(product.c + first * columns, rows * columns);
    }
  });
}

}  // namespace onnxlens::kernels::gemm
