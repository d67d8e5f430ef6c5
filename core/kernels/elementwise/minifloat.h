#pragma once

#include <cstdint>

#include "tensor/element_type.h"
#include "tensor/functions.h"

// Floats narrower than 32 bits, one element at a time.
namespace onnxlens::kernels::elementwise {

float decode_minifloat(ElementType type, uint32_t bits);
uint32_t encode_minifloat(ElementType type, double value, CastOptions options);

}  // namespace onnxlens::kernels::elementwise
