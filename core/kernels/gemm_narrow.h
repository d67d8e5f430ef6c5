#pragma once

#include <optional>

#include "kernels/gemm.h"

// Weights that 16 bits hold exactly are kept in 16 bits, whatever type the file gave them. That halves their memory,
// and the time of a product with one row, which waits for memory. Results are those of the float32 product.
namespace onnxlens::kernels {

enum class NarrowFormat : uint8_t { Bfloat16, Float16 };

/// The format that holds every value, if there is one.
std::optional<NarrowFormat> narrow_format(const float* values, size_t count);

/// As `pack_matrix`, into `packed_size` 16-bit numbers.
void pack_narrow_matrix(NarrowFormat format, const float* b, size_t depth_stride, size_t column_stride, size_t depth,
                        size_t columns, uint16_t* packed);

/// As `gemm`, with `packed` in place of `packed_b` and no windows.
void gemm_narrow(const Gemm& product, NarrowFormat format, const uint16_t* packed);

}  // namespace onnxlens::kernels
