#pragma once

#include "kernels/block/gemm.h"
#include "kernels/gemm/partition.h"
#include "kernels/int8/vectors.h"

// The layouts that the parts of the block product share, and those parts.
namespace onnxlens::kernels::block {

inline constexpr size_t kPanelColumns = 16;
/// A 32-bit word of each column of a panel.
inline constexpr size_t kWordRowBytes = 4 * kPanelColumns;

inline constexpr size_t kPanelVectors = kPanelColumns / 4;

/// One block of a panel is a float scale for each column, a byte for each zero point if there are any, and the codes: a
/// 32-bit word of each column in turn.
inline constexpr size_t kScaleBytes = sizeof(float) * kPanelColumns;
inline size_t header_bytes(const BlockShape& shape) {
  return kScaleBytes + (shape.has_zero_points ? kPanelColumns : 0);
}

inline size_t panel_bytes(const BlockShape& shape) {
  return shape.blocks() * (header_bytes(shape) + shape.block_bytes() * kPanelColumns);
}

/// What a row's values are, and how wide their sums. Pairs of bytes are summed in 16 bits, and quads in 32.
enum class Dot : uint8_t { Floats, SixteenBit, BytePairs, ByteQuads };

constexpr size_t row_bits(Dot dot) { return dot == Dot::Floats ? 32 : dot == Dot::SixteenBit ? 16 : 8; }

/// The relaxed byte product needs weights of at most seven bits.
constexpr bool has_byte_rows(size_t bits) { return kIsRelaxed && bits < 8; }

/// Rows that repeat pairs have their scales divided by this, so that sums times whole scales cannot overflow.
inline constexpr float kLaneRowDivisor = 0x1p32F;

/// Sums of bytes times 4-bit weights fit 16 bits for this depth.
inline constexpr size_t kLongestByteRun = 32;

/// More rows than this repay unpacking the weights into memory.
inline constexpr size_t kMostLoneRows = 2;

/// Starts one run of a prepared row: the part of a block that is summed before it is scaled. Its values follow.
struct RunHeader {
  float scale;
  /// What a lane's sum starts from: minus the zero point's share, as one float, one integer or two 16-bit ones. Those
  /// may wrap on the way, but end on a true sum.
  uint32_t start;
};

/// How many fields of a word the float product masks out where they lie, before it shifts the word.
constexpr size_t fields_in_place(size_t bits) { return bits == 8 ? 2 : 4; }

/// The lowest field of each value of a row's word.
constexpr uint32_t field_mask(size_t bits, size_t row_bits) {
  return ((1U << bits) - 1) * (row_bits == 32 ? 1 : row_bits == 16 ? 0x00010001 : 0x01010101);
}

/// How rows are prepared for a product.
struct RowLayout {
  RowLayout(const BlockProduct& product, size_t rows);

  size_t padded_depth() const { return runs * run_depth; }
  size_t row_bytes() const { return runs * run_bytes; }

  /// `row` has the padded depth.
  void prepare(const float* row, std::byte* prepared) const;

  size_t bits;
  Dot dot;
  /// Where weights have their own, a lone row takes 1 and multiplies by each. Tiles move all to the largest code.
  int32_t zero_point;
  size_t run_depth;
  size_t runs_per_block;
  size_t runs;
  /// Whether each pair of bytes fills a word, for the tile of lane_tiles.cpp.
  bool repeats_pairs;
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

inline constexpr size_t kTileRows = 4;
/// Tiles are gathered into rows of this length before the epilogue.
inline constexpr size_t kStripColumns = 8 * kPanelColumns;

/// For integer rows. Unpacks each panel once for all of them. `totals` has room for a strip of whole tiles.
void multiply_tiles(const Job& job, std::byte* unpacked_panel, float* totals);
int64_t unpacked_panel_bytes(const RowLayout& layout);

/// Writes the products of a tile of rows and some unpacked columns, a strip's width apart.
using TileFunction = void(const RowLayout& layout, const std::byte* const* rows, const std::byte* weights,
                          float* totals);

/// For rows that repeat pairs. Returns the function that multiplies them by the whole panel.
TileFunction* unpack_for_lanes(const Job& job, const std::byte* panel, std::byte* out);

/// For float rows: dequantises a few panels at a time, and hands those to the float product.
void multiply_dequantized(const float* input, size_t rows, const BlockProduct& product, float* output);

}  // namespace onnxlens::kernels::block
