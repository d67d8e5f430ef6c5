#pragma once

#include <optional>

#include "ops/quantized/codes.h"

// What the rules on quantised graphs look for.
namespace onnxlens {

/// The node that dequantises 8-bit codes into this float32 value, or null.
Node* dequantizer_of(const Value* value);

/// The scale and zero point of a per-tensor Quantize or Dequantize between float32 and 8-bit codes, if they are
/// constant and the scale is positive.
std::optional<Affine> affine_of(const Node* node);

/// What a Quantize reads, past a Relu or Clip that it can do by clamping its codes.
struct ClampedValue {
  Value* value;
  CodeLimits limits;
};
ClampedValue unclamped_input(const Node& quantize, const Affine& affine);

}  // namespace onnxlens
