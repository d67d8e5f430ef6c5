#pragma once

#include <cstddef>

namespace onnxlens::kernels::reduce {

/// out = (in - mean) / sqrt(variance + epsilon) * scale + bias, a row at a time. `output` may be `input`.
struct RowNorm {
  size_t rows = 0;
  size_t length = 0;
  const float* input = nullptr;
  float* output = nullptr;
  /// One per column, or null.
  const float* scale = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
  /// False for RMSNorm, whose mean is taken as zero.
  bool centered = true;
  /// One per row, written unless null.
  float* means = nullptr;
  float* inverse_deviations = nullptr;
};

void normalize_rows(const RowNorm& norm);

/// The same over each group of channels of each image, with a scale and a bias per channel.
struct GroupNorm {
  size_t batch = 0;
  size_t channels = 0;
  size_t pixels = 0;
  size_t groups = 1;
  bool channels_last = false;
  const float* input = nullptr;
  float* output = nullptr;
  const float* scale = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
};

void normalize_groups(const GroupNorm& norm);

}  // namespace onnxlens::kernels::reduce
