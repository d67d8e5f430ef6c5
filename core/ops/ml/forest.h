#pragma once

#include <span>
#include <vector>

#include "ir/op.h"
#include "tensor/functions.h"

namespace onnxlens {

/// Decision trees as a model gives them. Nodes are named by their place in `nodes`; nothing has been checked.
struct Trees {
  /// Numbered as by ONNX's TreeEnsemble.
  enum class Test : uint8_t { LessOrEqual, Less, GreaterOrEqual, Greater, Equal, NotEqual, Member, Leaf };

  struct Node {
    Test test = Test::Leaf;
    bool nan_is_true = false;
    int64_t feature = 0;
    /// What the feature is compared with: one value, or for Member, the set.
    std::span<const double> values;
    int64_t if_true = 0;
    int64_t if_false = 0;
  };
  struct Weight {
    int64_t leaf = 0;
    int64_t target = 0;
    double value = 0;
  };

  std::vector<Node> nodes;
  std::vector<Weight> weights;
  Dims roots;
  int64_t targets = 1;
  ReduceFunction aggregate = ReduceFunction::Sum;
};

/// From numbers [rows, features] to float64 [rows, targets]. Rejects trees that are not well formed.
OpPtr forest_op(const Trees& trees);

}  // namespace onnxlens
