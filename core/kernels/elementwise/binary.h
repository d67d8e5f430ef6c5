#pragma once

#include "tensor/dims.h"
#include "tensor/element_type.h"
#include "tensor/functions.h"

namespace onnxlens::kernels::elementwise {

struct BroadcastOperand {
  const void* data;
  ElementType type;
  const Dims& dims;
};

/// out = function(a, b) over `dims`, to which both broadcast. The operands are widened to `compute`, which is float32,
/// float64, int64 or uint64. Integers wrap, and dividing one by zero gives zero. `out` may be an operand of its size.
void binary(BinaryFunction function, ElementType compute, const BroadcastOperand& a, const BroadcastOperand& b,
            void* out, ElementType out_type, const Dims& dims);

/// out = condition ? a : b, for elements of any type.
void select(const BroadcastOperand& condition, const BroadcastOperand& a, const BroadcastOperand& b, void* out,
            const Dims& dims);

}  // namespace onnxlens::kernels::elementwise
