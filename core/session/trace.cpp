#include "base/algorithm.h"
#include "base/work.h"
#include "runtime/recorder.h"
#include "session/execution.h"
#include "session/feeds.h"

namespace onnxlens {
namespace {

class FinishedRun final : public Run {
 public:
  explicit FinishedRun(NamedDatum output) : outputs_{std::move(output)} {}
  bool advance(double /*ms*/) override { return true; }
  Progress progress() const override { return {}; }
  const std::vector<NamedDatum>& outputs() const override { return outputs_; }

 private:
  std::vector<NamedDatum> outputs_;
};

/// Runs again for one value.
class Replay final : public Execution<Run> {
 public:
  using Execution::Execution;

 private:
  std::vector<NamedDatum> collect() const override { return {static_cast<const ValueWindow&>(observer()).first()}; }
};

/// In the graph itself or else in a region.
const Value* find_anywhere(const Graph& graph, const std::string& name) {
  const Value* found = nullptr;
  for_each_value(graph, [&](const Value& value) {
    if (!found && !name.empty() && (value.name == name || value.spelling == name)) found = &value;
  });
  return found;
}

class RecordedRun final : public Execution<Trace> {
 public:
  RecordedRun(const std::shared_ptr<Variants>& variants, std::vector<Datum> arguments, uint64_t seed, bool fused)
      : Execution(fused ? variants->usual() : variants->get(variants->usual()->outputs, Passes::DeadCode),
                  variants->threads(), arguments, seed, std::make_unique<Recorder>(variants->module(), fused)),
        variants_(variants),
        arguments_(std::move(arguments)),
        seed_(seed) {}

  bool advance(double ms) override {
    // Another run may have had its turn since the last call.
    take_algorithm();
    return Execution::advance(ms);
  }

  const TraceRecord& record() const override { return recorder().record(); }

  std::unique_ptr<Run> value(const std::string& name, size_t iteration) override {
    const Module& module = variants_->module();
    const Value* value = module.find(name) ? module.find(name) : find_anywhere(module.graph, name);
    if (!value) fail_unknown_value(module, name);
    const Datum* kept = recorder().window().find(value->name, iteration);
    if (!kept && replayed_) kept = replayed_->find(value->name, iteration);
    if (kept || value->constant) {
      const WorkBudget budget;
      return std::make_unique<FinishedRun>(NamedDatum{value->name, kept ? *kept : value->constant->load()});
    }
    const std::vector<const Value*>& outputs = variants_->usual()->outputs;
    std::shared_ptr<Variant> variant = variants_->get(outputs, Passes::DeadCode);
    const Value* twin = find_anywhere(*variant->graph, name);
    const bool is_live = twin && (twin->producer || !value->producer);
    // The trace never ran dead code, so what follows this value might fail.
    if (!is_live) variant = variants_->get(outputs, Passes::None);
    replayed_ = std::make_shared<ValueWindow>(module, value->name, iteration, is_live);
    return std::make_unique<Replay>(variant, variants_->threads(), arguments_, seed_, replayed_);
  }

 private:
  const Recorder& recorder() const { return static_cast<const Recorder&>(observer()); }

  std::shared_ptr<Variants> variants_;
  std::vector<Datum> arguments_;
  uint64_t seed_;
  std::shared_ptr<ValueWindow> replayed_;
};

}  // namespace

std::unique_ptr<Trace> start_trace(const std::shared_ptr<Variants>& variants, std::vector<Datum> arguments,
                                   uint64_t seed, bool fused) {
  return std::make_unique<RecordedRun>(variants, std::move(arguments), seed, fused);
}

}  // namespace onnxlens
