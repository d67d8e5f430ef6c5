#pragma once

#include <cstddef>

// Products of one vector and a matrix that is read where it lies, for when packing would cost more than it saves.
// All are serial.
namespace onnxlens::kernels::gemm {

/// out[row] = scale * dot(vector, matrix[row]).
void dot_rows(const float* vector, const float* matrix, size_t stride, size_t rows, size_t columns, float scale,
              float* out);
void dot_rows(const double* vector, const double* matrix, size_t stride, size_t rows, size_t columns, double scale,
              double* out);

/// out = the sum of weights[row] * matrix[row].
void mix_rows(const float* weights, const float* matrix, size_t stride, size_t rows, size_t columns, float* out);
void mix_rows(const double* weights, const double* matrix, size_t stride, size_t rows, size_t columns, double* out);

/// The same two for several vectors at once, which share each load of the matrix and give the same bits.
inline constexpr size_t kSharingVectors = 3;
void dot_rows(const float* const (&vectors)[kSharingVectors], const float* matrix, size_t stride, size_t rows,
              size_t columns, float scale, float* const (&out)[kSharingVectors]);
void mix_rows(const float* const (&weights)[kSharingVectors], const float* matrix, size_t stride, size_t rows,
              size_t columns, float* const (&out)[kSharingVectors]);

}  // namespace onnxlens::kernels::gemm
