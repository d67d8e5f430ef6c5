#pragma once

#include "kernels/int8/gemm.h"

// Dynamic quantisation: floats become unsigned bytes at a scale that is chosen from their own range.
namespace onnxlens::kernels::int8 {

struct DynamicScale {
  float scale;
  uint8_t zero_point;
};

/// What DynamicQuantizeLinear picks for these values.
DynamicScale dynamic_scale(const float* values, size_t count);

/// A packed matrix, with what turns its integers into real numbers.
struct ScaledWeights {
  IntegerWeights integers;
  PerColumn<int32_t> zero_point;
  PerColumn<float> scale;
};

/// output = input * weights + bias, with all the rows of `input` quantised together. `bias` may be null.
void multiply_dynamically(const float* input, size_t rows, const ScaledWeights& weights, const float* bias,
                          float* output);

}  // namespace onnxlens::kernels::int8
