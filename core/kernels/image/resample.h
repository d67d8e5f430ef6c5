#pragma once

#include <cstdint>
#include <vector>

#include "kernels/reduce/reduce.h"

namespace onnxlens::kernels::image {

struct WeightedRow {
  uint32_t index;
  double weight;
};

/// Says for each output row which input rows it blends. One that has none is zero.
struct Blends {
  void end_row() { ends.push_back(static_cast<uint32_t>(terms.size())); }

  std::vector<WeightedRow> terms;
  /// Where each output row's terms end.
  std::vector<uint32_t> ends;
  /// Takes the largest of the weighted terms in place of their sum.
  bool takes_largest = false;
};

/// From `view` to [outer, output rows, inner], in float32 or float64. This one function is every kind of interpolation.
void resample(ElementType type, const void* in, void* out, const reduce::AxisView& view, const Blends& blends);

/// Bilinear samples of one channels-last image at `count` points (x, y) that span it from -1 to 1.
struct GridSampling {
  const float* image;
  int32_t height;
  int32_t width;
  size_t channels;
  bool align_corners;
  /// Whether a point outside takes the nearest pixel, not zero.
  bool repeats_border;
};

/// The usual case of GridSample, in which making Blends would cost more than using them. The image is not empty.
void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out);

}  // namespace onnxlens::kernels::image
