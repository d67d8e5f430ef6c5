#pragma once

#include <optional>

#include "runtime/recorder.h"
#include "session/run.h"
#include "session/variant.h"

namespace onnxlens {

/// All that it takes to repeat a run exactly.
struct RunInputs {
  std::shared_ptr<Variants> variants;
  std::vector<Datum> arguments;
  uint64_t seed = 0;

  /// The variant that has a step for each ONNX node.
  std::shared_ptr<Variant> unfused() const { return variants->get(variants->usual()->outputs, Passes::DeadCode); }
};

/// Gives any ONNX value of a recorded run, and runs again for those that were not kept.
class TraceValues {
 public:
  TraceValues(const RunInputs& inputs, const Recorder& recorder) : inputs_(&inputs), recorder_(&recorder) {}

  /// As `Trace::value`.
  std::unique_ptr<Run> get(const std::string& name, size_t iteration, const std::optional<std::string>& graph);

 private:
  const Value& identify(const std::string& name, const std::optional<std::string>& graph) const;

  const RunInputs* inputs_;
  const Recorder* recorder_;
  std::shared_ptr<ValueWindow> replayed_;
};

}  // namespace onnxlens
