#pragma once

#include <cstddef>

#include "base/scratch.h"
#include "tensor/functions.h"

namespace onnxlens::kernels::gemm {

/// What happens to a sum before it leaves the cache: activation(sum * scale + bias + residual).
struct Epilogue {
  /// The same for the part of the output that starts at this column and element.
  Epilogue from(size_t column, size_t element) const {
    return {scale, bias != nullptr ? bias + column : nullptr, residual != nullptr ? residual + element : nullptr,
            activation};
  }

  float scale = 1;
  /// One per column or output channel, or null.
  const float* bias = nullptr;
  /// Laid out like the output, strides included, or null. It may be the output itself, which accumulates.
  const float* residual = nullptr;
  Activation activation;
};

/// Each row `times` times over: one bias for every column, or several pixels of few channels that are handled as one.
/// Null stays null.
const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch);

}  // namespace onnxlens::kernels::gemm
