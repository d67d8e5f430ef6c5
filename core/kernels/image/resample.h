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

/// Resamples two neighbouring axes of bytes, `rows` and the one after it, in one pass. No blend has more than two
/// terms, or a negative weight. The sums are in float64, and are rounded to even unless it `truncates`.
void resample_bytes(const uint8_t* in, uint8_t* out, const Dims& dims, size_t rows, const Blends& down,
                    const Blends& across, bool truncates);

}  // namespace onnxlens::kernels::image
