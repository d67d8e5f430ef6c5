#include "passes/rewrite/counterpart_sweep.h"

#include "passes/rewrite/rewriter.h"

namespace onnxlens {

void CounterpartSweep::run(const char* rule, PassLog& log) {
  for (Node* node : std::exchange(graph().nodes, {})) {
    set_source(node->sources.empty() ? nullptr : node->sources.front());
    try {
      if (node->input(0) && is_well_typed(*node) && !node->output()->constant && convert(*node)) {
        Graph::remove(node);
        log.count(rule);
      }
    } catch (const Error& error) {
      log.note_failure(rule, *node, error);
    }
    graph().nodes.push_back(node);
  }
  remove_dead_code(graph());
  for (const auto& value : graph().values()) {
    Value* counterpart = counterpart_of(value.get()).value;
    if (counterpart && counterpart->name.empty() && !value->producer && counterpart_of(value.get()).is_original)
      pass_on_name(*counterpart, *value);
  }
}

CounterpartSweep::Counterpart& CounterpartSweep::counterpart_of(const Value* value) {
  counterparts_.resize(graph().values().size());
  return counterparts_[value->index];
}

bool CounterpartSweep::stand_in(Value* old_value, Value* replacement) {
  if (replacement->name.empty()) {
    replacement->take_identity(*old_value);
  }
  if (old_value->type.has_rank && replacement->users.empty() && replacement->producer)
    replacement->type = old_value->type;
  graph().replace_uses(old_value, replacement);
  return true;
}

}  // namespace onnxlens
