// A counterpart here is a float16 or bfloat16 value as float32. One that is computed directly has not been rounded, and
// so is a slightly different number. A value is therefore left unrounded only if every one of its readers takes it so.
#include <algorithm>

#include "ops/math/cast.h"
#include "ops/math/product.h"
#include "ops/shape/transpose.h"
#include "passes/float/rules.h"
#include "passes/rewrite/counterpart_sweep.h"
#include "passes/rewrite/precision.h"

namespace onnxlens {
namespace {

bool is_half(const Value* value) {
  return value && value->type.kind == TypeKind::Tensor && is_float(value->type.element) &&
         element_size(value->type.element) == 2;
}

bool multiplies_half_data_by_weights(const Node* node) {
  return unwrapped(*node->op).as<Product>() && is_half(node->input(Product::kData)) && node->input(Product::kWeights) &&
         node->input(Product::kWeights)->constant;
}

bool computes_in_float32(const Node& node) {
  return unwrapped(*node.op).has(Op::kWidensFloats) || node.is(OpKind::Binary) || node.is(OpKind::Reduce) ||
         node.is(OpKind::Resize);
}

bool moves_elements(const Node& node) {
  return node.op->has(Op::kView) || node.op->has(Op::kMovesFirst) || node.op->has(Op::kMovesAll) ||
         node.is(OpKind::Pad);
}

bool casts_to_float32(const Node& node) { return node.as<Cast>() && node.as<Cast>()->to == ElementType::Float32; }

class WideningSweep final : public CounterpartSweep {
 public:
  WideningSweep(Graph& graph, SymbolTable& symbols)
      : CounterpartSweep(graph, symbols), must_round_(graph.values().size()) {
    for (const Value* output : graph.outputs) must_round_[output->index] = 1;
    for (size_t i = graph.nodes.size(); i-- > 0;) {
      if (takes_unrounded(*graph.nodes[i])) continue;
      for (const Value* input : graph.nodes[i]->inputs) {
        if (input) must_round_[input->index] = 1;
      }
    }
  }

 private:
  bool must_round(const Value* value) const {
    return must_round_[value->index] != 0 || value->sensitivity == Sensitivity::Jumps;
  }

  /// Its results' readers must have been looked at.
  bool takes_unrounded(const Node& node) const {
    if (node.is(OpKind::Shape) || node.is(OpKind::Size)) return true;
    if (!is_half(node.input(0)) || !is_well_typed(node)) return false;
    // A copy is the same number as the original, so both are rounded or neither is.
    if (moves_elements(node)) return std::ranges::none_of(node.outputs, [&](Value* copy) { return must_round(copy); });
    return computes_in_float32(node) || casts_to_float32(node);
  }

  /// The counterpart has not been rounded, so it is not the value that ONNX names.
  void pass_on_name(Value& /*counterpart*/, const Value& /*value*/) const override {}

  Value* widened(Value* value) {
    if (!is_half(value)) return value;
    if (!counterpart_of(value).value) {
      Value* const wide = emit(cast_op(ElementType::Float32), {value});
      counterpart_of(value).value = wide;
    }
    return counterpart_of(value).value;
  }

  bool convert(const Node& node) override {
    if (!is_half(node.input(0))) return false;
    const bool reads_unrounded =
        std::ranges::any_of(node.inputs, [&](Value* x) { return is_made_from_counterpart(x); });
    if (casts_to_float32(node)) return reads_unrounded && stand_in(node.output(), widened(node.input(0)));
    // Moving data follows what is wide already, so that a table of embeddings keeps its size.
    if (!computes_in_float32(node) && !(moves_elements(node) && reads_unrounded)) return false;
    Values inputs = node.inputs;
    for (Value*& input : inputs) input = widened(input);
    Node* const added = emit_node(node.op, std::move(inputs), node.outputs.size());
    added->sources = node.sources;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ElementType wanted = is_half(node.outputs[i]) ? ElementType::Float32 : node.outputs[i]->type.element;
      if (added->outputs[i]->type.element != wanted) return false;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i)
      stand_in(node.outputs[i], narrowed(added->outputs[i], node.outputs[i]));
    return true;
  }

  /// `wide` in the type of `original`, which it was computed in place of.
  Value* narrowed(Value* wide, const Value* original) {
    if (!is_half(original)) return wide;
    if (original->type.has_rank) wide->type = Type::tensor(ElementType::Float32, original->type.dims);
    Value* const rounded = emit(cast_op(original->type.element), {wide});
    if (!must_round(original)) counterpart_of(rounded) = {wide, true};
    return rounded;
  }

  /// By the index of a value of the graph as it was: whether some reader can only take it in 16 bits.
  std::vector<uint8_t> must_round_;
};

void widen(Graph& graph, SymbolTable& symbols, PassLog& log) {
  if (std::ranges::any_of(graph.nodes, multiplies_half_data_by_weights))
    WideningSweep(graph, symbols).run("widen_operator", log);
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) widen(*region, symbols, log);
  }
}

}  // namespace

void widen_half_models(Graph& graph, SymbolTable& symbols, PassLog& log) {
  log.count("widen_operator", 0);
  mark_sensitivity(graph);
  widen(graph, symbols, log);
}

}  // namespace onnxlens
