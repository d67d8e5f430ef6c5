#pragma once

#include <vector>

#include "ir/op.h"

// Operators that run regions. `results` are their results' types.
namespace onnxlens {

/// How the steps of a loop read or write one of its tensors.
struct ScanAxis {
  int64_t axis = 0;
  bool reversed = false;
  /// For an output: the type of one step's part, which shapes the result when there are no steps.
  Type part;
};

struct LoopLayout {
  /// How many values pass from each step to the next. They come first among the body's results.
  size_t carried = 0;
  std::vector<ScanAxis> inputs;
  std::vector<ScanAxis> outputs;
};

/// (condition), with a region for true and one for false.
OpPtr if_op(std::vector<Type> results);
/// (tensor), with a region that changes its elements but not its type or shape.
OpPtr apply_op(const Type& result);
/// (trip count?, condition?, carried...). The body takes the step's number and a condition, in these shapes, before
/// the carried values, and gives a condition first.
OpPtr loop_op(std::vector<Type> results, LoopLayout layout, Dims number_dims, Dims condition_dims);
/// (carried..., scanned...).
OpPtr scan_op(std::vector<Type> results, LoopLayout layout);
/// (lengths?, carried..., scanned...): a scan of each entry along a leading batch axis, its outputs padded with zeros.
OpPtr batched_scan_op(std::vector<Type> results, LoopLayout layout);
/// (sequence, others...), `operands` in all. The body takes an item of each that is a sequence, and the rest whole.
OpPtr sequence_map_op(std::vector<Type> results, size_t operands);

}  // namespace onnxlens
