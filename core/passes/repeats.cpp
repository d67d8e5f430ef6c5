#include "passes/repeats.h"

#include <algorithm>

#include "base/name_index.h"
#include "ir/node_key.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {

void merge_repeats(Graph& graph, SymbolTable& symbols, PassLog& log) {
  NameIndex keys;
  Values firsts;
  // Points the readers of `value` to the first value that had this key, and returns that.
  const auto merge = [&](Value* value, const std::string& key) {
    const size_t number = keys.number(key);
    if (number == firsts.size()) firsts.push_back(value);
    if (firsts[number] != value) graph.replace_uses(value, firsts[number]);
    return firsts[number];
  };
  const auto is_inner = [](const Value* value) {
    return value && value->name.empty() && std::ranges::count(value->users, nullptr) == 0;
  };
  for (const auto& value : graph.values()) {
    const bool is_stored = value->constant && !value->producer && !value->users.empty();
    if (is_stored && is_inner(value.get())) merge(value.get(), constant_key(*value->constant));
  }
  size_t merged = 0;
  for (Node* node : graph.nodes) {
    for (const auto& region : node->regions) merge_repeats(*region, symbols, log);
    if (node->outputs.size() != 1 || !is_inner(node->output()) || !is_well_typed(*node)) continue;
    const std::optional<std::string> key = computation_key(*node);
    Node* const first = key ? merge(node->output(), *key)->producer : node;
    if (first == node) continue;
    add_sources(first->sources, node->sources);
    ++merged;
  }
  log.count("merge_repeat", merged);
  remove_dead_code(graph);
}

}  // namespace onnxlens
