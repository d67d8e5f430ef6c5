#pragma once

#include <memory>
#include <string>
#include <vector>

#include "session/run.h"
#include "tensor/datum.h"

namespace onnxlens {

enum class Stage : uint8_t { Imported, Optimized };

/// A converted model, ready to run. Its runs and traces keep alive what they need of it.
class Program {
 public:
  virtual ~Program() = default;

  /// JSON: `{ inputs, outputs, warnings, renames }`. `inputs` is the order of positional feeds; it leaves out
  /// initializers, even when they can be fed.
  virtual std::string describe() const = 0;
  /// Those of `describe`. A run adds one when it is the first to meet a place where ONNX and onnxruntime part.
  virtual const std::vector<std::string>& warnings() const = 0;
  virtual std::string ir(Stage stage) const = 0;
  /// JSON.
  virtual std::string graph(Stage stage) const = 0;
  /// These three run the passes anew, up to the one that is named, and verify the IR after each.
  virtual std::string ir_after(const std::string& pass) const = 0;
  virtual std::string graph_after(const std::string& pass) const = 0;
  /// JSON: `[{ name, nodes, rules: { rule: times } }]`, in order.
  virtual std::string passes() const = 0;

  /// Checks the feeds' names, types and shapes, and returns a run that has not begun. `outputs` are ONNX names; with
  /// none, they are the model's outputs.
  virtual std::unique_ptr<Run> start(const std::vector<NamedDatum>& feeds, const std::vector<std::string>& outputs) = 0;
  virtual std::unique_ptr<Trace> start_trace(const std::vector<NamedDatum>& feeds, TraceOptions options) = 0;
  std::unique_ptr<Trace> trace(const std::vector<NamedDatum>& feeds, bool fused) {
    return start_trace(feeds, {.is_fused = fused});
  }

  /// Runs to the end.
  std::vector<NamedDatum> run(const std::vector<NamedDatum>& feeds, const std::vector<std::string>& outputs = {}) {
    return start(feeds, outputs)->finish();
  }
};

}  // namespace onnxlens
