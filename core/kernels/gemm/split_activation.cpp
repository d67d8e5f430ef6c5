#include "kernels/gemm/split_activation.h"

#include <algorithm>

#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {

void SplitActivation::store(const float* sums, const Epilogue& epilogue, float* out, size_t count) const {
  const float* const bias = epilogue.bias;
  const float* const residual = epilogue.residual;
  const v128_t scale = splat(epilogue.scale);
  const v128_t lowest = splat(low);
  const v128_t highest = splat(high);
  const auto result = [&](size_t i, size_t lanes) {
    v128_t x =
        multiply_add(load_partial(sums + i, lanes), scale, bias != nullptr ? load_partial(bias + i, lanes) : splat(0));
    if (residual != nullptr) x = wasm_f32x4_add(x, load_partial(residual + i, lanes));
    return clamp(x, lowest, highest);
  };
  size_t i = 0;
  for (; i + 4 <= count; i += 4) wasm_v128_store(out + i, result(i, 4));
  if (i < count) store_partial(out + i, result(i, count % 4), count % 4);
}

const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch) {
  if (values == nullptr || times == 1) return values;
  auto* const repeated = scratch.take<float>(checked_mul(rows * length, times));
  for (size_t i = 0; i < rows * times; ++i) std::copy_n(values + i / times * length, length, repeated + i * length);
  return repeated;
}

}  // namespace onnxlens::kernels::gemm
