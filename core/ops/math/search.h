#pragma once

#include "ir/op.h"

// Operators that find elements by their values.
namespace onnxlens {

/// (data, k) to (values, positions), best first. NaN is the largest, and ties go to the lower position.
OpPtr top_k_op(int64_t axis, bool largest = true);
OpPtr non_zero_op();
/// To (first positions, inverse, counts) of the distinct slices along an axis.
OpPtr unique_op(int64_t axis, bool sorted);
/// (boxes, scores, most for each class?, overlap threshold?, score threshold?).
OpPtr non_max_suppression_op(bool centred);

}  // namespace onnxlens
