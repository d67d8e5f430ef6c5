// A trace is several runs of the same feeds: one that records, perhaps an unfused one that finds the ONNX node behind a
// fault, and warm ones that are only timed.
#include <algorithm>
#include <cmath>

#include "base/clock.h"
#include "base/usage.h"
#include "runtime/step_timer.h"
#include "session/execution.h"
#include "session/trace_values.h"
#include "session/walk.h"

namespace onnxlens {
namespace {

bool has_float16(const Module& module) {
  bool has_any = false;
  for_each_value(module.graph,
                 [&](const Value& value) { has_any = has_any || value.type.element == ElementType::Float16; });
  return has_any;
}

/// The first fused step that does the work of this unfused one or, where that was folded away, of a later node.
size_t fused_step_for(const TracedStep& unfused, const std::vector<TracedStep>& steps) {
  const Source* source = unfused.node->sources.front();
  size_t later = steps.size() - 1;
  for (size_t index = steps.size(); index-- > 0;) {
    for (const Source* other : steps[index].node->sources) {
      if (other == source && steps[index].iteration == unfused.iteration) return index;
      if (other->order > source->order) later = index;
    }
  }
  return later;
}

class RecordedRun final : public Trace {
 public:
  RecordedRun(RunInputs inputs, TraceOptions options)
      : inputs_(std::move(inputs)),
        options_(options),
        variant_(options.is_fused ? inputs_.variants->usual() : inputs_.unfused()),
        recorder_(std::make_shared<Recorder>(options.is_fused)),
        values_(inputs_, *recorder_) {
    begin(variant_, recorder_);
    first_run_ = run_;
  }

  bool advance(double ms) override {
    const double deadline = now_ms() + ms;
    while (run_) {
      try {
        if (!advance_run(std::max(deadline - now_ms(), 0.0))) return false;
        begin_next_run();
      } catch (const Error&) {
        // The unfused graph packs its own weights, which may not fit. The fused record is still good without origins.
        if (phase_ != Phase::FindingOrigins) throw;
        unfused_recorder_.reset();
        begin_timing();
      }
      if (run_ && now_ms() >= deadline) return false;
    }
    return true;
  }

  Progress progress() const override { return first_run_->progress(); }
  const std::vector<NamedDatum>& outputs() const override { return first_run_->outputs(); }
  const TraceRecord& record() const override { return recorder_->record; }

  std::unique_ptr<Run> value(const std::string& name, size_t iteration,
                             const std::optional<std::string>& graph) override {
    return values_.get(name, iteration, graph);
  }

  std::unique_ptr<Walk> walk(const std::vector<WalkStop>& stops, bool may_replace) override {
    return start_walk(inputs_, stops, may_replace);
  }

  std::string structure() const override { return describe_structure(*variant_->module); }

 private:
  enum class Phase : uint8_t { Recording, FindingOrigins, Timing };

  void begin(const std::shared_ptr<Variant>& variant, std::shared_ptr<Observer> observer) {
    run_.reset();
    const int64_t before = usage().bytes;
    run_ = std::make_shared<Execution<Run>>(variant, inputs_.variants->threads(), inputs_.arguments, inputs_.seed,
                                            std::move(observer));
    held_bytes_ = peak_bytes_ = usage().bytes - before;
  }

  /// Other runs may come between two calls, so only what changes during one is this run's.
  bool advance_run(double ms) {
    const int64_t others = usage().bytes - held_bytes_;
    usage().peak_bytes = usage().bytes;
    (unfused_recorder_ ? unfused_recorder_ : recorder_)->resume();
    const bool is_finished = run_->advance(ms);
    held_bytes_ = usage().bytes - others;
    peak_bytes_ = std::max(peak_bytes_, usage().peak_bytes - others);
    return is_finished;
  }

  void begin_next_run() {
    TraceRecord& record = recorder_->record;
    if (phase_ == Phase::FindingOrigins) {
      take_origins();
      return begin_timing();
    }
    record.peak_bytes = peak_bytes_;
    if (phase_ == Phase::Timing) return timer_->end_run() ? begin(variant_, timer_) : run_.reset();

    record.resolution_ms = resolution_ms(1);
    // Fusion keeps float16 results wider, so an overflow may leave no sign in this run.
    const bool may_hide_origin = options_.is_fused && (record.first_nan || has_float16(*variant_->module));
    if (!may_hide_origin || record.steps.empty()) return begin_timing();
    phase_ = Phase::FindingOrigins;
    unfused_variant_ = inputs_.unfused();
    unfused_recorder_ = std::make_shared<Recorder>(false);
    begin(unfused_variant_, unfused_recorder_);
  }

  void begin_timing() {
    phase_ = Phase::Timing;
    run_.reset();
    if (!options_.is_warm || record().steps.empty() || std::isinf(clock_tick_ms())) return;
    timer_ = std::make_shared<StepTimer>(recorder_->record, options_.is_fused);
    begin(variant_, timer_);
  }

  void take_origins() {
    TraceRecord& record = recorder_->record;
    const TraceRecord& unfused = unfused_recorder_->record;
    if (record.first_nan && unfused.first_nan) record.first_nan->origin = unfused.steps[unfused.first_nan->step];
    if (unfused.first_overflow) {
      const TracedStep& origin = unfused.steps[unfused.first_overflow->step];
      record.first_overflow = {fused_step_for(origin, record.steps), origin};
    }
    unfused_recorder_.reset();
  }

  RunInputs inputs_;
  TraceOptions options_;
  std::shared_ptr<Variant> variant_;
  std::shared_ptr<Recorder> recorder_;
  TraceValues values_;
  /// The origins of faults point into its graph.
  std::shared_ptr<Variant> unfused_variant_;
  std::shared_ptr<Recorder> unfused_recorder_;
  std::shared_ptr<StepTimer> timer_;
  std::shared_ptr<Run> first_run_;
  /// The one under way; null at the end.
  std::shared_ptr<Run> run_;
  Phase phase_ = Phase::Recording;
  int64_t held_bytes_ = 0;
  int64_t peak_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Trace> record_run(const std::shared_ptr<Variants>& variants, std::vector<Datum> arguments,
                                  uint64_t seed, TraceOptions options) {
  return std::make_unique<RecordedRun>(RunInputs{variants, std::move(arguments), seed}, options);
}

}  // namespace onnxlens
