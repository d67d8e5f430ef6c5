#include "passes/rewrite/twin_sweep.h"

#include "passes/rewrite/rewriter.h"

namespace onnxlens {

void TwinSweep::run() {
  for (Node* node : std::exchange(graph().nodes, {})) {
    set_source(node->sources.empty() ? nullptr : node->sources.front());
    try {
      if (node->input(0) && !node->outputs.empty() && !node->output()->constant && convert(*node)) Graph::remove(node);
    } catch (const Error& error) {
      // A node that does not fit its operands stays, and says so if it runs.
      if (error.code != ErrorCode::InvalidModel) blame(error, *node);
    }
    graph().nodes.push_back(node);
  }
  remove_dead_code(graph());
  for (const auto& value : graph().values()) {
    Value* twin = twin_of(value.get()).value;
    if (twin && twin->name.empty() && !value->producer && twin_of(value.get()).is_original) pass_on_name(*twin, *value);
  }
}

TwinSweep::Twin& TwinSweep::twin_of(const Value* value) {
  twins_.resize(graph().values().size());
  return twins_[value->index];
}

bool TwinSweep::stand_in(Value* old_value, Value* replacement) {
  if (replacement->name.empty()) {
    replacement->name = old_value->name;
    replacement->spelling = old_value->spelling;
  }
  if (old_value->type.has_rank && replacement->users.empty() && replacement->producer)
    replacement->type = old_value->type;
  graph().replace_uses(old_value, replacement);
  return true;
}

}  // namespace onnxlens
