#pragma once

#include "kernels/int8/panels.h"

namespace onnxlens::kernels::int8 {

/// Applies an epilogue to the tiles of one strip of columns.
class StripEpilogue {
 public:
  StripEpilogue(const IntegerEpilogue& epilogue, size_t first_column, size_t columns);

  /// Finishes `count` rows of sums, `kStripColumns` apart, and overwrites them.
  void finish(int32_t* sums, size_t first_row, size_t count) const;

 private:
  void store_sums(const int32_t* sums, size_t count, int32_t* out) const;
  void store_floats(int32_t* sums, size_t element, size_t count) const;
  void store_codes(const int32_t* sums, size_t count, uint8_t* codes) const;

  IntegerEpilogue epilogue_;
  size_t columns_;
  alignas(16) int32_t offset_[kStripColumns];
  alignas(16) float scale_[kStripColumns];
};

/// Writes `kStripColumns` values: `count` from `first` on, then any.
template <class T>
void spread_columns(const PerColumn<T>& values, size_t first, size_t count, T* strip) {
  for (size_t column = 0; column < kStripColumns; column += 4)
    wasm_v128_store(strip + column, wasm_v128_load32_splat(&values.all));
  if (values.each)
    copy_short(reinterpret_cast<const uint8_t*>(values.each + first), count * sizeof(T),
               reinterpret_cast<uint8_t*>(strip));
}

}  // namespace onnxlens::kernels::int8
