#include "passes/rewrite/rewriter.h"

#include <algorithm>

namespace onnxlens {
namespace {

// Rules settle in two or three sweeps; the bound is for a pair that would undo each other.
constexpr int kMostSweeps = 12;
// A node can absorb a chain of any length, and naming each link would take quadratic time.
constexpr size_t kMostSources = 256;

bool is_dead(const Node* node) {
  return node && !node->removed &&
         std::ranges::all_of(node->outputs, [](const Value* output) { return output->users.empty(); });
}

void drop_removed(Graph& graph) {
  std::erase_if(graph.nodes, [](const Node* node) { return node->removed; });
}

}  // namespace

void add_sources(std::vector<const Source*>& sources, const std::vector<const Source*>& more) {
  for (const Source* source : more) {
    if (sources.size() < kMostSources && std::ranges::find(sources, source) == sources.end()) sources.push_back(source);
  }
}

void remove_dead_code(Graph& graph) {
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    Node* node = graph.nodes[i];
    if (is_dead(node)) Graph::remove(node);
    for (const auto& region : node->regions) remove_dead_code(*region);
  }
  drop_removed(graph);
}

void Rewriter::run(Graph& graph, SymbolTable& symbols, std::span<const Rule> rules, PassLog& log) {
  for (const Rule& rule : rules) log.count(rule.name, 0);
  Rewriter rewriter(graph, symbols, log);
  for (int sweep = 0; sweep < kMostSweeps && rewriter.sweep(rules); ++sweep) {
  }
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) run(*region, symbols, rules, log);
  }
}

bool Rewriter::sweep(std::span<const Rule> rules) {
  bool changed = false;
  for (Node* node : std::exchange(graph().nodes, {})) {
    if (!node->removed && is_well_typed(*node) && visit(*node, rules)) changed = true;
    graph().nodes.push_back(node);
  }
  drop_removed(graph());
  return changed;
}

bool Rewriter::visit(Node& node, std::span<const Rule> rules) {
  const size_t first_new = graph().nodes.size();
  bool changed = false;
  set_source(node.sources.empty() ? nullptr : node.sources.front());
  for (const Rule& rule : rules) {
    try {
      changed = rule.apply(*this, node);
    } catch (const Error& error) {
      log_->note_failure(rule.name, node, error);
    }
    changed = changed || !replaced_.empty();
    if (changed) {
      log_->count(rule.name);
      break;
    }
    while (graph().nodes.size() > first_new) {
      Graph::remove(graph().nodes.back());
      graph().nodes.pop_back();
    }
  }

  orphaned_sources_.clear();
  for (const Value* value : std::exchange(replaced_, {})) remove_if_dead(value->producer);
  for (size_t i = graph().nodes.size(); i-- > first_new;) {
    Node* added = graph().nodes[i];
    if (is_dead(added)) Graph::remove(added);
    if (orphaned_sources_.empty()) continue;
    const std::vector<const Source*> own = std::exchange(added->sources, orphaned_sources_);
    add_sources(added->sources, own);
    std::ranges::sort(added->sources, {}, &Source::order);
  }
  return changed;
}

void Rewriter::remove_if_dead(Node* node) {
  std::vector<Node*> pending = {node};
  while (!pending.empty()) {
    Node* next = pending.back();
    pending.pop_back();
    if (!is_dead(next)) continue;
    add_sources(orphaned_sources_, next->sources);
    Graph::remove(next);
    for (const Value* input : next->inputs) {
      if (input) pending.push_back(input->producer);
    }
  }
}

bool Rewriter::replace(Value* value, Value* replacement) {
  if (replacement->name.empty()) {
    replacement->take_identity(*value);
    replacement->layout = value->layout;
  }
  // Later nodes were inferred with the old value's symbols.
  if (replacement->producer && replacement->users.empty() && value->type.has_rank) replacement->type = value->type;
  replacement->sensitivity = std::max(replacement->sensitivity, value->sensitivity);
  graph().replace_uses(value, replacement);
  replaced_.push_back(value);
  return true;
}

bool Rewriter::replace(Value* value, const OpPtr& op, Values inputs) {
  return replace(value, emit_node(op, std::move(inputs))->output());
}

}  // namespace onnxlens
