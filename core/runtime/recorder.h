#pragma once

#include <vector>

#include "ir/trace_record.h"
#include "runtime/overflow.h"
#include "runtime/value_window.h"

namespace onnxlens {

/// Whether a step ends with this node. Unless `is_fused`, the nodes that one ONNX node became are one step.
inline bool ends_step(const Node& node, const Node* next, bool is_fused) {
  return is_fused || !next || next->sources != node.sources;
}

/// Records each step's time, cost and statistics and, unless it is fused, the first tensors up to a budget.
class Recorder final : public Observer {
 public:
  explicit Recorder(bool is_fused) : is_fused_(is_fused) {}

  /// Call it before the run goes on, since the engine may have run something else meanwhile.
  void resume();
  void on_enter(const Graph& graph, size_t depth) override;
  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) override;

  /// Whether the main graph or a region has begun.
  bool has_entered(const Graph& graph) const;
  const ValueWindow& window() const { return window_; }

  TraceRecord record;

 private:
  /// A graph that is under way.
  struct Level {
    size_t iteration = 0;
    TracedStep step;
    bool has_overflowed = false;
    OverflowWatch overflow;
  };

  void count_weights(const Node& node, const Evaluation& c, Level& level);
  void close_step(const Node& node, Level& level, size_t depth);

  bool is_fused_;
  ValueWindow window_;
  /// By depth.
  std::vector<Level> levels_;
  /// By `Subgraph::number`.
  std::vector<size_t> times_entered_;
  size_t steps_closed_ = 0;
  double multiply_adds_seen_ = 0;
  NameIndex weights_seen_;
};

}  // namespace onnxlens
