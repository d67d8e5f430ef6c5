#include "runtime/recorder.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/usage.h"
#include "runtime/summary.h"

namespace onnxlens {
namespace {

// Steps of the main graph are always recorded; this bounds what a long Loop adds.
constexpr size_t kMostSteps = 100'000;

}  // namespace

void Recorder::resume() {
  take_algorithm();
  multiply_adds_seen_ = usage().multiply_adds;
}

void Recorder::on_enter(const Graph& graph, size_t depth) {
  const size_t number = number_of(graph.subgraph);
  if (times_entered_.size() <= number) times_entered_.resize(number + 1);
  if (levels_.size() <= depth) levels_.resize(depth + 1);
  levels_[depth].iteration = times_entered_[number]++;
  // Planning may have run kernels.
  resume();
}

bool Recorder::has_entered(const Graph& graph) const {
  const size_t number = number_of(graph.subgraph);
  return number < times_entered_.size() && times_entered_[number] > 0;
}

void Recorder::on_value(const Value& value, const Datum& datum, size_t depth) {
  if (!is_fused_) window_.on_value(value, datum, depth);
}

void Recorder::on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) {
  Level& level = levels_[depth];
  TracedStep& step = level.step;
  step.ms += ms;
  step.cost.multiply_adds += usage().multiply_adds - std::exchange(multiply_adds_seen_, usage().multiply_adds);
  if (is_fused_) step.algorithm = take_algorithm();
  count_weights(node, c, level);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Datum& datum = *c.outputs()[i];
    const bool is_shown = is_fused_ || !node.outputs[i]->name.empty();
    const bool is_watched = !is_fused_ && !record.first_overflow && is_float16(datum);
    if (!is_shown && !is_watched) continue;
    TracedValue summary = summarize(*node.outputs[i], datum);
    if (is_watched && level.overflow.has_overflowed(node, c, summary)) level.has_overflowed = true;
    if (!is_shown) continue;
    step.outputs.push_back(std::move(summary));
    step.cost.output_bytes += stored_size(datum);
  }
  if (ends_step(node, next, is_fused_)) close_step(node, level, depth);
}

void Recorder::count_weights(const Node& node, const Evaluation& c, Level& level) {
  for (size_t i = 0; i < c.input_count(); ++i) {
    const Value* operand = node.inputs[i];
    // Before any pass, a constant without a name is one that a converter made up.
    if (!operand || !operand->constant || operand->producer || (!is_fused_ && operand->name.empty())) continue;
    const double bytes = stored_size(c.datum(i));
    level.step.cost.weight_bytes += bytes;
    if (level.iteration == 0 && weights_seen_.add(std::to_string(operand->constant->id())))
      record.total.weight_bytes += bytes;
  }
}

void Recorder::close_step(const Node& node, Level& level, size_t depth) {
  TracedStep step = std::exchange(level.step, {});
  step.position = steps_closed_++;
  record.total.multiply_adds += step.cost.multiply_adds;
  record.total.output_bytes += step.cost.output_bytes;

  const auto has_nan = [](const TracedValue& output) { return output.nans > 0; };
  const bool is_first_nan = !record.first_nan && std::ranges::any_of(step.outputs, has_nan);
  const bool is_first_overflow = std::exchange(level.has_overflowed, false);
  if (is_first_nan) record.first_nan = {record.steps.size()};
  if (is_first_overflow) record.first_overflow = {record.steps.size()};
  if (!is_first_nan && !is_first_overflow && depth > 0 && record.steps.size() >= kMostSteps) {
    record.is_truncated = true;
    return;
  }
  step.node = &node;
  step.op = is_fused_ || node.sources.empty() ? std::string(node.op->name()) : node.sources.front()->op;
  if (depth > 0) step.iteration = level.iteration;
  record.steps.push_back(std::move(step));
}

}  // namespace onnxlens
