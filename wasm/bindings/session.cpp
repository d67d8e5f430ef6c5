// Model, Program and Run for JavaScript. Values go through the value stack; wasm/api/engine/bindings.ts has the types.
#include "boundary.h"
#include "session/model.h"
#include "session/operators.h"
#include "session/walk.h"
#include "value_stack.h"

namespace onnxlens::bindings {
namespace {

/// Bytes that JavaScript holds: a file, a Blob or buffers.
class HostSource final : public ByteSource {
 public:
  explicit HostSource(val source) : source_(std::move(source)), size_(source_["size"].as<double>()) {
    source_.call<void>("retain");
  }
  ~HostSource() override { source_.call<void>("release"); }
  HostSource(const HostSource&) = delete;
  HostSource& operator=(const HostSource&) = delete;

  int64_t size() const override { return static_cast<int64_t>(size_); }
  void read(int64_t offset, std::span<std::byte> destination) const override {
    const val problem =
        source_.call<val>("read", static_cast<double>(offset), view(destination.data(), destination.size()));
    if (!problem.isUndefined()) fail(ErrorCode::Io, "{}", problem.as<std::string>());
  }

 private:
  val source_;
  double size_;
};

struct ProgramHandle {
  std::shared_ptr<Program> program;
};

/// A slot that is used again and again, since a JavaScript handle takes longer to make than a small model to run.
struct RunHandle {
  std::unique_ptr<Run> run;
  /// The same object, if it is a trace.
  Trace* trace = nullptr;
  /// Or if it is a walk.
  Walk* walk = nullptr;
};

std::string text_of(const val& text) { return text.as<std::string>(); }
std::optional<std::string> optional_text_of(const val& text) {
  return text.isUndefined() ? std::nullopt : std::optional(text_of(text));
}
int64_t integer_of(const val& number) { return static_cast<int64_t>(number.as<double>()); }

template <class Item>
std::vector<Item> list_of(const val& array, Item (*item_of)(const val&)) {
  std::vector<Item> items(array["length"].as<size_t>());
  for (size_t index = 0; index < items.size(); ++index) items[index] = item_of(array[index]);
  return items;
}

DimOption dim_of(const val& dim) {
  if (dim.isNumber()) return {integer_of(dim)};
  return {-1, dim.isNull() ? std::string() : text_of(dim)};
}

/// From `{ name, type, dims }`, in which the type is a number and 0 stands for none.
BoundaryValue boundary_of(const val& value) {
  const int type = value["type"].as<int>();
  return {text_of(value["name"]), type == 0 ? ElementType::Unknown : element_type_from(type),
          list_of(value["dims"], dim_of)};
}

ConvertOptions options_of(const val& given) {
  ConvertOptions options;
  for (const BoundaryValue& shape : list_of(given["shapes"], boundary_of))
    options.shapes.push_back({shape.name, shape.dims});
  for (const BoundaryValue& symbol : list_of(given["dims"], boundary_of))
    options.dims.push_back({symbol.name, symbol.dims[0].size});
  for (const BoundaryValue& dtype : list_of(given["dtypes"], boundary_of))
    options.dtypes.push_back({dtype.name, dtype.type});
  if (given["opset"].isNumber()) options.opset = integer_of(given["opset"]);
  options.keep_params_as_inputs = given["keepParamsAsInputs"].isTrue();
  options.dialect = given["followsOnnxruntime"].isTrue() ? Dialect::Onnxruntime : Dialect::Onnx;
  options.last_position = list_of(given["lastPosition"], text_of);
  options.optimize = given["optimize"].isTrue();
  options.threads = given["threads"].as<size_t>();
  return options;
}

Model* open_model(val source) { return new Model(std::make_shared<HostSource>(std::move(source))); }

val external_files(const Model& model) {
  std::string json;
  for (const std::string& location : model.external_files()) json += (json.empty() ? "" : ",") + quote(location);
  return reply("[" + json + "]");
}

void attach(Model& model, std::string_view location, val source) {
  model.attach(std::string(location), std::make_shared<HostSource>(std::move(source)));
}

val describe_model(const Model& model) { return reply(model.describe()); }
val model_graph(const Model& model) { return reply(model.graph()); }
void push_weight(const Model& model, std::string_view name, const val& graph) {
  push_value(model.weight(std::string(name), optional_text_of(graph)));
}
void push_attribute(const Model& model, std::string_view node, const val& name) {
  push_value(model.attribute(std::string(node), text_of(name)));
}

val extract(const Model& model, const val& nodes, const val& inputs, const val& outputs) {
  return reply(model.extract(list_of(nodes, text_of), list_of(inputs, boundary_of), list_of(outputs, boundary_of)));
}

ProgramHandle* convert(const Model& model, const val& options) {
  return new ProgramHandle{model.convert(options_of(options))};
}

Stage stage_of(bool optimized) { return optimized ? Stage::Optimized : Stage::Imported; }
val describe_program(const ProgramHandle& handle) { return reply(handle.program->describe()); }
size_t warning_count(const ProgramHandle& handle) { return handle.program->warnings().size(); }
val program_ir(const ProgramHandle& handle, bool optimized) { return reply(handle.program->ir(stage_of(optimized))); }
val program_graph(const ProgramHandle& handle, bool optimized) {
  return reply(handle.program->graph(stage_of(optimized)));
}
val ir_after(const ProgramHandle& handle, const std::string& pass) { return reply(handle.program->ir_after(pass)); }
val graph_after(const ProgramHandle& handle, const std::string& pass) {
  return reply(handle.program->graph_after(pass));
}
val describe_passes(const ProgramHandle& handle) { return reply(handle.program->passes()); }

RunHandle* create_run() { return new RunHandle; }
void reset(RunHandle& slot) { slot = {}; }

/// The whole stack is the feeds.
void start_run(RunHandle& slot, const ProgramHandle& handle, const val& outputs) {
  const auto names = outputs.isUndefined() ? std::vector<std::string>() : list_of(outputs, text_of);
  slot = {handle.program->start(value_stack(), names)};
}

void start_trace(RunHandle& slot, const ProgramHandle& handle, bool fused, bool warm) {
  std::unique_ptr<Trace> trace = handle.program->start_trace(value_stack(), {fused, warm});
  slot.trace = trace.get();
  slot.run = std::move(trace);
}

void start_value(RunHandle& slot, const RunHandle& traced, std::string_view name, size_t iteration, const val& graph) {
  slot = {traced.trace->value(std::string(name), iteration, optional_text_of(graph))};
}

WalkStop stop_of(const val& stop) { return {text_of(stop["node"]), text_of(stop["name"])}; }

void start_walk(RunHandle& slot, const RunHandle& traced, const val& stops, bool may_replace) {
  std::unique_ptr<Walk> walk = traced.trace->walk(list_of(stops, stop_of), may_replace);
  slot.walk = walk.get();
  slot.run = std::move(walk);
}

int walk_stop(const RunHandle& handle) { return static_cast<int>(handle.walk->stop().value_or(-1)); }
bool replace_in_walk(const RunHandle& handle) { return handle.walk->replace(pop_value().datum.tensor()); }
bool walks_agree(const RunHandle& a, const RunHandle& b) { return a.walk->agrees_with(*b.walk); }
val trace_structure(const RunHandle& handle) { return reply(handle.trace->structure()); }

bool advance(const RunHandle& handle, double ms) { return handle.run->advance(ms); }
size_t steps_done(const RunHandle& handle) { return handle.run->progress().done; }
size_t steps_total(const RunHandle& handle) { return handle.run->progress().total; }

/// Leaves the first output on top.
void push_outputs(const RunHandle& handle) {
  const std::vector<NamedDatum>& outputs = handle.run->outputs();
  for (size_t index = outputs.size(); index > 0; --index) push_value(outputs[index - 1].datum);
}

val describe_trace(const RunHandle& handle) { return reply(handle.trace->describe()); }

val operators() { return reply(supported_operators()); }
val decode(std::string_view type) {
  NamedDatum value = decode_value(staged_bytes(), type);
  push_value(std::move(value.datum));
  return reply(std::move(value.name));
}
val encode() { return reply(encode_value(pop_value())); }
void cast(int type) { push_value(cast_tensor(pop_value().datum.tensor(), element_type_from(type))); }

}  // namespace

EMSCRIPTEN_BINDINGS(session) {
  using emscripten::class_;
  using emscripten::function;
  const emscripten::allow_raw_pointers owned;

  function("openModel", guarded<open_model>, owned);
  class_<Model>("Model")
      .function("externalFiles", guarded<external_files>)
      .function("attach", guarded<attach>)
      .function("describe", guarded<describe_model>)
      .function("graph", guarded<model_graph>)
      .function("pushWeight", guarded<push_weight>)
      .function("pushAttribute", guarded<push_attribute>)
      .function("extract", guarded<extract>)
      .function("convert", guarded<convert>, owned);
  class_<ProgramHandle>("Program")
      .function("describe", guarded<describe_program>)
      .function("warningCount", warning_count)
      .function("ir", guarded<program_ir>)
      .function("graph", guarded<program_graph>)
      .function("irAfter", guarded<ir_after>)
      .function("graphAfter", guarded<graph_after>)
      .function("passes", guarded<describe_passes>);
  function("createRun", guarded<create_run>, owned);
  class_<RunHandle>("Run")
      .function("startRun", guarded<start_run>)
      .function("startTrace", guarded<start_trace>)
      .function("startValue", guarded<start_value>)
      .function("startWalk", guarded<start_walk>)
      .function("stop", walk_stop)
      .function("replace", guarded<replace_in_walk>)
      .function("agreesWith", guarded<walks_agree>)
      .function("structure", guarded<trace_structure>)
      .function("reset", reset)
      .function("advance", guarded<advance>)
      .function("done", steps_done)
      .function("total", steps_total)
      .function("pushOutputs", guarded<push_outputs>)
      .function("describe", guarded<describe_trace>);
  function("operators", guarded<operators>);
  function("decode", guarded<decode>);
  function("encode", guarded<encode>);
  function("cast", guarded<cast>);
}

}  // namespace onnxlens::bindings
