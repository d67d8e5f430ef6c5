// A trace as JSON, for hosts that cannot read C++ structs. wasm/api/types.ts describes the fields.
#include "base/json.h"
#include "base/name_index.h"
#include "session/run.h"

namespace onnxlens {
namespace {

void write_value(JsonWriter& json, const TracedValue& output) {
  json.open('{').key("name").text(output.value->name);
  if (output.value->subgraph) json.key("graph").text(output.value->subgraph->id);
  json.key("type").text(output.type).key("dims").open('[');
  for (const int64_t dim : output.dims) json.integer(dim);
  json.close(']').key("min").number(output.min).key("max").number(output.max).key("mean").number(output.mean);
  json.key("nan").integer(output.nans).key("inf").integer(output.infinities).key("zeros").integer(output.zeros);
  json.close('}');
}

void write_cost(JsonWriter& json, const TracedCost& cost) {
  // These are whole, and integers are much quicker to write.
  json.key("multiplyAdds").integer(static_cast<int64_t>(cost.multiply_adds));
  json.key("weightBytes").integer(static_cast<int64_t>(cost.weight_bytes));
  json.key("outputBytes").integer(static_cast<int64_t>(cost.output_bytes));
}

void write_step(JsonWriter& json, const TracedStep& step, size_t index) {
  json.open('{').key("index").integer(static_cast<int64_t>(index)).key("op").text(step.op).key("ms").number(step.ms);
  write_cost(json, step.cost);
  const Subgraph* subgraph = step.node->sources.empty() ? nullptr : step.node->sources.back()->subgraph;
  if (subgraph) json.key("graph").text(subgraph->id);
  if (step.algorithm) json.key("algorithm").text(step.algorithm);
  if (step.iteration) json.key("iteration").integer(static_cast<int64_t>(*step.iteration));
  json.key("sources").open('[');
  NameIndex ids;
  for (const Source* source : step.node->sources) {
    if (ids.add(source->id)) json.text(source->id);
  }
  json.close(']').key("outputs").open('[');
  for (const TracedValue& output : step.outputs) write_value(json, output);
  json.close(']').close('}');
}

void write_fault(JsonWriter& json, const char* key, const char* origin_key, const std::optional<TracedFault>& fault) {
  fault ? json.key(key).integer(static_cast<int64_t>(fault->step)) : json.key(key).null();
  if (fault && fault->origin) write_step(json.key(origin_key), *fault->origin, fault->step);
}

}  // namespace

std::string Trace::describe() const {
  const TraceRecord& trace = record();
  JsonWriter json;
  json.open('{').key("steps").open('[');
  for (size_t index = 0; index < trace.steps.size(); ++index) write_step(json, trace.steps[index], index);
  json.close(']').key("truncated").boolean(trace.is_truncated);
  write_fault(json, "firstNaN", "firstNaNOrigin", trace.first_nan);
  write_fault(json, "firstOverflow", "firstOverflowOrigin", trace.first_overflow);
  write_cost(json.key("totals").open('{'), trace.total);
  json.key("peakBytes").integer(trace.peak_bytes).close('}').key("timing").open('{');
  json.key("runs").integer(static_cast<int64_t>(trace.timed_runs)).key("resolutionMs").number(trace.resolution_ms);
  return json.close('}').close('}').take();
}

}  // namespace onnxlens
