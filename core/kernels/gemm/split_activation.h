#pragma once

#include <cmath>

#include "kernels/elementwise/unary.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/simd/vector_math.h"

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

  /// The same for sums that `load_sums(index, lanes)` makes on the way.
  template <class LoadSums>
  void store_from(const LoadSums& load_sums, const Epilogue& epilogue, float* out, size_t count) const {
    const float* const bias = epilogue.bias;
    const float* const residual = epilogue.residual;
    const v128_t scale = splat(epilogue.scale);
    const v128_t lowest = splat(low);
    const v128_t highest = splat(high);
    const auto result = [&](size_t i, size_t lanes) {
      v128_t x = multiply_add(load_sums(i, lanes), scale, bias != nullptr ? load_partial(bias + i, lanes) : splat(0));
      if (residual != nullptr) x = wasm_f32x4_add(x, load_partial(residual + i, lanes));
      return clamp(x, lowest, highest);
    };
    size_t i = 0;
#pragma clang loop unroll(disable)
    for (; i + 4 <= count; i += 4) wasm_v128_store(out + i, result(i, 4));
    if (i < count) store_partial(out + i, result(i, count % 4), count % 4);
  }

  void finish(float* row, size_t count) const {
    if (rest.function != UnaryFunction::Identity) elementwise::unary(rest, row, row, count);
  }

  float low = -INFINITY;
  float high = INFINITY;
  Activation rest;
};

}  // namespace onnxlens::kernels::gemm
