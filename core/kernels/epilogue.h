#pragma once

#include <cstddef>

#include "tensor/functions.h"

namespace onnxlens::kernels {

/// What happens to a sum before it leaves the cache: activation(sum * scale + bias + residual).
struct Epilogue {
  float scale = 1;
  /// One per column or output channel, or null.
  const float* bias = nullptr;
  /// Laid out like the output, strides included, or null. It may be the output itself, which accumulates.
  const float* residual = nullptr;
  Activation activation;
};

}  // namespace onnxlens::kernels
