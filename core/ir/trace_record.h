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

struct TracedCost {
  double multiply_adds = 0;
  /// Of the stored constants that are read, before any packing.
  double weight_bytes = 0;
  double output_bytes = 0;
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
  /// How many steps ended before it, with those of a long Loop that were not kept.
  size_t position = 0;
  TracedCost cost;
  std::vector<TracedValue> outputs;
};

/// Where something first went wrong.
struct TracedFault {
  /// An index into `TraceRecord::steps`.
  size_t step = 0;
  /// In a fused trace: the ONNX node at fault, as an unfused run recorded it.
  std::optional<TracedStep> origin;
};

struct TraceRecord {
  std::vector<TracedStep> steps;
  std::optional<TracedFault> first_nan;
  /// The first float16 result that was too large for its type.
  std::optional<TracedFault> first_overflow;
  /// Whether a long Loop made more steps than are kept.
  bool is_truncated = false;
  /// Over all steps, kept or not. A weight that several read counts once.
  TracedCost total;
  /// The most memory that the last run held at once, besides weights and feeds.
  int64_t peak_bytes = 0;
  /// How many warm runs the times come from. With none, they are those of the first run.
  size_t timed_runs = 0;
  /// A step's time means nothing below this. It is infinite where the host's clock stands still.
  double resolution_ms = 0;
};

}  // namespace onnxlens
