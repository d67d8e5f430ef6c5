#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/dialect.h"
#include "base/name_index.h"
#include "ir/graph.h"

namespace onnxlens {

/// An imported model: the unoptimised graph and what its variants share.
class Module {
 public:
  /// Once the graph is built: spells its names and indexes them.
  void index_names();
  /// The value of the main graph that has this ONNX name or, failing that, this spelling. The file's main graph comes
  /// before a branch that was inlined into it.
  const Value* find(const std::string& name) const;
  /// The same id gives the same object, since a Loop's body may be imported more than once.
  const Subgraph* add_subgraph(const std::string& id);

  Graph graph;
  SymbolTable symbols;
  std::vector<std::unique_ptr<Source>> sources;
  Dialect dialect = Dialect::Onnx;
  /// A run may add to these two, through a `DialectSite`.
  mutable std::vector<std::string> warnings;
  mutable std::vector<const char*> causes_warned_of;
  /// The ONNX names that the IR text spells otherwise, with their spellings.
  std::vector<std::pair<std::string, std::string>> renames;
  /// The ids of the nodes that PyTorch's dynamo exporter gave `name_scopes`, with that text.
  std::vector<std::pair<std::string, std::string>> name_scopes;

 private:
  NameIndex names_;
  Values named_;
  NameIndex subgraph_ids_;
  std::vector<std::unique_ptr<Subgraph>> subgraphs_;
};

/// For a name that several graphs define, with the ids of those.
[[noreturn]] void fail_on_ambiguous_name(const std::string& name, const std::vector<std::string>& graphs);

/// Visits the values of regions too, after those of the graph itself.
void for_each_value(const Graph& graph, FunctionRef<void(Value&)> visit);

/// Spells every ONNX name for the IR text. Letters, digits, `_`, `.` and `/` stay and anything else becomes `_`. A name
/// that needs no change keeps its spelling; another that would collide gets a number.
std::vector<std::string> spell_names(const std::vector<std::string>& names);

/// Checks that the graph is in SSA form and that its uses are recorded. A failure is a fault in onnxlens.
void verify(const Graph& graph);

/// The elements of a small constant that is in memory, after a space. It is empty for any other.
std::string elements_text(const Constant& constant);
std::string print_text(const Graph& graph, const SymbolTable& symbols);
std::string print_json(const Graph& graph, const SymbolTable& symbols);

}  // namespace onnxlens
