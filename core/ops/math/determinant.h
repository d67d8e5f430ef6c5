#pragma once

#include "ir/op.h"

namespace onnxlens {

/// Of each matrix in the last two axes.
OpPtr determinant_op();
/// Likewise. A singular matrix gives infinities or NaN.
OpPtr inverse_op();

}  // namespace onnxlens
