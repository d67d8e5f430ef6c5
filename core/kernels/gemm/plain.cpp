#include "kernels/gemm/plain.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

template <class T>
using Pair [[gnu::vector_size(16), gnu::aligned(alignof(T)), gnu::may_alias]] = T;

template <class T>
Pair<T> pair_at(const T* from) {
  Pair<T> pair;
  std::memcpy(&pair, from, sizeof(pair));
  return pair;
}

constexpr size_t kPairs = 4;

/// Two rows by `kPairs` pairs of columns. A lone last row is given twice.
template <class T>
[[gnu::noinline]] void multiply_tile(const T* a0, const T* a1, const T* b, size_t depth, size_t columns, T* c0, T* c1) {
  Pair<T> sums[2][kPairs] = {};
#pragma clang loop unroll(disable)
  for (; depth > 0; --depth, ++a0, ++a1, b += columns) {
    for (size_t i = 0; i < kPairs; ++i) {
      const Pair<T> weights = pair_at(b + 2 * i);
      sums[0][i] += weights * *a0;
      sums[1][i] += weights * *a1;
    }
  }
  for (size_t i = 0; i < kPairs; ++i) {
    std::memcpy(c0 + 2 * i, &sums[0][i], sizeof(Pair<T>));
    std::memcpy(c1 + 2 * i, &sums[1][i], sizeof(Pair<T>));
  }
}

template <class T>
[[gnu::noinline]] T dot(const T* a, const T* b, size_t b_step, size_t depth) {
  Pair<T> sums[kPairs] = {};
#pragma clang loop unroll(disable)
  for (; b_step == 1 && depth >= 2 * kPairs; depth -= 2 * kPairs, a += 2 * kPairs, b += 2 * kPairs) {
    for (size_t i = 0; i < kPairs; ++i) sums[i] += pair_at(a + 2 * i) * pair_at(b + 2 * i);
  }
  const Pair<T> all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  T sum = all[0] + all[1];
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
  if (transposes_b || columns < 2 * kPairs) {
    for (size_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < columns; ++column) {
        c[row * columns + column] =
            dot(a + row * depth, b + column * (transposes_b ? depth : 1), transposes_b ? 1 : columns, depth);
      }
    }
    return;
  }
  // The last tile of columns overlaps the one before.
  for (size_t column = 0; column < columns; column += 2 * kPairs) {
    const size_t first = std::min(column, columns - 2 * kPairs);
    for (size_t row = 0; row < rows; row += 2) {
      const size_t next = std::min(row + 1, rows - 1);
      multiply_tile(a + row * depth, a + next * depth, b + first, depth, columns, c + row * columns + first,
                    c + next * columns + first);
    }
  }
}

template void multiply_plainly(const PlainGemm<double>&);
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
