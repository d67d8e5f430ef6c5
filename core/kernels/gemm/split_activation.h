#pragma once

#include <cmath>

#include "kernels/elementwise/unary.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::gemm {

/// An activation in two parts: bounds that a kernel applies in registers, and a rest that runs over the stored row.
struct SplitActivation {
  explicit SplitActivation(const Activation& activation) {
    if (activation.function == UnaryFunction::Relu) {
      low = 0;
    } else if (activation.function == UnaryFunction::Clip) {
      low = activation.alpha;
      high = activation.beta;
    } else {
      rest = activation;
    }
  }

  /// Stores sums after the epilogue's scale, bias and residual, and these bounds. `sums` may be `out`.
  void store(const float* sums, const Epilogue& epilogue, float* out, size_t count) const;

  /// Stores and finishes `rows` rows that share a bias.
  void store_rows(const float* sums, size_t sum_stride, const Epilogue& epilogue, float* out, size_t stride,
                  size_t rows, size_t count) const;

  /// As `store`, for sums that `load_sums(index, offset, lanes)` makes on the way. `offset` is a constant.
  template <class LoadSums>
  void store_from(const LoadSums& load_sums, const Epilogue& epilogue, float* out, size_t count) const {
    const float* const bias = epilogue.bias;
    const float* const residual = epilogue.residual;
    const v128_t scale = splat(epilogue.scale);
    const v128_t lowest = splat(low);
    const v128_t highest = splat(high);
    const auto result = [&](size_t i, size_t lanes) {
      v128_t x =
          multiply_add(load_sums(i, 0, lanes), scale, bias != nullptr ? load_partial(bias + i, lanes) : splat(0));
      if (residual != nullptr) x = wasm_f32x4_add(x, load_partial(residual + i, lanes));
      return clamp(x, lowest, highest);
    };
    using Eight = Floats<2>;
    size_t i = 0;
#pragma clang loop unroll(disable)
    for (; i + 8 <= count; i += 8) {
      const Eight sums = Eight::each([&](size_t v) { return load_sums(i, 4 * v, 4); });
      Eight x = (bias != nullptr ? Eight::load(bias + i) : Eight::all(splat(0))).plus(sums, Eight::all(scale));
      if (residual != nullptr) x = x + Eight::load(residual + i);
      x.clamped(lowest, highest).store(out + i);
    }
#pragma clang loop unroll(disable)
    for (; i < count; i += 4) store_partial(out + i, result(i, count - i), count - i);
  }

  void finish(float* row, size_t count) const {
    if (rest.function != UnaryFunction::Identity) elementwise::unary(rest, row, row, count);
  }

  float low = -INFINITY;
  float high = INFINITY;
  Activation rest;
};

}  // namespace onnxlens::kernels::gemm
