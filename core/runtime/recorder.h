#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/name_index.h"
#include "ir/module.h"
#include "runtime/interpreter.h"

namespace onnxlens {

/// Whether `trace.value(value.name)` means this value. A name of the main graph hides the same name in a region.
bool answers_to_its_name(const Value& value, size_t depth, const Module& module);

/// Records each step's time and statistics, and the first tensors up to a budget.
class Recorder final : public Observer {
 public:
  /// Unless `is_fused`, the nodes that one ONNX node became are recorded as one step.
  Recorder(const Module& module, bool is_fused);

  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) override;

  /// JSON: `{ steps, firstNaN, truncated }`.
  std::string describe() const;
  /// The value's first occurrence, if it was kept.
  std::optional<Datum> kept(const std::string& name) const;

 private:
  struct OpenStep {
    double ms = 0;
    std::vector<std::string> outputs;
    bool has_nan = false;
  };

  void close_step(const Node& node, const OpenStep& step, size_t depth);

  const Module* module_;
  bool is_fused_;
  /// By depth.
  std::vector<OpenStep> open_;
  /// By `Source::order`.
  std::vector<size_t> times_run_;
  /// Each as JSON.
  std::vector<std::string> steps_;
  std::optional<size_t> first_nan_;
  bool is_truncated_ = false;
  NameIndex seen_;
  std::vector<std::optional<Datum>> kept_;
  size_t kept_bytes_ = 0;
};

/// Stops a run at one occurrence of an ONNX value.
class ValueCatcher final : public Observer {
 public:
  ValueCatcher(const Module& module, std::string name, size_t iteration)
      : module_(&module), name_(std::move(name)), iteration_(iteration) {}

  void on_value(const Value& value, const Datum& datum, size_t depth) override;
  void on_step(const Node& /*node*/, const Node* /*next*/, const Evaluation& /*c*/, double /*ms*/,
               size_t /*depth*/) override {}

  /// Fails with `invalid-input` if the run did not reach it.
  NamedDatum caught() const;

 private:
  const Module* module_;
  std::string name_;
  size_t iteration_;
  size_t occurrences_ = 0;
  Datum datum_;
};

}  // namespace onnxlens
