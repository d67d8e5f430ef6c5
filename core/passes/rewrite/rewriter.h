#pragma once

#include <span>

#include "ir/builder.h"
#include "passes/rewrite/pass_log.h"

namespace onnxlens {

class Rewriter;

struct Rule {
  const char* name;
  /// Returns whether it changed anything. It must check that its patch fits: an error is logged as its failure.
  bool (*apply)(Rewriter& rewriter, Node& node);
};

/// Applies small patches to a graph. A rule is shown each node in order and matches backwards from it, through
/// producers. It emits what should replace the node, which lands just before it, and calls `replace`.
///
/// Nodes that lose their last use are removed at once, and the nodes emitted take over their sources. A value that the
/// caller asked for is an output of the graph and so has a use: match inner values with `only_user`, and none is lost.
class Rewriter : public Builder {
 public:
  /// Sweeps the graph and its regions until no rule applies. For each node the first rule that applies wins.
  static void run(Graph& graph, SymbolTable& symbols, std::span<const Rule> rules, PassLog& log);

  /// `replacement` must be defined before every use of `value`. If it has no ONNX name it takes that of `value`.
  /// Returns true, for the rule to return.
  bool replace(Value* value, Value* replacement);
  /// The same with the result of a new node.
  bool replace(Value* value, const OpPtr& op, Values inputs);

 private:
  Rewriter(Graph& graph, SymbolTable& symbols, PassLog& log) : Builder(graph, symbols), log_(&log) {}
  bool sweep(std::span<const Rule> rules);
  bool visit(Node& node, std::span<const Rule> rules);
  void remove_if_dead(Node* node);

  PassLog* log_;
  Values replaced_;
  std::vector<const Source*> orphaned_sources_;
};

/// Appends those that are new, up to a bound.
void add_sources(std::vector<const Source*>& sources, const std::vector<const Source*>& more);

/// Removes the nodes that no output needs, in regions too.
void remove_dead_code(Graph& graph);

/// The producer of `value`, if its operator is a T and nothing else uses the value.
template <class T>
Node* sole_producer(const Value* value) {
  return value && value->only_user() && value->producer && value->producer->as<T>() ? value->producer : nullptr;
}

}  // namespace onnxlens
