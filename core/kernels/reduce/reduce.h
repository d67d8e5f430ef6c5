#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tensor/dims.h"
#include "tensor/element_type.h"
#include "tensor/functions.h"

// `type` is float32, float64, uint8, int32, int64 or uint64. Integers wrap, Min and Max keep NaN, and Mean is taken as
// Sum.
namespace onnxlens::kernels::reduce {

/// A tensor seen as [outer, length, inner], around the axes that an operator works along.
struct AxisView {
  AxisView(const Dims& dims, size_t begin, size_t end)
      : outer(element_count(dims, 0, begin)),
        length(element_count(dims, begin, end)),
        inner(element_count(dims, end)) {}
  AxisView(const Dims& dims, size_t axis) : AxisView(dims, axis, axis + 1) {}

  /// How many runs there are along the axis, and the element that each starts at.
  size_t lines() const { return outer * inner; }
  size_t line_start(size_t line) const { return line / inner * length * inner + line % inner; }

  size_t outer;
  size_t length;
  size_t inner;
};

/// The narrowest of those types in which the function gives what it would in the compute type of `type`.
ElementType working_type(ReduceFunction function, ElementType type);

/// Into [outer, inner]. The length must not be 0.
void reduce_along(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view);

/// The first or last position along the axis that holds the line's entry of `wanted`, or a NaN.
void find_along(ElementType type, const void* in, const void* wanted, int64_t* out, const AxisView& view, bool last);

/// Running sums or products. An `exclusive` one leaves out the element at its own position.
void accumulate(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view,
                bool exclusive, bool reverse);

/// As `movement::copy_strided`, but adds to `to`, in which no element is named twice. `type` is a compute type.
void add_strided(ElementType type, const void* from, const Dims& from_strides, void* to, const Dims& to_strides,
                 const Dims& dims);

/// to[indices[i]] = function(to[indices[i]], from[i]) in order, for blocks of `block` elements.
void scatter_reduce(ReduceFunction function, ElementType type, const void* from, void* to,
                    std::span<const uint32_t> indices, size_t block);

}  // namespace onnxlens::kernels::reduce
