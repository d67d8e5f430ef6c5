// A twin here is a float16 or bfloat16 value as float32.
#include <algorithm>

#include "ops/image/resize.h"
#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/math/product.h"
#include "ops/math/reduce.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "passes/float/float_passes.h"
#include "passes/rewrite/twin_sweep.h"

namespace onnxlens {
namespace {

bool is_half(const Value* value) {
  return value && value->type.kind == TypeKind::Tensor && is_float(value->type.element) &&
         element_size(value->type.element) == 2;
}

const Op& unwrapped(const Node& node) { return node.as<ChannelsFirst>() ? *node.as<ChannelsFirst>()->inner : *node.op; }

bool multiplies_by_half_weights(const Node* node) {
  return is_half(node->input(1)) && node->input(1)->constant && dynamic_cast<const Product*>(&unwrapped(*node));
}

class WideningSweep final : public TwinSweep {
 public:
  using TwinSweep::TwinSweep;

 private:
  /// The twin has not been rounded, so it is not the value that ONNX names.
  void pass_on_name(Value& /*twin*/, const Value& /*value*/) const override {}

  Value* widened(Value* value) {
    if (!is_half(value)) return value;
    if (!twin_of(value).value) {
      Value* const twin = emit(cast_op(ElementType::Float32), {value});
      twin_of(value).value = twin;
    }
    return twin_of(value).value;
  }

  bool should_widen(const Node& node) {
    if (unwrapped(node).has(Op::kWidensFloats) || node.as<Binary>() || node.as<Reduce>() || node.as<Resize>())
      return true;
    // Moving data follows what is wide already, so that a table of embeddings keeps its size.
    const bool moves =
        node.op->has(Op::kView) || node.op->has(Op::kMovesFirst) || node.op->has(Op::kMovesAll) || node.as<Pad>();
    return moves && has_original_twin(node.input(0));
  }

  bool convert(const Node& node) override {
    if (!is_half(node.input(0))) return false;
    if (const auto* cast = node.as<Cast>(); cast && cast->to == ElementType::Float32) {
      return has_original_twin(node.input(0)) && stand_in(node.output(), widened(node.input(0)));
    }
    if (!should_widen(node)) return false;
    Values inputs = node.inputs;
    for (Value*& input : inputs) input = widened(input);
    Node* const added = emit_node(node.op, std::move(inputs), node.outputs.size());
    added->sources = node.sources;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const ElementType wanted = is_half(node.outputs[i]) ? ElementType::Float32 : node.outputs[i]->type.element;
      if (added->outputs[i]->type.element != wanted) return false;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      Value* result = added->outputs[i];
      if (is_half(node.outputs[i])) {
        if (node.outputs[i]->type.has_rank)
          result->type = Type::tensor(ElementType::Float32, node.outputs[i]->type.dims);
        result = emit(cast_op(node.outputs[i]->type.element), {result});
        twin_of(result) = {added->outputs[i], true};
      }
      stand_in(node.outputs[i], result);
    }
    return true;
  }
};

}  // namespace

void widen_half_models(Graph& graph, SymbolTable& symbols) {
  if (std::ranges::any_of(graph.nodes, multiplies_by_half_weights)) WideningSweep(graph, symbols).run();
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) widen_half_models(*region, symbols);
  }
}

}  // namespace onnxlens
