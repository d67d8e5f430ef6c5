#pragma once

#include <array>
#include <cstddef>

#include "base/function_ref.h"
#include "tensor/dims.h"

namespace onnxlens::kernels::movement {

/// As memcpy, and quicker for short runs.
void copy_bytes(const std::byte* from, std::byte* to, size_t count);

/// Strides that read a tensor of shape `dims` as if it were broadcast to `rank` axes.
Dims broadcast_strides(const Dims& dims, size_t rank);

/// Moves to the next position of a shape in row-major order, or from the last back to the first.
void next_position(Dims& position, const Dims& dims);

/// Walks a shape through the strides of up to four tensors, merging the axes along which all of them run on evenly.
class StridedLoop {
 public:
  static constexpr size_t kMostOperands = 4;
  /// In elements, for each tensor.
  using Offsets = std::array<ptrdiff_t, kMostOperands>;

  StridedLoop(const Dims& dims, std::initializer_list<const Dims*> strides);

  /// The merged axes, of which there is at least one.
  const Dims& dims() const { return dims_; }
  const Dims& strides(size_t operand) const { return strides_[operand]; }
  /// The stride within a row.
  ptrdiff_t step(size_t operand) const { return static_cast<ptrdiff_t>(strides_[operand].back()); }

  /// Calls `row` for runs of elements along the last axis that cover the shape, on several threads if there are more
  /// than `grain` elements.
  void for_each_row(size_t grain, FunctionRef<void(const Offsets& offsets, size_t count)> row) const;

 private:
  Dims dims_;
  std::array<Dims, kMostOperands> strides_;
  size_t operands_;
};

/// Copies a block of shape `dims`. Strides are in elements; those of `from` may be zero or negative. This one
/// function is transposing, slicing, broadcasting, tiling and pasting.
void copy_strided(const void* from, const Dims& from_strides, void* to, const Dims& to_strides, const Dims& dims,
                  size_t element_size);

}  // namespace onnxlens::kernels::movement
