#pragma once

#include <cstddef>

// Products that panels of floats do not suit: those of float64 and of integers, and stacks of tiny matrices.
namespace onnxlens::kernels::gemm {

/// C[rows, columns] = A[rows, depth] * B[depth, columns], all dense.
template <class T>
struct PlainGemm {
  size_t rows;
  size_t columns;
  size_t depth;
  const T* a;
  const T* b;
  T* c;
  /// B is stored as [columns, depth].
  bool transposes_b;
};

/// For double, uint32_t and uint64_t. Unsigned products wrap to the same bits as signed ones. Serial.
template <class T>
void multiply_plainly(const PlainGemm<T>& product);

/// row += factor * other, for the same types. The two do not overlap.
template <class T>
void add_multiple(T* row, T factor, const T* other, size_t count);

inline constexpr size_t kTinySide = 4;

/// `count` products that lie one after the other. No side of B is 0 or longer than `kTinySide`, and it is not
/// transposed. Serial.
void multiply_tiny(const PlainGemm<float>& first, size_t count);

}  // namespace onnxlens::kernels::gemm
