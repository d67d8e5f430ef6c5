#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/int8/quantize.h"

// Products of 8-bit matrices. The 32-bit sums are exact, so they are the same on every build and CPU.
namespace onnxlens::kernels::int8 {

/// A matrix of `depth` rows and `columns` columns, in the layout that `multiply` reads. Still a byte a weight.
struct IntegerWeights {
  const std::byte* packed = nullptr;
  size_t depth = 0;
  size_t columns = 0;
  bool is_signed = true;
  /// Whether its panels hold the sums and energies that the seven-bit product needs.
  bool is_summarised = true;
};

/// A multiple of the cache line.
int64_t packed_bytes(size_t depth, size_t columns);

/// Reads `codes[k * depth_stride + n * column_stride]`. It is quick when either stride is one, and quicker for
/// weights that will meet only a few `rows`.
IntegerWeights pack_weights(const uint8_t* codes, bool is_signed, size_t depth, size_t columns, size_t depth_stride,
                            size_t column_stride, std::byte* packed, size_t rows = SIZE_MAX);

/// One value for all columns, or one for each.
template <class T>
struct PerColumn {
  T all = {};
  const T* each = nullptr;

  T operator[](size_t column) const { return each ? each[column] : all; }
  PerColumn from(size_t column) const { return {all, each ? each + column : nullptr}; }
};

enum class IntegerResult : uint8_t { Sums, Floats, Codes };

/// What becomes of each sum:
///   Sums    sum + offset, as int32
///   Floats  (sum + offset) * column_scale, through the epilogue `floats`
///   Codes   (sum + offset) * column_scale, rounded into `range`
struct IntegerEpilogue {
  IntegerResult result = IntegerResult::Sums;
  void* output = nullptr;
  /// Elements from one row of `output`, or of the residual, to the next.
  size_t stride = 0;
  PerColumn<int32_t> offset;
  PerColumn<float> column_scale;
  gemm::Epilogue floats;
  CodeRange range;

  /// The same for a product whose first sum belongs at this row and column.
  IntegerEpilogue from(size_t row, size_t column) const;
};

/// Returns the `depth` codes of one row: where they already lie, or written to `buffer`. Called from any thread.
using RowSource = FunctionRef<const uint8_t*(size_t row, uint8_t* buffer)>;

/// Sums (code - zero point) * (weight - its column's zero point) over the depth, for each row and column.
void multiply(size_t rows, RowSource source, const CodeOrigin& origin, const IntegerWeights& weights,
              const PerColumn<int32_t>& weight_zero_point, const IntegerEpilogue& epilogue);

}  // namespace onnxlens::kernels::int8
