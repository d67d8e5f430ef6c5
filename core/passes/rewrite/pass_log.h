#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace onnxlens {

/// What the rules of one pass did.
struct PassLog {
  struct Count {
    const char* rule;
    size_t times = 0;
  };

  /// `rule` is a string literal. Counting it zero times lists a rule that may never apply.
  void count(const char* rule, size_t times = 1);
  /// For a rule whose patch did not fit its operands, which is a fault in the rule unless the model is broken there.
  /// The node stays as it was. Any other error is thrown on, with the node's name.
  void note_failure(const char* rule, const Node& node, const Error& error);

  std::vector<Count> counts;
  /// The first failure, as a warning for the user. Empty if there was none.
  std::string failure;
};

/// A node in a region is left untyped if it does not fit its operands, and fails only if it runs. No rule sees one.
inline bool is_well_typed(const Node& node) {
  return !node.outputs.empty() && (node.output()->type.kind != TypeKind::Unknown || node.is(OpKind::Identity));
}

}  // namespace onnxlens
