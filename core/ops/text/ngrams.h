#pragma once

#include "ir/op.h"

namespace onnxlens {

struct NgramOptions {
  /// The tokens of all 1-grams, then of all 2-grams, and so on.
  Tensor pool;
  /// Where in the pool each length begins.
  Dims starts;
  /// For each n-gram of the pool, its column in the result.
  Dims columns;
  int64_t shortest = 1;
  int64_t longest = 1;
  /// An n-gram's tokens are evenly spaced, with up to this many others between each two.
  int64_t most_skipped = 0;
};

/// From tokens [n] or [rows, n] to the float32 count of each n-gram, [columns] or [rows, columns].
OpPtr count_ngrams_op(const NgramOptions& options);

}  // namespace onnxlens
