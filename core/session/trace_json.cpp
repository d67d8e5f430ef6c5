// A trace as JSON, for hosts that cannot read C++ structs. wasm/api/types.ts describes the fields.
#include "base/json.h"
#include "base/name_index.h"
#include "session/run.h"

namespace onnxlens {
namespace {

void write_value(JsonWriter& json, const TracedValue& output) {
  json.open('{').key("name").text(output.value->name).key("type").text(output.type).key("dims").open('[');
  for (const int64_t dim : output.dims) json.integer(dim);
  json.close(']').key("min").number(output.min).key("max").number(output.max).key("mean").number(output.mean);
  json.key("nan").integer(output.nans).key("inf").integer(output.infinities).key("zeros").integer(output.zeros);
  json.close('}');
}

void write_step(JsonWriter& json, const TracedStep& step) {
  json.open('{').key("op").text(step.op).key("ms").number(step.ms);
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

}  // namespace

std::string Trace::describe() const {
  const TraceRecord& trace = record();
  JsonWriter json;
  json.open('{').key("steps").open('[');
  for (const TracedStep& step : trace.steps) write_step(json, step);
  json.close(']').key("firstNaN");
  trace.first_nan ? json.integer(static_cast<int64_t>(*trace.first_nan)) : json.null();
  return json.key("truncated").boolean(trace.is_truncated).close('}').take();
}

}  // namespace onnxlens
