#include "kernels/gemm/split_activation.h"

#include <algorithm>

namespace onnxlens::kernels::gemm {

void SplitActivation::store(const float* sums, const Epilogue& epilogue, float* out, size_t count) const {
  const auto load_sums = [=](size_t i, size_t offset, size_t lanes) {
    return load_partial(opaque(sums + i) + offset, lanes);
  };
  store_from(load_sums, epilogue, out, count);
}

void SplitActivation::store_rows(const float* sums, size_t sum_stride, const Epilogue& epilogue, float* out,
                                 size_t stride, size_t rows, size_t count) const {
#pragma clang loop unroll(disable)
  for (size_t row = 0; row < rows; ++row) {
    store(sums + row * sum_stride, epilogue.from(0, row * stride), out + row * stride, count);
    finish(out + row * stride, count);
  }
}

const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch) {
  if (values == nullptr || times == 1) return values;
  auto* const repeated = scratch.take<float>(checked_mul(rows * length, times));
  for (size_t i = 0; i < rows * times; ++i) std::copy_n(values + i / times * length, length, repeated + i * length);
  return repeated;
}

}  // namespace onnxlens::kernels::gemm
