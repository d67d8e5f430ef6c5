#include "kernels/gemm/split_activation.h"

#include <algorithm>

namespace onnxlens::kernels::gemm {

void SplitActivation::store(const float* sums, const Epilogue& epilogue, float* out, size_t count) const {
  store_from([=](size_t i, size_t lanes) { return load_partial(sums + i, lanes); }, epilogue, out, count);
}

const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch) {
  if (values == nullptr || times == 1) return values;
  auto* const repeated = scratch.take<float>(checked_mul(rows * length, times));
  for (size_t i = 0; i < rows * times; ++i) std::copy_n(values + i / times * length, length, repeated + i * length);
  return repeated;
}

}  // namespace onnxlens::kernels::gemm
