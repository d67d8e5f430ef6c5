// A counterpart here is a float16 or bfloat16 value as float32. One that is computed directly has not been rounded, and
// so is a slightly different number. A value is therefore left unrounded only if every one of its readers takes it so.
#include <algorithm>

#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/math/product.h"
#include "ops/shape/transpose.h"
#include "passes/float/rules.h"
#include "passes/passes.h"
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
  const Op& op = unwrapped(*node.op);
  return op.has(Op::kWidensFloats) || op.as<Unary>() || node.is(OpKind::Binary) || node.is(OpKind::Reduce) ||
         node.is(OpKind::Resize);
}

bool moves_elements(const Node& node) {
  return node.op->has(Op::kView) || node.op->has(Op::kMovesFirst) || node.op->has(Op::kMovesAll) ||
         node.is(OpKind::Pad);
}

bool is_exact_in_16_bits(const Node& node) {
  return node.as<Unary>() && is_sign_function(node.as<Unary>()->activation.function);
}

bool casts_to_float32(const Node& node) { return node.as<Cast>() && node.as<Cast>()->to == ElementType::Float32; }

class WideningSweep final : public CounterpartSweep {
 public:
  WideningSweep(Graph& graph, SymbolTable& symbols, Dialect dialect)
      : CounterpartSweep(graph, symbols),
        follows_onnxruntime_(dialect == Dialect::Onnxruntime),
        must_round_(graph.values().size()) {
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
    return must_round_[value->index] != 0 || (value->sensitivity == Sensitivity::Jumps && !follows_onnxruntime_);
  }

  /// onnxruntime also widens these, whose first operand or whose result has another type.
  bool widens_in_dialect(const Node& node) const {
    if (!follows_onnxruntime_) return false;
    if (node.is(OpKind::Where)) return is_half(node.input(1));
    return node.as<Cast>() && node.inputs.size() == 1 && is_half(node.input(0)) && !is_half(node.output());
  }

  /// onnxruntime's own cast to float32 cancels a model's cast to float16, unless the model casts it straight back.
  bool skips_narrowing(const Node& node) const {
    if (!follows_onnxruntime_ || !node.as<Cast>() || node.input(0)->type.element != ElementType::Float32) return false;
    const Value* const result = node.output();
    const auto casts_back = [&](const Node* user) {
      return user->as<Cast>() && !user->output()->name.empty() && !node.input(0)->name.empty();
    };
    return is_half(result) && !result->constant && !must_round(result) &&
           !std::ranges::all_of(result->users, casts_back);
  }

  /// Its results' readers must have been looked at.
  bool takes_unrounded(const Node& node) const {
    if (node.is(OpKind::Shape) || node.is(OpKind::Size)) return true;
    if (widens_in_dialect(node)) return is_well_typed(node);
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
    if (skips_narrowing(node)) return stand_in(node.output(), narrowed(node.input(0), node.output()));
    if (!is_half(node.input(0)) && !widens_in_dialect(node)) return false;
    const bool reads_unrounded =
        std::ranges::any_of(node.inputs, [&](Value* x) { return is_made_from_counterpart(x); });
    if (casts_to_float32(node)) return reads_unrounded && stand_in(node.output(), widened(node.input(0)));
    if (is_exact_in_16_bits(node) && !reads_unrounded && must_round(node.output())) return false;
    // Moving data follows what is wide already, so that a table of embeddings keeps its size.
    const bool follows_operands = moves_elements(node) || widens_in_dialect(node);
    if (!computes_in_float32(node) && !(follows_operands && reads_unrounded)) return false;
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

  bool follows_onnxruntime_;
  /// By the index of a value of the graph as it was: whether some reader can only take it in 16 bits.
  std::vector<uint8_t> must_round_;
};

bool has_half_result(const Node* node) { return std::ranges::any_of(node->outputs, is_half); }

void widen(Graph& graph, SymbolTable& symbols, Dialect dialect, PassLog& log) {
  if (std::ranges::any_of(graph.nodes, dialect == Dialect::Onnx ? multiplies_half_data_by_weights : has_half_result))
    WideningSweep(graph, symbols, dialect).run("widen_operator", log);
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) widen(*region, symbols, dialect, log);
  }
}

}  // namespace

void widen_half_models(Graph& graph, SymbolTable& symbols, PassLog& log) {
  log.count("widen_operator", 0);
  mark_sensitivity(graph);
  widen(graph, symbols, Dialect::Onnx, log);
}

void widen_as_onnxruntime(Graph& graph, SymbolTable& symbols, PassLog& log) {
  log.count("widen_operator", 0);
  widen(graph, symbols, Dialect::Onnxruntime, log);
}

}  // namespace onnxlens
