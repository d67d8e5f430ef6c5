#pragma once

#include <cstdint>
#include <span>

#include "tensor/dims.h"
#include "tensor/element_step.h"

namespace onnxlens::kernels::elementwise {

struct BroadcastOperand {
  const void* data;
  ElementType type;
  const Dims* dims;
};

/// Applies the steps in one pass over `dims`, the shape that the operands broadcast to, which is not empty, a
/// cache-sized block at a time. Each step rounds to its own type, so the result is that of running them one by one.
/// `out` may be an operand of its size.
void run_chain(std::span<const ElementStep> steps, std::span<const BroadcastOperand> operands, void* out,
               const Dims& dims);

}  // namespace onnxlens::kernels::elementwise
