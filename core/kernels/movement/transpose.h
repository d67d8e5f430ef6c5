#pragma once

#include <cstddef>

namespace onnxlens::kernels::movement {

/// Elements of up to four bytes are moved in squares with at least this side.
inline constexpr size_t kSmallestSquare = 4;
/// Pixels of a few channels are shuffled by tables, which fewer than this do not repay.
inline constexpr size_t kFewestPixels = 256;

/// out[column][row] = in[row][column]. Serial. Strides count elements, whose size is a power of two up to 32.
void transpose_2d(const void* in, size_t in_stride, void* out, size_t out_stride, size_t rows, size_t columns,
                  size_t element_size);

}  // namespace onnxlens::kernels::movement
