#include "kernels/gemm/split_activation.h"

#include <algorithm>

namespace onnxlens::kernels::gemm {

void SplitActivation::store_bounded(const float* sums, size_t sum_stride, const Epilogue& epilogue, float* out,
                                    size_t stride, size_t rows, size_t count) const {
  const auto as_it_is = [](v128_t x, size_t, size_t) { return x; };
  const size_t stored = store_groups(sums, sum_stride, as_it_is, epilogue, out, stride, rows, count);
  const float *const bias = epilogue.bias, *const residual = epilogue.residual;
  const v128_t scale = splat(epilogue.scale), lowest = splat(low), highest = splat(high);
  const auto store_column = [&](size_t column, size_t lanes) __attribute__((always_inline)) {
    const v128_t addend = bias != nullptr ? load_partial(bias + column, lanes) : splat(0);
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < rows; ++row) {
      v128_t x = multiply_add(load_partial(sums + row * sum_stride + column, lanes), scale, addend);
      if (residual != nullptr) x = wasm_f32x4_add(x, load_partial(residual + row * stride + column, lanes));
      store_partial(out + row * stride + column, clamp(x, lowest, highest), lanes);
    }
  };
  size_t column = stored;
#pragma clang loop unroll(disable)
  for (; column + 4 <= count; column += 4) store_column(column, 4);
  if (column < count) store_column(column, count - column);
}

void SplitActivation::apply_rest(float* first, size_t stride, size_t rows, size_t count) const {
  if (stride == count) return finish(first, rows * count);
#pragma clang loop unroll(disable)
  for (size_t row = 0; row < rows; ++row) finish(first + row * stride, count);
}

const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch) {
  if (values == nullptr || times == 1) return values;
  auto* const repeated = scratch.take<float>(checked_mul(rows * length, times));
  for (size_t i = 0; i < rows * times; ++i) std::copy_n(values + i / times * length, length, repeated + i * length);
  return repeated;
}

}  // namespace onnxlens::kernels::gemm
