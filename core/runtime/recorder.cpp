#include "runtime/recorder.h"

#include <algorithm>

#include "base/algorithm.h"
#include "kernels/elementwise/cast.h"
#include "kernels/reduce/statistics.h"

namespace onnxlens {
namespace {

// Steps of the main graph are always recorded; this bounds what a long Loop adds.
constexpr size_t kMostSteps = 100'000;

void add_datum(kernels::reduce::Statistics& statistics, const Datum& datum) {
  if (datum.kind() == DatumKind::Map) add_datum(statistics, datum.values());
  if (datum.kind() == DatumKind::Sequence) {
    for (const Datum& item : datum.items()) add_datum(statistics, item);
  }
  if (datum.kind() == DatumKind::Tensor && kernels::elementwise::can_cast(datum.tensor().type())) {
    kernels::reduce::add_statistics(statistics, datum.tensor().bytes(), datum.tensor().type(), datum.tensor().size());
  }
}

/// In ONNX's layout.
Dims shown_dims(const Value& value, const Datum& datum) {
  if (datum.kind() == DatumKind::Sequence) return {std::ssize(datum.items())};
  if (datum.kind() == DatumKind::Map) return datum.keys().dims();
  if (datum.kind() == DatumKind::None) return {};
  Dims dims = datum.tensor().dims();
  if (value.layout.size() != dims.size()) return dims;
  for (size_t axis = 0; axis < dims.size(); ++axis)
    dims[static_cast<size_t>(value.layout[axis])] = datum.tensor().dims()[axis];
  return dims;
}

TracedValue summarize(const Value& value, const Datum& datum) {
  kernels::reduce::Statistics statistics;
  add_datum(statistics, datum);
  const auto finite = static_cast<double>(statistics.count - statistics.nans - statistics.infinities);
  return {.value = &value,
          .type = type_name(Type::of(datum)),
          .dims = shown_dims(value, datum),
          .min = statistics.min,
          .max = statistics.max,
          .mean = statistics.sum / finite,
          .nans = statistics.nans,
          .infinities = statistics.infinities,
          .zeros = statistics.zeros};
}

}  // namespace

Recorder::Recorder(const Module& module, bool is_fused)
    : window_(module), is_fused_(is_fused), times_run_(module.sources.size()) {}

void Recorder::on_enter(const Graph& /*graph*/, size_t depth) {
  if (open_.size() <= depth) open_.resize(depth + 1);
  // Planning may have run kernels.
  take_algorithm();
}

void Recorder::on_value(const Value& value, const Datum& datum, size_t depth) {
  if (!is_fused_) window_.on_value(value, datum, depth);
}

void Recorder::on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) {
  TracedStep& step = open_[depth];
  step.ms += ms;
  if (is_fused_) step.algorithm = take_algorithm();
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Value& value = *node.outputs[i];
    if (is_fused_ || !value.name.empty()) step.outputs.push_back(summarize(value, *c.outputs()[i]));
  }
  if (is_fused_ || !next || next->sources != node.sources) close_step(node, std::exchange(step, {}), depth);
}

void Recorder::close_step(const Node& node, TracedStep step, size_t depth) {
  const Source* first = node.sources.empty() ? nullptr : node.sources.front();
  const size_t iteration = first ? times_run_[first->order]++ : 0;
  const auto has_nan = [](const TracedValue& output) { return output.nans > 0; };
  if (!record_.first_nan && std::ranges::any_of(step.outputs, has_nan)) {
    record_.first_nan = record_.steps.size();
  } else if (depth > 0 && record_.steps.size() >= kMostSteps) {
    record_.is_truncated = true;
    return;
  }
  step.node = &node;
  step.op = is_fused_ || !first ? std::string(node.op->name()) : first->op;
  if (depth > 0) step.iteration = iteration;
  record_.steps.push_back(std::move(step));
}

}  // namespace onnxlens
