#pragma once

#include "kernels/elementwise/rows.h"

namespace onnxlens::kernels::elementwise {

/// A binary function that has no `vector_loop`, one element at a time, on two rows of one compute type. The result has
/// that type, or is bool.
void scalar_row(BinaryFunction function, const Row& a, const Row& b, std::byte* out, size_t count);

}  // namespace onnxlens::kernels::elementwise
