#include "runtime/recorder.h"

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

std::string output_json(const Value& value, const Datum& datum, const kernels::reduce::Statistics& statistics) {
  JsonWriter json;
  json.open('{').key("name").text(value.name).key("type").text(type_name(Type::of(datum))).key("dims").open('[');
  for (const int64_t dim : shown_dims(value, datum)) json.integer(dim);
  // With no finite element these are infinite or NaN, which is written as null.
  const auto finite = static_cast<double>(statistics.count - statistics.nans - statistics.infinities);
  json.close(']')
      .key("min")
      .number(statistics.min)
      .key("max")
      .number(statistics.max)
      .key("mean")
      .number(statistics.sum / finite);
  json.key("nan")
      .integer(statistics.nans)
      .key("inf")
      .integer(statistics.infinities)
      .key("zeros")
      .integer(statistics.zeros);
  return json.close('}').take();
}

}  // namespace

Recorder::Recorder(const Module& module, bool is_fused)
    : window_(module), is_fused_(is_fused), times_run_(module.sources.size()) {}

void Recorder::on_value(const Value& value, const Datum& datum, size_t depth) {
  if (!is_fused_) window_.on_value(value, datum, depth);
}

void Recorder::on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) {
  if (open_.size() <= depth) open_.resize(depth + 1);
  OpenStep& step = open_[depth];
  step.ms += ms;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!is_fused_ && node.outputs[i]->name.empty()) continue;
    kernels::reduce::Statistics statistics;
    add_datum(statistics, *c.outputs()[i]);
    step.has_nan = step.has_nan || statistics.nans > 0;
    step.outputs.push_back(output_json(*node.outputs[i], *c.outputs()[i], statistics));
  }
  if (is_fused_ || !next || next->sources != node.sources) close_step(node, std::exchange(step, {}), depth);
}

void Recorder::close_step(const Node& node, const OpenStep& step, size_t depth) {
  const Source* first = node.sources.empty() ? nullptr : node.sources.front();
  const size_t iteration = first ? times_run_[first->order]++ : 0;
  if (step.has_nan && !first_nan_) {
    first_nan_ = steps_.size();
  } else if (depth > 0 && steps_.size() >= kMostSteps) {
    is_truncated_ = true;
    return;
  }
  JsonWriter json;
  json.open('{')
      .key("op")
      .text(is_fused_ || !first ? std::string(node.op->name()) : first->op)
      .key("ms")
      .number(step.ms);
  if (depth > 0) json.key("iteration").integer(static_cast<int64_t>(iteration));
  json.key("sources").open('[');
  NameIndex ids;
  for (const Source* source : node.sources) {
    if (ids.add(source->id)) json.text(source->id);
  }
  steps_.push_back(format(R"({},"outputs":[{}]})", json.close(']').take(), join(step.outputs, ",")));
}

std::string Recorder::describe() const {
  return format(R"({"steps":[{}],"firstNaN":{},"truncated":{}})", join(steps_, ","),
                first_nan_ ? std::to_string(*first_nan_) : "null", is_truncated_ ? "true" : "false");
}

}  // namespace onnxlens
