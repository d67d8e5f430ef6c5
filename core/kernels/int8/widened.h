#pragma once

#include "kernels/int8/panels.h"

// The product that suits any operands: rows are widened to 16 bits once, and weights as they are loaded.
namespace onnxlens::kernels::int8 {

/// Writes a padded row less its zero point, and returns the sum of that.
int32_t widen_row(const uint8_t* codes, size_t padded, const CodeOrigin& origin, int16_t* row);

/// `rows` holds `count` rows, at most a tile of them, `stride` apart.
void multiply_widened(const int16_t* rows, size_t count, size_t stride, const Strip& strip, TileSums& sums);

/// For a lone row, whose speed is that of memory. The strip may have any number of panels.
void multiply_row(const int16_t* row, const Strip& strip, int32_t* sums);

/// Multiplies dense rows by the steps of one panel whose weights have 16 bits.
void multiply_sixteen_bit(const int16_t* rows, size_t count, size_t depth, const int16_t* panel, int32_t* sums,
                          size_t sum_stride);

}  // namespace onnxlens::kernels::int8
