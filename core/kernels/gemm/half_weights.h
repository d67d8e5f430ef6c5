#pragma once

#include <optional>

#include "kernels/gemm/gemm.h"

// Weights that 16 bits hold exactly are kept in 16 bits, whatever type the file gave them. That halves their memory,
// and the time of a product with one row, which waits for memory. Results are those of the float32 product.
namespace onnxlens::kernels::gemm {

enum class HalfFormat : uint8_t { Bfloat16, Float16 };

/// The format that holds every value, if there is one.
std::optional<HalfFormat> half_format(const float* values, size_t count);

/// As `pack_matrix`, into `packed_size` 16-bit numbers.
void pack_half_matrix(HalfFormat format, const float* b, size_t depth_stride, size_t column_stride, size_t depth,
                      size_t columns, uint16_t* packed);

/// As `multiply`, with `packed` in place of `packed_b` and no windows.
void multiply_by_halves(const Gemm& product, HalfFormat format, const uint16_t* packed);

}  // namespace onnxlens::kernels::gemm
