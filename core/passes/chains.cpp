#include "passes/chains.h"

#include <algorithm>

#include "ops/math/chain.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {
namespace {

/// Planning computes a result as small as this, which is mostly arithmetic on shapes, once for all runs.
constexpr int64_t kFewestElements = 65;

/// A producer that is broadcast stays apart: in the chain it would be computed again for each copy.
bool can_join(const Value* value, const Value* result) {
  return value->producer && as_chain_step(*value->producer) && may_have_same_shape(value->type, result->type);
}

class ChainBuilder {
 public:
  explicit ChainBuilder(Node& last) : nodes_{&last} {
    // A producer can join once all of its readers have, which the later ones among them may bring about.
    for (size_t i = 0; i < nodes_.size(); ++i) {
      for (Value* input : nodes_[i]->inputs) try_to_join(input);
    }
  }

  size_t size() const { return nodes_.size(); }

  /// Turns the last node into the chain, which keeps its place and its result.
  void replace_nodes() const {
    Node& last = *nodes_.front();
    Values inputs = operands();
    last.op = chain_op(steps(inputs));
    for (Value* input : last.inputs) input->users.erase(std::ranges::find(input->users, &last));
    for (Value* input : inputs) input->users.push_back(&last);
    last.inputs = std::move(inputs);
    for (Node* inner : std::span(nodes_).subspan(1)) {
      add_sources(last.sources, inner->sources);
      Graph::remove(inner);
    }
    std::ranges::sort(last.sources, {}, &Source::order);
  }

 private:
  /// What the nodes read from outside.
  Values operands() const {
    Values operands;
    for (size_t i = nodes_.size(); i-- > 0;) {
      for (Value* input : nodes_[i]->inputs) {
        if (!contains(input->producer) && std::ranges::count(operands, input) == 0) operands.push_back(input);
      }
    }
    return operands;
  }

  std::vector<ChainStep> steps(const Values& operands) const {
    std::vector<ChainStep> steps;
    for (size_t i = nodes_.size(); i-- > 0;) {
      ChainStep& link = steps.emplace_back(*as_chain_step(*nodes_[i]));
      for (size_t k = 0; k < nodes_[i]->inputs.size(); ++k) {
        const Value* input = nodes_[i]->inputs[k];
        const size_t step = nodes_.end() - 1 - std::ranges::find(nodes_, input->producer);
        const size_t operand = std::ranges::find(operands, input) - operands.begin();
        link.step.inputs[k] =
            static_cast<uint8_t>(operand < operands.size() ? operand : ElementStep::kMostOperands + step);
      }
    }
    return steps;
  }

  bool contains(const Node* node) const { return std::ranges::count(nodes_, node) > 0; }

  void try_to_join(Value* value) {
    if (nodes_.size() == ElementStep::kMostSteps || contains(value->producer)) return;
    if (!can_join(value, nodes_.front()->output())) return;
    if (!std::ranges::all_of(value->users, [&](const Node* user) { return contains(user); })) return;
    nodes_.push_back(value->producer);
    if (operands().size() > ElementStep::kMostOperands) nodes_.pop_back();
  }

  /// Each comes after all that read it.
  std::vector<Node*> nodes_;
};

}  // namespace

void fuse_chains(Graph& graph, SymbolTable& symbols, PassLog& log) {
  size_t chains = 0;
  // Going backwards, a chain is found from its last node, and so is as long as it can be.
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    Node& last = *graph.nodes[i];
    for (const auto& region : last.regions) fuse_chains(*region, symbols, log);
    if (last.removed || !as_chain_step(last)) continue;
    const Dims& dims = last.output()->type.dims;
    if (all_known(dims) && product_of_dims(dims) < kFewestElements) continue;
    const ChainBuilder chain(last);
    if (chain.size() == 1) continue;
    chain.replace_nodes();
    ++chains;
  }
  log.count("fuse_chain", chains);
  std::erase_if(graph.nodes, [](const Node* node) { return node->removed; });
}

}  // namespace onnxlens
