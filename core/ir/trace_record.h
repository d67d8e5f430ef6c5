#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/graph.h"

// What a trace holds, as plain data. It points into the graphs that ran, which the trace keeps alive.
namespace onnxlens {

/// One result of a step.
struct TracedValue {
  const Value* value = nullptr;
  /// As in a model's description: `float32`, `sequence<int64>`.
  std::string type;
  /// In ONNX's layout. For a sequence or a map, its length.
  Dims dims;
  /// Over the finite elements. Without any, these are not finite themselves.
  double min = 0;
  double max = 0;
  double mean = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t zeros = 0;
};

struct TracedStep {
  /// The last IR node of the step. Its sources are the ONNX nodes behind the step.
  const Node* node = nullptr;
  /// The ONNX operator's type or, in a fused trace, the IR operator's.
  std::string op;
  /// What the kernel chose, in a fused trace. Null for one that has no choice.
  const char* algorithm = nullptr;
  double ms = 0;
  /// Inside a region: how many times the region had run before.
  std::optional<size_t> iteration;
  std::vector<TracedValue> outputs;
};

struct TraceRecord {
  std::vector<TracedStep> steps;
  /// An index into `steps`.
  std::optional<size_t> first_nan;
  /// Whether a long Loop made more steps than are kept.
  bool is_truncated = false;
};

}  // namespace onnxlens
