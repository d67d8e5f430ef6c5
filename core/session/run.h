#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/trace_record.h"
#include "tensor/datum.h"

namespace onnxlens {

class Walk;
struct WalkStop;

struct Progress {
  size_t done = 0;
  size_t total = 0;
};

/// One execution, which can pause between operators. Several may be under way at once; destroy one to cancel it.
class Run {
 public:
  virtual ~Run() = default;

  /// Runs operators for about `ms`, and returns whether the run has finished. After an error it cannot go on.
  virtual bool advance(double ms) = 0;
  /// In operators of the main graph.
  virtual Progress progress() const = 0;
  /// Of a finished run. They hold their own memory, and can be fed to any program.
  virtual const std::vector<NamedDatum>& outputs() const = 0;

  const std::vector<NamedDatum>& finish() {
    advance(std::numeric_limits<double>::infinity());
    return outputs();
  }
};

struct TraceOptions {
  /// Records what a run executes, in place of one step for each ONNX node.
  bool is_fused = false;
  /// Runs again until the times are warm and the clock resolves them.
  bool is_warm = true;
};

/// A run that records each step.
class Trace : public Run {
 public:
  /// Of a finished trace.
  virtual const TraceRecord& record() const = 0;
  /// The record as JSON: `{ steps, firstNaN, truncated, ... }`. `firstNaN` is an index into `steps`, or null.
  std::string describe() const;
  /// A run whose one output is that ONNX value. It has nothing to do if the trace kept the value. `graph` is the id of
  /// the graph that defines it, which is empty for the main graph. Without one, the name must be of the main graph, or
  /// of one other that ran.
  virtual std::unique_ptr<Run> value(const std::string& name, size_t iteration,
                                     const std::optional<std::string>& graph) = 0;
  std::unique_ptr<Run> value(const std::string& name, size_t iteration) { return value(name, iteration, std::nullopt); }
  /// See session/walk.h.
  virtual std::unique_ptr<Walk> walk(const std::vector<WalkStop>& stops, bool may_replace) = 0;
  virtual std::string structure() const = 0;
};

}  // namespace onnxlens
