#pragma once

#include "base/checked.h"
#include "kernels/int8/gemm.h"
#include "kernels/int8/vectors.h"

// The layouts that the parts of the integer product share.
namespace onnxlens::kernels::int8 {

/// A step is four consecutive depths: one 32-bit word of a row or of a column.
inline constexpr size_t kStepDepth = 4;
inline constexpr size_t kPanelColumns = 8;
inline constexpr size_t kStepBytes = kStepDepth * kPanelColumns;
inline constexpr size_t kTileRows = 4;
/// Sums are gathered and finished a strip of panels at a time.
inline constexpr size_t kStripColumns = 64;

/// Sums of products may stay in 16 bits for a span of `kShortestSpan << level` steps, if the operands are small.
inline constexpr size_t kShortestSpan = 4;
inline constexpr size_t kSpanLevels = 6;
/// Energies count squares in this unit, rounded up, and saturate at 16 bits.
inline constexpr int kEnergyShift = 4;

/// For each level, the largest sum of squares that one 16-bit lane meets in one span. A lane takes the first or the
/// last two depths of each step.
struct Energies {
  /// Padded to a vector.
  uint16_t at_level[8] = {};
};

/// Finds the energies of a sequence of shortest spans.
class EnergyMeter {
 public:
  EnergyMeter() {
    for (size_t level = 0; level < kSpanLevels; ++level) open_[level] = peak_[level] = wasm_i16x8_splat(0);
  }

  /// `squares` holds sums of two squares.
  static v128_t in_units(v128_t squares) {
    return wasm_u16x8_shr(wasm_i16x8_add(squares, wasm_i16x8_splat((1 << kEnergyShift) - 1)), kEnergyShift);
  }

  void add_span(v128_t energy) {
    for (size_t level = 0; level < kSpanLevels; ++level) {
      open_[level] = spans_ % (1U << level) == 0 ? energy : wasm_u16x8_add_sat(open_[level], energy);
      peak_[level] = wasm_u16x8_max(peak_[level], open_[level]);
    }
    ++spans_;
  }

  /// Begins another sequence and keeps the peaks.
  void restart() { spans_ = 0; }

  Energies energies() const {
    Energies result;
    for (size_t level = 0; level < kSpanLevels; ++level) {
      v128_t v = wasm_u16x8_max(peak_[level], wasm_i32x4_shuffle(peak_[level], peak_[level], 2, 3, 0, 1));
      v = wasm_u16x8_max(v, wasm_i32x4_shuffle(v, v, 1, 0, 3, 2));
      result.at_level[level] = wasm_u16x8_extract_lane(wasm_u16x8_max(v, wasm_u32x4_shr(v, 16)), 0);
    }
    return result;
  }

 private:
  v128_t open_[kSpanLevels], peak_[kSpanLevels];
  size_t spans_ = 0;
};

/// Eight columns. Its steps follow it, each a word a column, signed and padded with zeros.
struct alignas(64) Panel {
  int32_t column_sums[kPanelColumns];
  /// The largest sum of a column's magnitudes.
  uint32_t largest_magnitude;
  /// The most energy that rows may have if their sums with this panel are to fit 16 bits.
  Energies row_limits;

  const int8_t* steps() const { return reinterpret_cast<const int8_t*>(this + 1); }
};

/// The weight that packing turns into zero.
inline int32_t packed_zero(bool is_signed) { return is_signed ? 0 : 128; }

inline size_t step_count(size_t depth) { return ceil_div(depth, kStepDepth); }
/// Rows and panels are padded to whole spans, which are also whole vectors of a row.
inline size_t padded_depth(size_t depth) { return round_up(depth, kShortestSpan * kStepDepth); }
inline size_t panel_bytes(size_t depth) { return sizeof(Panel) + padded_depth(depth) * kPanelColumns; }

/// Consecutive panels.
struct Strip {
  const std::byte* first;
  size_t stride;
  size_t panels;
  size_t steps;

  const Panel& operator[](size_t index) const { return *reinterpret_cast<const Panel*>(first + index * stride); }
};

/// The sums of one tile of rows and one strip.
struct alignas(64) TileSums {
  int32_t rows[kTileRows][kStripColumns];
};

/// Hands out rows as whole vectors, padded with the zero point.
struct PaddedRows {
  RowSource source;
  CodeOrigin origin;
  size_t depth;
  /// Room for `kTileRows` padded rows.
  uint8_t* buffers;

  const uint8_t* read(size_t row) const {
    const size_t padded = padded_depth(depth);
    uint8_t* buffer = buffers + row % kTileRows * padded;
    if (padded == depth) return source(row, buffer);
    wasm_v128_store(buffer + padded - kVectorBytes, wasm_i8x16_splat(static_cast<int8_t>(origin.zero_point)));
    const uint8_t* codes = source(row, buffer);
    if (codes != buffer) copy_short(codes, depth, buffer);
    return buffer;
  }
};

}  // namespace onnxlens::kernels::int8
