#include "ir/folding.h"

#include <algorithm>

#include "base/limits.h"
#include "base/work.h"
#include "ir/folding_cache.h"
#include "ir/node_key.h"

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
      data[i] = i == 0 && op.has(Op::kMovesFirst) ? operands[i]->load_for_part() : operands[i]->load();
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

/// Whether to fold a node that reads or writes this many bytes. Whatever is left is computed by each run, which can
/// pause.
bool is_worth_folding(double largest_operand, double result_bytes, double stored_bytes) {
  // Widening a 2-bit weight to float32 grows it this much.
  const double natural_bytes = std::max<double>(16 * stored_bytes, kSmallBytes);
  if (result_bytes > natural_bytes + static_cast<double>(limits().folded_bytes)) return false;
  const double bytes = std::max(largest_operand, result_bytes);
  if (bytes <= natural_bytes) return true;
  // Constants that the model generates, such as masks, share about 1 GB: a small file could ask for any number.
  const double work = 2 * kScalarStep * bytes;
  if (WorkBudget::spent() + work > static_cast<double>(limits().work) / 32) return false;
  spend_work(work);
  return true;
}

/// A node whose results are computed when one of them is loaded.
struct LazyNode {
  Tensor compute_result(size_t wanted) const {
    try {
      const std::vector<Tensor> tensors = compute(*op, operands, results.size());
      // The other results of a Split are likely to be loaded next.
      for (size_t i = 0; i < results.size(); ++i) {
        const ConstantPtr sibling = i == wanted ? nullptr : results[i].lock();
        if (sibling) sibling->supply(tensors[i], result_bytes * static_cast<double>(results.size()));
      }
      return tensors[wanted];
    } catch (const Error& error) {
      blame(error, source.id.empty() ? nullptr : &source);
    }
  }

  OpPtr op;
  std::vector<ConstantPtr> operands;
  Source source;
  double result_bytes = 0;
  std::vector<std::weak_ptr<const Constant>> results;
};

std::vector<ConstantPtr> make_recipes(const Node& node, std::vector<ConstantPtr> operands, size_t cost,
                                      double stored_bytes, double result_bytes) {
  for (const ConstantPtr& operand : operands) {
    if (operand) operand->add_reader();
  }
  const auto lazy = std::make_shared<LazyNode>(node.op, std::move(operands),
                                               node.sources.empty() ? Source() : *node.sources.front(), result_bytes);
  std::vector<ConstantPtr> results;
  for (const Value* output : node.outputs) {
    const auto recipe = [lazy, index = results.size()] { return lazy->compute_result(index); };
    results.push_back(
        std::make_shared<const Constant>(output->type.element, output->type.dims, recipe, cost, stored_bytes));
    lazy->results.push_back(results.back());
  }
  return results;
}

void fold(Node& node) {
  std::vector<ConstantPtr> operands;
  size_t cost = 1;
  double operand_bytes = 0;
  double largest_operand = 0;
  double stored_bytes = 0;
  for (const Value* input : node.inputs) {
    operands.push_back(input ? input->constant : nullptr);
    if (!input) continue;
    cost += input->constant->cost();
    operand_bytes += byte_size(input->type);
    largest_operand = std::max(largest_operand, byte_size(input->type));
    // A constant that is given many times is stored once.
    if (operands.size() == 1 || operands.back() != operands.front()) stored_bytes += input->constant->stored_bytes();
  }
  bool complete = true;
  double result_bytes = 0;
  for (const Value* output : node.outputs) {
    if (output->type.kind != TypeKind::Tensor) return;
    complete = complete && output->type.is_complete();
    result_bytes += output->type.is_complete() ? byte_size(output->type) : 0;
  }
  if (!is_worth_folding(largest_operand, result_bytes, stored_bytes)) return;

  const bool is_small = cost == 1 && operand_bytes <= kSmallBytes && result_bytes <= kSmallBytes;
  // Operands may have ancestors in common, which the sum counts again.
  stored_bytes = std::min(stored_bytes, std::max(operand_bytes, result_bytes));
  if (is_small || (complete && cost > kMostRecipes)) {
    const std::vector<Tensor> results = compute(*node.op, operands, node.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i]) continue;
      node.outputs[i]->type = Type::of(results[i]);
      node.outputs[i]->constant = std::make_shared<const Constant>(results[i], stored_bytes);
    }
    return;
  }
  if (!complete) return;
  std::vector<ConstantPtr> unshared;
  FoldingCache* const cache = FoldingCache::current();
  const std::optional<std::string> key = cache ? computation_key(node) : std::nullopt;
  std::vector<ConstantPtr>& results = key ? cache->results_of(*key) : unshared;
  if (results.empty()) results = make_recipes(node, std::move(operands), cost, stored_bytes, result_bytes);
  for (size_t i = 0; i < results.size(); ++i) node.outputs[i]->constant = results[i];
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
