#pragma once

#include <cstddef>

#include "base/scratch.h"
#include "kernels/gemm/epilogue.h"

// Correlation along one axis by a short Fourier transform. It has the shape of Winograd's algorithm: transform the
// inputs and the filter, multiply them point by point, and transform back. Its points lie on the unit circle, so it
// stays accurate with a long filter, where Winograd's does not. A complex product is three real ones, with phases a
// third of a turn apart.
namespace onnxlens::kernels::conv::fourier {

inline constexpr size_t kMostInputs = 48;

/// For an even number of inputs. The frequencies zero and one half are real, and take one point each.
constexpr size_t point_count(size_t inputs) { return inputs / 2 * 3 - 1; }

/// A matrix whose rows are the weights of some sums of vectors.
struct Transform {
  /// Writes the first `count` sums, `stride` apart. `vectors` are read, and `room` filled, in whole groups of eight.
  void apply(const float* const* vectors, size_t width, float* room, size_t count, float* out, size_t stride,
             const gemm::Epilogue& epilogue = {}) const;

  const float* weights = nullptr;
  size_t terms = 0;
};

struct Transforms {
  /// The matrices live in `scratch`.
  Transforms(size_t outputs, size_t taps, Scratch& scratch);

  Transform input;
  Transform filter;
  Transform output;
};

}  // namespace onnxlens::kernels::conv::fourier
