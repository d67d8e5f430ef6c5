#pragma once

#include <vector>

#include "ir/trace_record.h"
#include "runtime/value_window.h"

namespace onnxlens {

/// Records each step's time and statistics, and the first tensors up to a budget.
class Recorder final : public Observer {
 public:
  /// Unless `is_fused`, the nodes that one ONNX node became are recorded as one step.
  Recorder(const Module& module, bool is_fused);

  void on_enter(const Graph& graph, size_t depth) override;
  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) override;

  const TraceRecord& record() const { return record_; }
  const ValueWindow& window() const { return window_; }

 private:
  void close_step(const Node& node, TracedStep step, size_t depth);

  ValueWindow window_;
  bool is_fused_;
  /// By depth.
  std::vector<TracedStep> open_;
  /// By `Source::order`.
  std::vector<size_t> times_run_;
  TraceRecord record_;
};

}  // namespace onnxlens
