#pragma once

#include "kernels/int8/panels.h"

// The faster product of relaxed SIMD, whose byte dot product is defined only if one operand has seven bits.
// Activations crowd around their zero point, so rows are clamped to a window of 128 codes there, and the few codes
// outside it are made up for one by one. docs/quantisation.md has the whole argument.
namespace onnxlens::kernels::int8 {

/// A block of rows, in tiles, and the strip that it is being multiplied by. It points into scratch memory.
class SevenBitRows {
 public:
  static int64_t scratch_bytes(size_t rows, size_t depth);
  SevenBitRows(std::byte* scratch, size_t rows, size_t depth, const CodeOrigin& origin);

  /// Returns false if too many codes lie outside the window. `row_sums` may be null; it has room for whole tiles.
  bool pack(const PaddedRows& source, size_t first_row, size_t count, int32_t* row_sums);
  void begin_strip(const Strip& strip);
  void multiply(size_t tile, const Strip& strip, TileSums& sums) const;

 private:
  /// What the clamp took from one code.
  struct Outlier {
    /// The amount, in the byte of its depth.
    uint32_t word;
    /// 1 or -1, in both halves.
    uint32_t sign;
    uint32_t step;
    uint32_t row;
  };

  struct Tile {
    Energies energies;
    const Outlier* outliers;
    const Outlier* outliers_end;
  };

  static Outlier* list_outliers(const uint8_t* const* rows, size_t k, uint8_t flip, uint8_t base, Outlier* next);

  size_t padded_;
  uint8_t* codes_;
  v128_t* centre_sums_;
  Outlier* outliers_;
  Tile* tiles_;
  /// The window's first code, counted as unsigned.
  uint8_t base_;
  /// Where the zero point lies in the window.
  int32_t centre_;
};

}  // namespace onnxlens::kernels::int8
