#include "session/walk.h"

#include <cstring>

#include "base/parallel.h"
#include "base/work.h"
#include "ops/math/cast.h"
#include "runtime/interpreter.h"
#include "session/trace_values.h"

namespace onnxlens {
namespace {

/// Passes a value on. One that is replaceable gives it a slot outside the arena, which no view or operand shares.
class Tap final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Tap;

  Tap(size_t stop, bool is_replaceable) : Op(kKind, "Tap", is_replaceable ? kSetsOutputs : kView), stop(stop) {}

  void infer(Inference& c) const override { c.set(0, c.type(0)); }
  void eval(Evaluation& c) const override { c.set_output(0, c.datum(0)); }

  size_t stop;
};

std::string key_of(const std::string& node, const std::string& name) { return node + '\0' + name; }

void insert_taps(Graph& graph, const NameIndex& stops, bool may_replace) {
  for (Node* node : std::exchange(graph.nodes, {})) {
    graph.nodes.push_back(node);
    for (const auto& region : node->regions) insert_taps(*region, stops, may_replace);
    if (node->sources.empty()) continue;
    for (Value* value : node->outputs) {
      const std::optional<size_t> stop = stops.find(key_of(node->sources.front()->id, value->name));
      if (!stop) continue;
      const bool is_replaceable = may_replace && !value->constant && !value->partial;
      Node* tap = graph.add_node(make_op<Tap>(*stop, is_replaceable), {}, 1);
      tap->sources = node->sources;
      tap->output()->type = value->type;
      if (is_replaceable) graph.replace_uses(value, tap->output());
      tap->inputs.push_back(value);
      value->users.push_back(tap);
    }
  }
}

std::unique_ptr<Graph> with_taps(const Graph& graph, const std::vector<WalkStop>& stops, bool may_replace) {
  NameIndex keys;
  for (const WalkStop& stop : stops) {
    if (!keys.add(key_of(stop.node, stop.name))) fail(ErrorCode::InvalidInput, "{q} is a stop twice", stop.name);
  }
  std::unique_ptr<Graph> tapped = graph.clone();
  insert_taps(*tapped, keys, may_replace);
  return tapped;
}

bool is_numeric(const Datum& datum) {
  return datum.kind() == DatumKind::Tensor && datum.tensor().type() != ElementType::String;
}

class TappedRun final : public Walk, private Observer {
 public:
  TappedRun(std::shared_ptr<Variant> variant, std::unique_ptr<Graph> graph, const RunInputs& inputs)
      : variant_(std::move(variant)),
        graph_(std::move(graph)),
        executable_(*graph_, Algorithms::Direct),
        threads_(inputs.variants->threads()),
        interpreter_(executable_, inputs.arguments, inputs.seed, this) {}

  bool advance(double ms) override {
    const ThreadScope scope(threads_);
    tap_ = nullptr;
    outputs_.clear();
    return interpreter_.advance(ms) || tap_;
  }

  Progress progress() const override { return {interpreter_.steps_done(), executable_.steps.size()}; }
  const std::vector<NamedDatum>& outputs() const override { return outputs_; }
  std::optional<size_t> stop() const override { return tap_ ? std::optional(tap_->stop) : std::nullopt; }

  bool replace(const Tensor& tensor) override {
    if (!tap_ || tap_->has(Op::kView) || !is_numeric(tensor) || !is_numeric(outputs_[0].datum)) return false;
    const Tensor& old = outputs_[0].datum.tensor();
    if (old.size() != tensor.size()) return false;
    const WorkBudget budget;
    const Tensor typed = tensor.type() == old.type() ? tensor : apply(*cast_op(old.type()), {tensor});
    *slot_ = typed.retained().reshaped(old.dims());
    return true;
  }

 private:
  void on_value(const Value& /*value*/, const Datum& /*datum*/, size_t /*depth*/) override {}

  void on_step(const Node& node, const Node* /*next*/, const Evaluation& c, double /*ms*/, size_t /*depth*/) override {
    tap_ = node.as<Tap>();
    if (!tap_) return;
    slot_ = c.outputs()[0];
    outputs_.push_back({node.inputs[0]->name, *slot_});
    is_pausing = true;
  }

  /// Keeps the module, and the packed weights that this run shares.
  std::shared_ptr<Variant> variant_;
  std::unique_ptr<Graph> graph_;
  Executable executable_;
  size_t threads_;
  const Tap* tap_ = nullptr;
  Datum* slot_ = nullptr;
  std::vector<NamedDatum> outputs_;
  Interpreter interpreter_;
};

}  // namespace

bool Walk::agrees_with(const Walk& other) const {
  if (!stop() || !other.stop() || !is_numeric(outputs()[0].datum) || !is_numeric(other.outputs()[0].datum))
    return false;
  const Tensor& a = outputs()[0].datum.tensor();
  const Tensor& b = other.outputs()[0].datum.tensor();
  return a.type() == b.type() && a.dims() == b.dims() &&
         (a.size() == 0 || std::memcmp(a.bytes(), b.bytes(), a.byte_size()) == 0);
}

std::unique_ptr<Walk> start_walk(const RunInputs& inputs, const std::vector<WalkStop>& stops, bool may_replace) {
  const std::shared_ptr<Variant> variant = inputs.unfused();
  const WorkBudget budget;
  return std::make_unique<TappedRun>(variant, with_taps(*variant->graph, stops, may_replace), inputs);
}

std::string describe_structure(const Module& module) {
  JsonWriter scopes;
  scopes.open('[');
  for (const auto& [node, text] : module.name_scopes) scopes.open('[').text(node).text(text).close(']');
  return format(R"({"graph":{},"scopes":{}})", print_json(module.graph, module.symbols), scopes.close(']').take());
}

}  // namespace onnxlens
