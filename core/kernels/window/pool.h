#pragma once

#include "kernels/window/window.h"
#include "tensor/pooling.h"

namespace onnxlens::kernels::window {

inline float pool_divisor(Pooling pooling, const PixelRun& run) {
  if (pooling == Pooling::PaddedAverage) return run.padded_taps;
  return pooling == Pooling::Average ? static_cast<float>(run.taps.size()) : 1;
}

/// Channels-last, and not empty.
void pool(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input, float* output);

}  // namespace onnxlens::kernels::window
