#pragma once

#include <cstddef>

#include "tensor/functions.h"

namespace onnxlens::kernels::elementwise {

/// Serial; `out` may be `in`. The errors of the approximations are in vector_math.h.
void unary(const Activation& activation, const float* in, float* out, size_t count);

/// The same through libm, or within a unit in the last place for Exp.
void unary(const Activation& activation, const double* in, double* out, size_t count);

}  // namespace onnxlens::kernels::elementwise
