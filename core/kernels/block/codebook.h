#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxlens::kernels::block {

inline constexpr size_t kCodebookLevels = 16;

/// A matrix stored column after column, as bitsandbytes has it. A weight is one of the levels, times the scale of its
/// block. Blocks run on from one column into the next.
struct CodebookWeights {
  size_t depth = 0;
  size_t columns = 0;
  /// An even number.
  size_t block_size = 0;
  /// Two indices to a byte, the first in the high bits.
  const uint8_t* indices = nullptr;
  const float* scales = nullptr;
  const float* levels = nullptr;
};

/// Only a few columns at a time exist as floats.
void multiply_by_codebook(const float* input, size_t rows, const CodebookWeights& weights, float* output);

}  // namespace onnxlens::kernels::block
