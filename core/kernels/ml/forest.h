#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tensor/functions.h"

namespace onnxlens::kernels::ml {

/// Decision trees whose every test is `row[column] <= threshold`, so that walking them needs no branch.
struct Forest {
  struct Node {
    double threshold = 0;
    uint32_t column = 0;
    /// Where to go when the test fails and when it holds. A leaf leads to itself.
    uint32_t next[2] = {};
    /// A leaf's first weight, or 0.
    uint32_t weight = 0;
  };
  struct Weight {
    double value = 0;
    uint32_t target = 0;
    /// The same leaf's next weight, or 0.
    uint32_t next = 0;
  };

  /// Column 2f is feature f and column 2f + 1 its negative.
  size_t features = 0;
  size_t targets = 0;
  /// Sum, Min or Max.
  ReduceFunction aggregate = ReduceFunction::Sum;
  std::vector<Node> nodes;
  /// The first is not used.
  std::vector<Weight> weights = {{}};
  std::vector<uint32_t> roots;
};

/// `x` has `stride` features a row, and `scores` a target for each row. One that no leaf adds to is 0.
void predict(const Forest& forest, const double* x, size_t rows, size_t stride, double* scores);

}  // namespace onnxlens::kernels::ml
