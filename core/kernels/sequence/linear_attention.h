#pragma once

#include <cstddef>

namespace onnxlens::kernels::sequence {

/// ONNX's LinearAttention. Every array but the state is [batch, steps, heads, width].
struct LinearAttention {
  size_t batch = 0;
  size_t steps = 0;
  /// Of the keys and values; each serves `group` heads of the queries.
  size_t heads = 0;
  size_t group = 1;
  size_t depth = 0;
  size_t value_depth = 0;
  float scale = 1;
  const float* query = nullptr;
  const float* key = nullptr;
  const float* value = nullptr;
  /// Logarithms, `decay_width` (1 or `depth`) for each head; or null.
  const float* decay = nullptr;
  size_t decay_width = 1;
  /// The delta rule's rates, `rate_count` (1 or `heads`) for each step; or null.
  const float* rates = nullptr;
  size_t rate_count = 1;
  /// [batch, heads, depth, value_depth], updated in place.
  float* state = nullptr;
  float* output = nullptr;
};

void attend_linearly(const LinearAttention& attention);

}  // namespace onnxlens::kernels::sequence
