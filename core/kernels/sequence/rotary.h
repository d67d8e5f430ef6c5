#pragma once

#include <cstddef>

namespace onnxlens::kernels::sequence {

/// Rotates the first `pairs` pairs of a row and copies the rest.
struct Rotation {
  size_t length = 0;
  size_t pairs = 0;
  /// A pair is two neighbours, not elements i and i + pairs.
  bool interleaved = false;
  /// The tables have an entry for each element, not each pair.
  bool per_element = false;
};

/// Serial. `out` must not overlap the operands.
template <class T>
void rotate_row(const Rotation& rotation, const T* in, const T* cos, const T* sin, T* out);

}  // namespace onnxlens::kernels::sequence
