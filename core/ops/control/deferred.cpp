#include "ops/control/deferred.h"

namespace onnxlens {
namespace {

class Deferred final : public Op {
 public:
  Deferred(const char* name, Expansion expansion) : Op(name, kSetsOutputs), expansion_(std::move(expansion)) {}

  void infer(Inference& c) const override {
    for (size_t i = 0; i < c.output_count(); ++i) c.set(i, ElementType::Unknown);
    Graph graph;
    for (size_t i = 0; i < c.input_count(); ++i) {
      if (c.has(i) && (!c.has_rank(i) || !c.type(i).is_complete())) return;
      Value* const input = graph.inputs.emplace_back(c.has(i) ? graph.add_value(c.type(i)) : nullptr);
      if (input && c.operands()[i].name) input->name = *c.operands()[i].name;
    }
    const Values results = expand(graph);
    for (size_t i = 0; i < results.size(); ++i) c.set(i, results[i]->type.without_identities());
  }

  void eval(Evaluation& c) const override {
    Graph graph;
    for (size_t i = 0; i < c.input_count(); ++i) {
      graph.inputs.push_back(c.has(i) ? graph.add_value(Type::of(c.datum(i))) : nullptr);
    }
    const Values results = expand(graph);
    std::vector<Datum> data(graph.values().size());
    const auto datum_of = [&](const Value* value) -> Datum* {
      if (!value) return nullptr;
      if (value->constant) data[value->index] = value->constant->load();
      return &data[value->index];
    };
    for (size_t i = 0; i < c.input_count(); ++i) {
      if (c.has(i)) data[graph.inputs[i]->index] = c.datum(i);
    }
    for (const Node* node : graph.nodes) {
      std::vector<Datum*> slots;
      for (const Value* input : node->inputs) slots.push_back(datum_of(input));
      for (const Value* output : node->outputs) slots.push_back(&data[output->index]);
      Evaluation step(std::span(slots).first(node->inputs.size()), std::span(slots).last(node->outputs.size()),
                      c.environment());
      infer_and_evaluate(*node->op, step);
    }
    for (size_t i = 0; i < results.size(); ++i) c.set_output(i, *datum_of(results[i]));
  }

 private:
  Values expand(Graph& graph) const {
    SymbolTable symbols;
    Builder builder(graph, symbols);
    return expansion_(builder, graph.inputs);
  }

  Expansion expansion_;
};

}  // namespace

OpPtr deferred_op(const char* name, Expansion expansion) { return make_op<Deferred>(name, std::move(expansion)); }

}  // namespace onnxlens
