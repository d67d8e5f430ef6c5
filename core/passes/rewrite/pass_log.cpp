#include "passes/rewrite/pass_log.h"

namespace onnxlens {

void PassLog::count(const char* rule, size_t times) {
  for (Count& entry : counts) {
    if (std::string_view(entry.rule) != rule) continue;
    entry.times += times;
    return;
  }
  counts.push_back({rule, times});
}

void PassLog::note_failure(const char* rule, const Node& node, const Error& error) {
  if (error.code != ErrorCode::InvalidModel) blame(error, node);
  if (!failure.empty()) return;
  failure = format("the optimiser's rule {q} failed at {}, which runs as it is written: {}", rule,
                   node.sources.empty() ? node.op->name() : node.sources.front()->label, error.message);
}

}  // namespace onnxlens
