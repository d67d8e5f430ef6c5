#pragma once

#include <cstddef>
#include <cstdint>

// Rounds weights to a few bits. A weight becomes (quantised value - 2^(bits - 1)) * the scale of its block.
namespace onnxlens::kernels::rounding {

/// A row for each output of a layer. `block_size` divides `depth`.
struct Weights {
  const float* values = nullptr;
  size_t rows = 0;
  size_t depth = 0;
  size_t block_size = 0;
  size_t bits = 0;
};

/// Gives each block the scale with the least squared error, where each column counts by its `importance`. Scales may be
/// negative, and are exact in float16 unless they are too large for it.
void choose_scales(const Weights& weights, const float* importance, float* scales);

/// Rounds each weight to the nearest, a byte each. Returns the sum of the squared errors.
double round_to_nearest(const Weights& weights, const float* scales, uint8_t* quantized);

/// Some columns of the weights, and what `factorize` made of their inputs.
struct Span {
  size_t first = 0;
  size_t size = 0;
  const float* factor = nullptr;
  const uint32_t* order = nullptr;
};

/// Rounds the span's columns from the strongest input to the weakest, and lets each make up for the errors of those
/// before it, as GPTQ does. Returns the sum of the squared errors that this leaves in the layer's outputs.
double round_with_feedback(const Weights& weights, const float* scales, const Span& span, uint8_t* quantized);

}  // namespace onnxlens::kernels::rounding
