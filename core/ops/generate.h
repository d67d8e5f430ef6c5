#pragma once

#include "ir/op.h"

// Operators whose results follow from positions.
namespace onnxlens {

/// (start, limit, delta).
OpPtr range_op();
/// (matrices, k?): zeroes what lies below diagonal k, or without `upper`, above it.
OpPtr trilu_op(bool upper);

}  // namespace onnxlens
