#pragma once

#include <optional>

#include "ir/op.h"

// With a seed, an operator gives the same values in every run, and new ones each time that a loop repeats it.
namespace onnxlens {

using Seed = std::optional<double>;

struct Distribution {
  bool is_normal = false;
  /// A value is `offset + scale * x`, where x is standard normal or uniform in [0, 1).
  double offset = 0;
  double scale = 1;
};

/// (shape, like?). An `Unknown` type stands for that of `like`.
OpPtr random_op(Distribution distribution, ElementType type, Seed seed);
/// From log-probabilities [rows, classes], which need not be normalised, to int64 [rows, samples].
OpPtr multinomial_op(int64_t samples, Seed seed);

}  // namespace onnxlens
