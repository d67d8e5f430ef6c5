#include "ir/folding.h"

#include <algorithm>

#include "base/limits.h"

namespace onnxlens {
namespace {

constexpr int64_t kSmallBytes = 4096;
constexpr int64_t kMostPartialElements = 64;
// Recipes call one another, and one that is used twice runs twice. This bounds both the depth and the repeats.
constexpr size_t kMostRecipes = 32;

bool has_symbolic_elements(const Tensor& tensor) {
  return tensor.type() == ElementType::Int64 &&
         std::any_of(tensor.data<int64_t>(), tensor.data<int64_t>() + tensor.size(), is_symbolic_element);
}

/// A result that is not a tensor comes back null.
std::vector<Tensor> compute(const Op& op, const std::vector<ConstantPtr>& operands, size_t output_count) {
  std::vector<Datum> data(operands.size() + output_count);
  std::vector<Datum*> pointers;
  for (Datum& datum : data) pointers.push_back(&datum);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i]) {
      data[i] = operands[i]->load();
    } else {
      pointers[i] = nullptr;
    }
  }
  Environment environment;
  Evaluation c(std::span(pointers).first(operands.size()), std::span(pointers).last(output_count), environment);
  infer_and_evaluate(op, c);
  std::vector<Tensor> results;
  for (const Datum* output : c.outputs()) {
    results.push_back(output->kind() == DatumKind::Tensor ? output->tensor().detached() : Tensor());
  }
  return results;
}

/// In floating point, since nothing has bounded these sizes yet.
double byte_size(const Type& type) {
  auto bytes = static_cast<double>(element_size(type.element));
  for (const int64_t dim : type.dims) bytes *= static_cast<double>(dim);
  return bytes;
}

void fold(Node& node) {
  std::vector<ConstantPtr> operands;
  size_t cost = 1;
  double operand_bytes = 0;
  for (const Value* input : node.inputs) {
    operands.push_back(input ? input->constant : nullptr);
    cost += input ? input->constant->cost() : 0;
    operand_bytes += input ? byte_size(input->type) : 0;
  }
  bool complete = true;
  double result_bytes = 0;
  for (const Value* output : node.outputs) {
    if (output->type.kind != TypeKind::Tensor) return;
    complete = complete && output->type.is_complete();
    result_bytes += output->type.is_complete() ? byte_size(output->type) : 0;
  }
  // Widening a quantised weight to float32 grows it up to eight times.
  if (result_bytes > 8 * operand_bytes + static_cast<double>(limits().folded_bytes)) return;

  const bool is_small = cost == 1 && operand_bytes <= kSmallBytes && result_bytes <= kSmallBytes;
  if (is_small || (complete && cost > kMostRecipes)) {
    const std::vector<Tensor> results = compute(*node.op, operands, node.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      node.outputs[i]->type = Type::of(results[i]);
      node.outputs[i]->constant = Constant::of(results[i]);
    }
    return;
  }
  for (size_t i = 0; complete && i < node.outputs.size(); ++i) {
    Source source = node.sources.empty() ? Source() : *node.sources.front();
    const auto recipe = [op = node.op, operands, count = node.outputs.size(), i, source] {
      try {
        return compute(*op, operands, count)[i];
      } catch (const Error& error) {
        blame(error, source.id.empty() ? nullptr : &source);
      }
    };
    const Type& type = node.outputs[i]->type;
    node.outputs[i]->constant = std::make_shared<const Constant>(type.element, type.dims, recipe, cost);
  }
}

bool is_shape_like(const Value* value) {
  return value->type.is_complete() && value->type.element == ElementType::Int64 &&
         byte_size(value->type) <= kMostPartialElements * sizeof(int64_t);
}

/// An operator that only moves elements moves symbolic ones just as well.
void move_symbols(Node& node) {
  if (!std::ranges::all_of(node.outputs, is_shape_like)) return;
  std::vector<ConstantPtr> operands;
  for (const Value* input : node.inputs) {
    const bool is_moved = operands.empty() || node.op->has(Op::kMovesAll);
    if (!input || (input->constant && !is_moved)) {
      operands.push_back(input ? input->constant : nullptr);
      continue;
    }
    if (!is_moved || !is_shape_like(input)) return;
    Tensor elements = input->constant ? input->constant->load() : input->partial;
    if (input->constant && has_symbolic_elements(elements)) return;
    if (!elements) {
      elements = Tensor(ElementType::Int64, input->type.dims);
      std::fill_n(elements.data<int64_t>(), elements.size(), dim_as_element(kUnknownDim));
    }
    operands.push_back(Constant::of(elements));
  }
  const std::vector<Tensor> results = compute(*node.op, operands, node.outputs.size());
  for (size_t i = 0; i < results.size(); ++i) set_elements(*node.outputs[i], results[i]);
}

}  // namespace

void set_elements(Value& value, const Tensor& elements) {
  if (has_symbolic_elements(elements)) {
    value.partial = elements;
  } else {
    value.constant = Constant::of(elements);
  }
}

void find_constant_results(Node& node) {
  const Op& op = *node.op;
  if (op.has(Op::kRandom) || op.has(Op::kControl) || node.outputs.empty() || node.output()->constant) return;
  if (std::ranges::all_of(node.inputs, [](const Value* input) { return !input || input->constant; })) {
    fold(node);
  } else if (op.has(Op::kView) || op.has(Op::kMovesFirst) || op.has(Op::kMovesAll)) {
    move_symbols(node);
  }
}

}  // namespace onnxlens
