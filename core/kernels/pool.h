#pragma once

#include "kernels/window.h"

namespace onnxlens::kernels {

enum class Pooling : uint8_t {
  Max,            ///< NaN if any tap is
  Average,        ///< over the taps inside the input
  PaddedAverage,  ///< over the taps on the input or its padding
};

/// Channels-last, and not empty.
void pool(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input, float* output);

}  // namespace onnxlens::kernels
