#include "passes/rewrite/precision.h"

#include <algorithm>

#include "ops/math/elementwise.h"
#include "ops/math/product.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

using enum Sensitivity;

// No pattern is longer.
constexpr size_t kMostFusedNodes = 32;

bool holds_whole_numbers(const Value* value) {
  return value->type.kind == TypeKind::Tensor && value->type.element != ElementType::Unknown &&
         !is_float(value->type.element);
}

Sensitivity highest_of(std::span<Value* const> values) {
  Sensitivity highest = Smooth;
  for (const Value* value : values) highest = std::max(highest, value->sensitivity);
  return highest;
}

void raise(Value* value, Sensitivity sensitivity) {
  if (value && !holds_whole_numbers(value)) value->sensitivity = std::max(value->sensitivity, sensitivity);
}

Sensitivity of_argument(UnaryFunction function, Sensitivity of_result) {
  switch (function) {
    using enum UnaryFunction;
    case Floor:
    case Ceil:
    case Round:
    case Shrink:
    case Sign: return Jumps;
    case Identity:
    case Clip:
    case Relu:
    case LeakyRelu:
    case HardSigmoid:
    case HardSwish:
    case Abs:
    case Neg:
    case Reciprocal:
    case Sqrt: return of_result;
    default: return Smooth;
  }
}

Sensitivity of_operand(const Node& node, size_t operand) {
  const Op& op = unwrapped(*node.op);
  const Sensitivity of_results = highest_of(node.outputs);
  if (const auto* unary = op.as<Unary>()) return of_argument(unary->activation.function, of_results);
  if (const auto* product = op.as<Product>()) {
    const bool is_addend = operand == product->operands.bias || operand == product->operands.residual;
    return is_addend ? of_argument(product->epilogue.activation.function, of_results) : Smooth;
  }
  if (const auto* binary = op.as<Binary>()) {
    if (binary->function == BinaryFunction::Mod || binary->function == BinaryFunction::Fmod) return Jumps;
    // Comparing a value with itself is a test for NaN.
    if (node.input(0) == node.input(1)) return of_results;
  }
  switch (op.kind()) {
    case OpKind::Shape:
    case OpKind::Size:
    case OpKind::Softmax:
    case OpKind::LayerNorm:
    case OpKind::GroupNorm:
    case OpKind::Attention:
    case OpKind::Recurrent: return Smooth;
    case OpKind::Quantize:
    case OpKind::QuantizationRange: return Quantized;
    case OpKind::Hardmax:
    case OpKind::Forest: return Jumps;
    default: return std::ranges::any_of(node.outputs, holds_whole_numbers) ? Jumps : of_results;
  }
}

void mark(Graph& graph, Sensitivity of_outputs);

void mark_regions(const Node& node) {
  const Sensitivity of_results = highest_of(node.outputs);
  size_t capture = node.operand_count();
  for (const auto& region : node.regions) {
    mark(*region, of_results);
    // What one step of a loop gives, the next one takes.
    const Sensitivity of_inputs = highest_of(region->inputs);
    if (of_inputs > of_results) mark(*region, of_inputs);
    for (Value* operand : std::span(node.inputs).first(node.operand_count()))
      raise(operand, std::max(of_inputs, of_results));
    for (const Value* captured : region->captures) raise(node.inputs[capture++], captured->sensitivity);
  }
}

void mark(Graph& graph, Sensitivity of_outputs) {
  for (const auto& value : graph.values()) value->sensitivity = Smooth;
  for (Value* output : graph.outputs) raise(output, of_outputs);
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    const Node& node = *graph.nodes[i];
    if (!node.regions.empty()) {
      mark_regions(node);
      continue;
    }
    for (size_t operand = 0; operand < node.inputs.size(); ++operand)
      raise(node.inputs[operand], of_operand(node, operand));
  }
}

}  // namespace

void mark_sensitivity(Graph& graph) { mark(graph, Smooth); }

bool may_skip_roundings(const Value* result, std::initializer_list<const Value*> operands) {
  if (!is_narrow_float(result->type.element)) return true;
  if (result->sensitivity == Jumps) return false;
  std::vector<const Node*> fused = {result->producer};
  const auto is_fused = [&](const Node* node) { return std::ranges::count(fused, node) > 0; };
  std::vector<const Value*> inner_values;
  for (size_t i = 0; i < fused.size(); ++i) {
    for (const Value* input : fused[i]->inputs) {
      const bool is_inner = input && input->producer && !input->constant && !holds_whole_numbers(input) &&
                            std::ranges::count(operands, input) == 0;
      if (!is_inner) continue;
      inner_values.push_back(input);
      if (!is_fused(input->producer)) fused.push_back(input->producer);
    }
    if (fused.size() > kMostFusedNodes) return false;
  }
  return std::ranges::all_of(inner_values,
                             [&](const Value* value) { return std::ranges::all_of(value->users, is_fused); });
}

}  // namespace onnxlens
