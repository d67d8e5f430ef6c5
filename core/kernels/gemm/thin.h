#pragma once

#include "kernels/gemm/gemm.h"

// Products for which a panel of eight columns is mostly waste, or packing costs more than multiplying.
namespace onnxlens::kernels::gemm {

inline constexpr size_t kThin = 2;

/// For at most `kThin` rows and no windows. B is as for `pack_matrix`, with one stride of 1. Serial.
void multiply_unpacked(const Gemm& product, const float* b, size_t depth_stride, size_t column_stride);

/// For at most `kThin` columns, with no gaps between the rows of C. `multiply` calls it where it pays.
void multiply_few_columns(const Gemm& product);

}  // namespace onnxlens::kernels::gemm
