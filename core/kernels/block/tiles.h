#pragma once

#include "kernels/block/gemm.h"
#include "kernels/int8/vectors.h"

// The inner loops of `multiply`, and the layouts that they read.
namespace onnxlens::kernels::block {

inline constexpr size_t kPanelColumns = 16;
inline constexpr size_t kTileRows = 4;

/// Starts one block of a panel. Its codes follow, a 32-bit word of each column in turn.
struct BlockHeader {
  float scales[kPanelColumns];
  uint8_t zero_points[kPanelColumns];
};

/// Starts one run of a prepared row: the part of a block that is summed before it is scaled. Its values follow.
struct RunHeader {
  float scale;
  float negated_sum;
};

struct alignas(16) Totals {
  float rows[kTileRows][kPanelColumns] = {};
};

/// How many fields of a word the float product masks out where they lie, before it shifts the word.
constexpr size_t fields_in_place(size_t bits) { return bits == 8 ? 2 : 4; }

struct Tiles {
  Tiles(const BlockShape& shape, bool rounds_rows);

  /// Adds the product of a tile of consecutive prepared rows and a panel.
  void multiply(const std::byte* rows, const std::byte* panel, Totals& totals) const;
  /// The same for one row and up to `kTileRows` panels, `gap` bytes apart, each into a row of `totals`. Memory is
  /// read fastest as a few distant streams that take turns.
  void multiply_streams(const std::byte* row, const std::byte* panel, size_t streams, size_t gap, Totals& totals) const;

  size_t bits;
  /// The width of a prepared value: 32 for a float, otherwise that of an integer.
  size_t row_bits;
  size_t run_depth;
  size_t runs_per_block;
  size_t runs;
  size_t run_bytes;
};

}  // namespace onnxlens::kernels::block
