#pragma once

#include "ir/op.h"

namespace onnxlens {

struct RotaryOptions {
  static constexpr int64_t kWholeRow = 0;
  static constexpr int64_t kAsTables = -1;

  /// How many elements at the start of each row are rotated.
  int64_t width = kWholeRow;
  /// A pair is two neighbours, not an element of each half.
  bool interleaved = false;
  /// The tables have a column for each element, not each pair.
  bool per_element = false;
};

/// (data, cos, sin): rotates pairs along the last axis. The other axes broadcast.
OpPtr rotary_op(RotaryOptions options);

}  // namespace onnxlens
