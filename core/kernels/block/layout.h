#pragma once

#include "kernels/block/gemm.h"
#include "kernels/gemm/partition.h"
#include "kernels/int8/vectors.h"

// The layouts that the parts of the block product share, and those parts.
namespace onnxlens::kernels::block {

inline constexpr size_t kPanelColumns = 16;
/// A 32-bit word of each column of a panel.
inline constexpr size_t kWordRowBytes = 4 * kPanelColumns;

/// Starts one block of a panel. Its codes follow, a 32-bit word of each column in turn.
struct BlockHeader {
  float scales[kPanelColumns];
  uint8_t zero_points[kPanelColumns];
};

inline size_t panel_bytes(const BlockShape& shape) {
  return shape.blocks() * (sizeof(BlockHeader) + shape.block_bytes() * kPanelColumns);
}

/// Starts one run of a prepared row: the part of a block that is summed before it is scaled. Its values follow.
struct RunHeader {
  float scale;
  float negated_sum;
  /// Of integers: the same in two parts, which for bytes are the low and the high half of their words.
  int16_t negated_half_sums[2];
};

/// How many fields of a word the float product masks out where they lie, before it shifts the word.
constexpr size_t fields_in_place(size_t bits) { return bits == 8 ? 2 : 4; }

/// The relaxed byte product needs weights of at most seven bits.
constexpr size_t integer_row_bits(size_t bits) { return kIsRelaxed && bits < 8 ? 8 : 16; }

/// The lowest field of each value of a row's word.
constexpr uint32_t field_mask(size_t bits, size_t row_bits) {
  return ((1U << bits) - 1) * (row_bits == 32 ? 1 : row_bits == 16 ? 0x00010001 : 0x01010101);
}

/// How rows are prepared for a product.
struct RowLayout {
  RowLayout(const BlockShape& shape, bool rounds_rows);

  size_t padded_depth() const { return runs * run_depth; }
  size_t row_bytes() const { return runs * run_bytes; }

  /// `row` has the padded depth.
  void prepare(const float* row, std::byte* prepared) const;

  size_t bits;
  /// The width of a prepared value: 32 for a float, otherwise that of an integer.
  size_t row_bits;
  size_t run_depth;
  size_t runs_per_block;
  size_t runs;
  size_t run_bytes;
};

/// One block of the result, and its rows as they were prepared.
struct Job {
  const BlockProduct& product;
  const RowLayout& layout;
  const gemm::Block& block;
  const std::byte* rows;
  float* output;
};

/// Reads the packed weights once for each row.
void multiply_lone_rows(const Job& job);

/// For integer rows. Unpacks each panel once for all of them, into `room`.
void multiply_tiles(const Job& job, std::byte* room);
int64_t unpacked_panel_bytes(const RowLayout& layout);
inline constexpr size_t kTileRows = 4;

/// For float rows: dequantises a few panels at a time, and hands those to the float product.
void multiply_dequantized(const float* input, size_t rows, const BlockProduct& product, float* output);

}  // namespace onnxlens::kernels::block
