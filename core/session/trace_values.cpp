#include "session/trace_values.h"

#include "base/work.h"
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

std::string graph_id(const Value& value) { return value.subgraph ? value.subgraph->id : ""; }

/// Visits the values of that name or spelling with the IR graphs that hold them, outer graphs first.
void for_each_named(const Graph& graph, const std::string& name, FunctionRef<void(const Graph&, const Value&)> visit) {
  for (const auto& value : graph.values()) {
    if (!name.empty() && (value->name == name || value->spelling == name)) visit(graph, *value);
  }
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) for_each_named(*region, name, visit);
  }
}

/// The trace never ran dead code.
bool is_computed_by(const Variant& variant, const Value& value) {
  bool is_computed = false;
  for_each_named(*variant.graph, value.name, [&](const Graph& /*graph*/, const Value& twin) {
    is_computed = is_computed || (twin.subgraph == value.subgraph && (twin.producer || !value.producer));
  });
  return is_computed;
}

}  // namespace

const Value& TraceValues::identify(const std::string& name, const std::optional<std::string>& graph) const {
  const Module& module = inputs_->variants->module();
  const Value* of_main_graph = module.find(name);
  if (of_main_graph && !of_main_graph->subgraph && graph.value_or("").empty()) return *of_main_graph;

  NameIndex owners;
  NameIndex owners_that_ran;
  const Value* found = nullptr;
  for_each_named(module.graph, name, [&](const Graph& holder, const Value& value) {
    // A region that reads an outer value has a stand-in for it, which comes later.
    if (!owners.add(graph_id(value)) || (graph && graph_id(value) != *graph)) return;
    const bool has_run = recorder_->has_entered(holder);
    if (has_run) owners_that_ran.add(graph_id(value));
    if (has_run || !found) found = &value;
  });
  if (owners.size() == 0) fail_unknown_value(module, name);
  if (!found) {
    fail(ErrorCode::InvalidInput, "the graph {q} does not define {q}; these do: {}", graph.value_or(""), name,
         list_names(owners.names()));
  }
  const NameIndex& candidates = owners_that_ran.size() > 0 ? owners_that_ran : owners;
  if (!graph && candidates.size() > 1) fail_on_ambiguous_name(name, candidates.names());
  return *found;
}

std::unique_ptr<Run> TraceValues::get(const std::string& name, size_t iteration,
                                      const std::optional<std::string>& graph) {
  const Value& value = identify(name, graph);
  const Datum* kept = recorder_->window().find(value, iteration);
  if (!kept && replayed_) kept = replayed_->find(value, iteration);
  if (kept || value.constant) {
    const WorkBudget budget;
    return std::make_unique<FinishedRun>(NamedDatum{value.name, kept ? *kept : value.constant->load()});
  }
  Variants& variants = *inputs_->variants;
  std::shared_ptr<Variant> variant = inputs_->unfused();
  const bool is_live = is_computed_by(*variant, value);
  // What follows a value that is dead code might fail, so the run stops at it.
  if (!is_live) variant = variants.get(variants.usual()->outputs, Passes::None);
  replayed_ = std::make_shared<ValueWindow>(value, iteration, is_live);
  return std::make_unique<Replay>(variant, variants.threads(), inputs_->arguments, inputs_->seed, replayed_);
}

}  // namespace onnxlens
