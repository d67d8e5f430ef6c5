#pragma once

#include "ir/op.h"

namespace onnxlens {

/// (rows, points): the squared distance from each row of one matrix to each column of the other.
OpPtr squared_distances_op();

/// (costs): the cheapest path from the first corner of a matrix to the last, by steps right, down or both. The result
/// has the rows of the path and then its columns, as int32.
OpPtr time_warping_op();

}  // namespace onnxlens
