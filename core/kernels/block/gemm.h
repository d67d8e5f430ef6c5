#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/gemm/epilogue.h"

// Float rows times weights of 2, 4 or 8 bits, which have a scale and a zero point for each block of a column.
namespace onnxlens::kernels::block {

struct BlockShape {
  size_t depth = 0;
  size_t columns = 0;
  size_t bits = 4;
  /// A multiple of 16.
  size_t block_size = 32;
  /// Without them, zero is in the middle of the range.
  bool has_zero_points = false;

  size_t blocks() const { return depth / block_size + (depth % block_size != 0 ? 1 : 0); }
  size_t block_bytes() const { return block_size / 8 * bits; }
  int64_t packed_bytes() const;
};

/// Takes MatMulNBits' layout: each column has its whole blocks of unsigned codes, lowest bits first, a scale a block
/// and, if the shape has them, zero points packed like the codes and padded to a byte.
void pack_weights(const BlockShape& shape, const uint8_t* codes, const float* scales, const uint8_t* zero_points,
                  std::byte* packed);

struct BlockProduct {
  BlockShape shape;
  const std::byte* packed = nullptr;
  /// Round each block of a row to 8 bits and multiply integers, which is faster and less accurate.
  bool rounds_rows = false;
  gemm::Epilogue epilogue;
};

void multiply(const float* input, size_t rows, const BlockProduct& product, float* output);

}  // namespace onnxlens::kernels::block
