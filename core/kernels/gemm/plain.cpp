#include "kernels/gemm/plain.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

template <class T>
using Vector [[gnu::vector_size(16), gnu::aligned(alignof(T)), gnu::may_alias]] = T;

template <class T>
constexpr size_t kLanes = 16 / sizeof(T);

template <class T>
Vector<T> vector_at(const T* from) {
  Vector<T> vector;
  std::memcpy(&vector, from, sizeof(vector));
  return vector;
}

/// Four sums hide the time that one addition takes.
constexpr size_t kMostVectors = 4;

/// Two rows by `kVectors` vectors of columns. A lone last row is given twice.
template <class T, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const T* a0, const T* a1, const T* b, size_t depth, size_t columns, T* c0, T* c1) {
  Vector<T> sums[2][kVectors] = {};
#pragma clang loop unroll(disable)
  for (; depth > 0; --depth, ++a0, ++a1, b += columns) {
    for (size_t i = 0; i < kVectors; ++i) {
      const Vector<T> weights = vector_at(b + kLanes<T> * i);
      sums[0][i] += weights * *a0;
      sums[1][i] += weights * *a1;
    }
  }
  for (size_t i = 0; i < kVectors; ++i) {
    std::memcpy(c0 + kLanes<T> * i, &sums[0][i], sizeof(Vector<T>));
    std::memcpy(c1 + kLanes<T> * i, &sums[1][i], sizeof(Vector<T>));
  }
}

/// A lone row uses each weight once, so it reads them in the order that they lie in.
template <class T>
[[gnu::noinline]] void multiply_row(const T* a, const T* __restrict b, size_t depth, size_t columns, T* __restrict c) {
  std::fill_n(c, columns, T{0});
#pragma clang loop unroll(disable)
  for (; depth > 0; --depth, b += columns) add_multiple(c, *a++, b, columns);
}

template <class T>
[[gnu::noinline]] T dot(const T* a, const T* b, size_t b_step, size_t depth) {
  constexpr size_t kStep = kLanes<T> * kMostVectors;
  T sum = 0;
  if (b_step == 1 && depth >= kStep) {
    Vector<T> sums[kMostVectors] = {};
#pragma clang loop unroll(disable)
    for (; depth >= kStep; depth -= kStep, a += kStep, b += kStep) {
      for (size_t i = 0; i < kMostVectors; ++i) sums[i] += vector_at(a + kLanes<T> * i) * vector_at(b + kLanes<T> * i);
    }
    const Vector<T> all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (size_t lane = 0; lane < kLanes<T>; ++lane) sum += all[lane];
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t k = 0; k < depth; ++k) sum += a[k] * b[k * b_step];
  return sum;
}

}  // namespace

template <class T>
void multiply_plainly(const PlainGemm<T>& product) {
  const auto [rows, columns, depth, a, b, c, transposes_b] = product;
  if (depth == 0) {
    std::fill_n(c, rows * columns, T{0});
    return;
  }
  if (transposes_b || columns < kLanes<T>) {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < columns; ++column) {
        c[row * columns + column] =
            dot(a + row * depth, b + column * (transposes_b ? depth : 1), transposes_b ? 1 : columns, depth);
      }
    }
    return;
  }
  const bool is_wide = columns >= kLanes<T> * kMostVectors;
  if (is_wide && rows == 1) return multiply_row(a, b, depth, columns, c);
  const auto multiply = is_wide ? multiply_tile<T, kMostVectors> : multiply_tile<T, 1>;
  const size_t width = kLanes<T> * (is_wide ? kMostVectors : 1);
  // The last tile of columns overlaps the one before.
  for (size_t column = 0; column < columns; column += width) {
    const size_t first = std::min(column, columns - width);
    for (size_t row = 0; row < rows; row += 2) {
      const size_t next = std::min(row + 1, rows - 1);
      multiply(a + row * depth, a + next * depth, b + first, depth, columns, c + row * columns + first,
               c + next * columns + first);
    }
  }
}

template <class T>
void add_multiple(T* __restrict row, T factor, const T* __restrict other, size_t count) {
  constexpr size_t kStep = kLanes<T> * kMostVectors;
#pragma clang loop unroll(disable)
  for (; count >= kStep; count -= kStep, row += kStep, other += kStep) {
    auto* const vectors = reinterpret_cast<Vector<T>*>(row);
    for (size_t i = 0; i < kMostVectors; ++i) vectors[i] += vector_at(other + kLanes<T> * i) * factor;
  }
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) row[i] += factor * other[i];
}

template void add_multiple(double*, double, const double*, size_t);
template void multiply_plainly(const PlainGemm<double>&);
template void multiply_plainly(const PlainGemm<uint32_t>&);
template void multiply_plainly(const PlainGemm<uint64_t>&);

void multiply_tiny(const PlainGemm<float>& first, size_t count) {
  auto [rows, columns, depth, a, b, c, transposes_b] = first;
  // Until near the end, a whole vector may be read and written: what lies past a row belongs to later ones.
  size_t rows_left = count * rows;
  for (; count > 0; --count, b += depth * columns) {
    v128_t weights[kTinySide] = {};
    for (size_t k = 0; k < kTinySide; ++k) {
      if (k < depth) weights[k] = load_partial(b + k * columns, count > kTinySide ? 4 : columns);
    }
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < rows; ++row, --rows_left, a += depth, c += columns) {
      v128_t sum = splat(0);
      for (size_t k = 0; k < kTinySide; ++k) {
        if (k < depth) sum = multiply_add(wasm_v128_load32_splat(a + k), weights[k], sum);
      }
      store_partial(c, sum, rows_left > kTinySide ? 4 : columns);
    }
  }
}

}  // namespace onnxlens::kernels::gemm
