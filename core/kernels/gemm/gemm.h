#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/partition.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::gemm {

/// A packed matrix is a run of panels, each `depth` rows of this many columns; the last is padded with zeros. So the
/// columns from a multiple of the width on are themselves a packed matrix.
inline constexpr size_t kPanelWidth = 8;

/// In floats. Fails with `limit` if that is too many.
size_t packed_size(size_t depth, size_t columns);

/// Packs the matrix whose element (k, n) is b[k * depth_stride + n * column_stride]. Serial.
void pack_matrix(const float* b, size_t depth_stride, size_t column_stride, size_t depth, size_t columns,
                 float* packed);

/// C[rows, columns] = epilogue(A[rows, depth] * B[depth, columns]). Strides count floats. C must not overlap A.
struct Gemm {
  const float* row_of_a(size_t row) const { return a + (windows.rows != nullptr ? windows.rows[row] : row * a_stride); }
  /// The product that gives a block of C, whose first column starts a panel.
  Gemm part(const Block& block) const;

  size_t rows = 0;
  size_t columns = 0;
  size_t depth = 0;
  const float* a = nullptr;
  size_t a_stride = 0;
  const float* packed_b = nullptr;
  float* c = nullptr;
  size_t c_stride = 0;
  Epilogue epilogue;
  /// Lets a convolution read the rows of A in place.
  window::Table windows;
};

/// Takes a sample of A, and skips its zeros if that is faster.
void multiply(const Gemm& product);
/// For a caller that has made that choice itself, as a convolution does from its image.
void multiply_densely(const Gemm& product);

/// On the calling thread and with no memory of its own, so it may run inside a parallel-for.
void multiply_serially(const Gemm& product);

}  // namespace onnxlens::kernels::gemm
