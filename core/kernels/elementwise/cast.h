#pragma once

#include <cstddef>

#include "tensor/element_type.h"
#include "tensor/functions.h"

namespace onnxlens::kernels::elementwise {

/// Added to a double under 2^51 in size, it rounds that to an integer and leaves it in the low bits of the sum.
inline constexpr double kWholeBias = 0x1.8p52;

/// Floats, integers and bool.
bool can_cast(ElementType type);

/// Converts as ONNX's Cast does, on one thread. Floats round to nearest even; a float becomes an integer by
/// truncation, with NaN as 0; integers wrap. No integer passes through a float unless it is cast to one.
void cast(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count,
          CastOptions options = {});

}  // namespace onnxlens::kernels::elementwise
