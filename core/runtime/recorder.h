#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/value_window.h"

namespace onnxlens {

/// Records each step's time and statistics, and the first tensors up to a budget.
class Recorder final : public Observer {
 public:
  /// Unless `is_fused`, the nodes that one ONNX node became are recorded as one step.
  Recorder(const Module& module, bool is_fused);

  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) override;

  /// JSON: `{ steps, firstNaN, truncated }`.
  std::string describe() const;
  const ValueWindow& window() const { return window_; }

 private:
  struct OpenStep {
    double ms = 0;
    std::vector<std::string> outputs;
    bool has_nan = false;
  };

  void close_step(const Node& node, const OpenStep& step, size_t depth);

  ValueWindow window_;
  bool is_fused_;
  /// By depth.
  std::vector<OpenStep> open_;
  /// By `Source::order`.
  std::vector<size_t> times_run_;
  /// Each as JSON.
  std::vector<std::string> steps_;
  std::optional<size_t> first_nan_;
  bool is_truncated_ = false;
};

}  // namespace onnxlens
