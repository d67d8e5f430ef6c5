#pragma once

#include <cstdint>
#include <vector>

#include "kernels/reduce/reduce.h"

// Sorting and choosing the best. `type` is a compute type. NaN is larger than any number, and ties go to the first.
namespace onnxlens::kernels::reduce {

/// Integers that compare as `count` elements, `stride` apart, do.
void order_keys(ElementType type, const void* in, size_t stride, size_t count, uint64_t* keys);

/// The positions of the `k` largest or smallest along the axis, best first, as [outer, k, inner].
void top_k(ElementType type, const void* in, const AxisView& view, size_t k, bool largest, int64_t* positions);

struct Suppression {
  /// [count, 4], as two opposite corners or, with `centred`, as a centre and a size.
  const float* boxes;
  const float* scores;
  size_t count;
  bool centred;
  size_t most;
  float overlap_threshold;
  /// Null keeps every score.
  const float* score_threshold;
};

/// The boxes that no better one overlaps too much, best first.
std::vector<uint32_t> suppress_overlaps(const Suppression& suppression);

}  // namespace onnxlens::kernels::reduce
