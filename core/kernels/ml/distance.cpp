#include "kernels/ml/distance.h"

#include <algorithm>

#include "base/parallel.h"

namespace onnxlens::kernels::ml {

void squared_distances(const float* x, size_t rows, size_t features, const float* points, size_t count, float* out) {
  constexpr size_t kGrainRows = 16;
  parallel_ranges(rows, kGrainRows, [=](size_t begin, size_t end, size_t /*thread*/) {
    for (size_t row = begin; row < end; ++row) {
      float* __restrict sums = out + row * count;
      std::fill_n(sums, count, 0.0F);
      for (size_t feature = 0; feature < features; ++feature) {
        const float value = x[row * features + feature];
        const float* __restrict others = points + feature * count;
        for (size_t i = 0; i < count; ++i) sums[i] += (value - others[i]) * (value - others[i]);
      }
    }
  });
}

}  // namespace onnxlens::kernels::ml
