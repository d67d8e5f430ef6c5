#pragma once

#include "ir/op.h"

namespace onnxlens {

/// Of each matrix in the last two axes.
OpPtr determinant_op();

}  // namespace onnxlens
