#pragma once

#include <cmath>

#include "base/scratch.h"
#include "kernels/elementwise/unary.h"
#include "kernels/gemm/epilogue.h"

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

  void finish(float* row, size_t count) const {
    if (rest.function != UnaryFunction::Identity) elementwise::unary(rest, row, row, count);
  }

  float low = -INFINITY;
  float high = INFINITY;
  Activation rest;
};

/// Each row `times` times over, so that several pixels of few channels can be handled as one. Null stays null.
const float* repeat_rows(const float* values, size_t rows, size_t length, size_t times, Scratch& scratch);

}  // namespace onnxlens::kernels::gemm
