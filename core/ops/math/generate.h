#pragma once

#include "ir/op.h"

// Operators whose results follow from positions.
namespace onnxlens {

/// (start, limit, delta).
OpPtr range_op();
/// (matrices, k?): zeroes what lies below diagonal k, or without `upper`, above it.
OpPtr trilu_op(bool upper);
/// (matrices, image shape): the grid for GridSample that applies each affine matrix.
OpPtr affine_grid_op(bool align_corners);

}  // namespace onnxlens
