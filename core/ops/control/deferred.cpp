#include "ops/control/deferred.h"

#include "ir/control.h"

namespace onnxlens {
namespace {

/// Runs one graph on the operands that are present.
class Call final : public Control {
 public:
  explicit Call(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {}

  std::optional<RegionCall> next(Evaluation& c, std::vector<Datum> results) override {
    for (size_t i = 0; i < results.size(); ++i) c.set_output(i, results[i]);
    if (!graph_) return std::nullopt;
    RegionCall call{.expansion = std::move(graph_)};
    for (const Datum* operand : c.inputs()) {
      if (operand) call.arguments.push_back(*operand);
    }
    return call;
  }

 private:
  std::shared_ptr<const Graph> graph_;
};

class Deferred final : public ControlOp {
 public:
  Deferred(const char* name, const Values& operands, Expansion expansion)
      : ControlOp(name, {}), expansion_(std::move(expansion)) {
    for (const Value* operand : operands) names_.push_back(operand ? operand->name : "");
  }

  void infer(Inference& c) const override {
    for (size_t i = 0; i < c.output_count(); ++i) c.set(i, ElementType::Unknown);
    std::vector<Type> types(c.input_count());
    for (size_t i = 0; i < types.size(); ++i) {
      if (c.has(i) && (!c.has_rank(i) || !c.type(i).is_complete())) return;
      if (c.has(i)) types[i] = c.type(i);
    }
    const Values& results = graph_for(std::move(types))->outputs;
    for (size_t i = 0; i < results.size(); ++i) c.set(i, results[i]->type.without_identities());
  }

  std::unique_ptr<Control> start(Evaluation& c) const override {
    std::vector<Type> types(c.input_count());
    for (size_t i = 0; i < types.size(); ++i) {
      if (c.has(i)) types[i] = Type::tensor(c.input(i).type(), c.input(i).dims());
    }
    return std::make_unique<Call>(graph_for(std::move(types)));
  }

 private:
  /// An operand that is left out has the unknown type.
  const std::shared_ptr<const Graph>& graph_for(std::vector<Type> types) const {
    if (last_graph_ && types == last_types_) return last_graph_;
    auto graph = std::make_unique<Graph>();
    SymbolTable symbols;
    Builder builder(*graph, symbols);
    Values operands(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i].kind == TypeKind::Unknown) continue;
      operands[i] = builder.add_input(types[i]);
      operands[i]->name = names_[i];
    }
    graph->set_outputs(expansion_(builder, operands));
    last_graph_ = std::move(graph);
    last_types_ = std::move(types);
    return last_graph_;
  }

  Expansion expansion_;
  std::vector<std::string> names_;
  mutable std::vector<Type> last_types_;
  mutable std::shared_ptr<const Graph> last_graph_;
};

}  // namespace

OpPtr deferred_op(const char* name, const Values& operands, Expansion expansion) {
  return make_op<Deferred>(name, operands, std::move(expansion));
}

}  // namespace onnxlens
