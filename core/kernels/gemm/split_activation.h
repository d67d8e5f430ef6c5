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
  void store(const float* sums, const Epilogue& epilogue, float* out, size_t count) const {
    store_bounded(sums, 0, epilogue, out, 0, 1, count);
  }

  /// Stores and finishes `rows` rows that share a bias.
  void store_rows(const float* sums, size_t sum_stride, const Epilogue& epilogue, float* out, size_t stride,
                  size_t rows, size_t count) const {
    store_bounded(sums, sum_stride, epilogue, out, stride, rows, count);
    finish_rows(out, stride, rows, count);
  }

  /// As `store_bounded`, for as many columns as make whole groups of sixteen, which it returns. Each vector of sums
  /// first passes through `prepare(vector, group's column, constant offset from it)`.
  template <class Sum, class Prepare>
  size_t store_groups(const Sum* sums, size_t sum_stride, const Prepare& prepare, const Epilogue& epilogue, float* out,
                      size_t stride, size_t rows, size_t count) const {
    using Group = Floats<4>;
    const size_t whole = count - count % Group::kLanes;
    const Group scale = Group::all(splat(epilogue.scale));
    const v128_t lowest = splat(low), highest = splat(high);
    const float* const bias = epilogue.bias;
    const float* residual = epilogue.residual;
#pragma clang loop unroll(disable)
    for (; rows > 0; --rows, sums += sum_stride, out += stride) {
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < whole; i += Group::kLanes) {
        const Sum* const from = opaque(sums + i);
        const Group products = Group::each([&](size_t v) { return prepare(load_in_order(from + 4 * v), i, 4 * v); });
        Group x = (bias != nullptr ? Group::load(bias + i) : Group::all(splat(0))).plus(products, scale);
        if (residual != nullptr) x = x + Group::load(residual + i);
        x.clamped(lowest, highest).store(out + i);
      }
      if (residual != nullptr && rows > 1) residual += stride;
    }
    return whole;
  }

  /// The two halves of `store_rows`.
  void store_bounded(const float* sums, size_t sum_stride, const Epilogue& epilogue, float* out, size_t stride,
                     size_t rows, size_t count) const;
  void finish_rows(float* first, size_t stride, size_t rows, size_t count) const {
    if (rest.function != UnaryFunction::Identity) apply_rest(first, stride, rows, count);
  }

  void finish(float* row, size_t count) const {
    if (rest.function != UnaryFunction::Identity) elementwise::unary(rest, row, row, count);
  }

  float low = -INFINITY;
  float high = INFINITY;
  Activation rest;

 private:
  void apply_rest(float* first, size_t stride, size_t rows, size_t count) const;
};

}  // namespace onnxlens::kernels::gemm
