#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace onnxlens {

/// An imported model: the unoptimised graph and what its variants share.
struct Module {
  /// The value of the main graph that has this ONNX name or, failing that, this spelling.
  Value* find(const std::string& name) const;

  Graph graph;
  SymbolTable symbols;
  std::vector<std::unique_ptr<Source>> sources;
  std::vector<std::string> warnings;
};

/// Spells every ONNX name for the IR text. Letters, digits, `_`, `.` and `/` stay and anything else becomes `_`. A name
/// that needs no change keeps its spelling; another that would collide gets a number.
std::vector<std::string> spell_names(const std::vector<std::string>& names);
/// Sets `Value::spelling` throughout, and returns the names that changed with their spellings.
std::vector<std::pair<std::string, std::string>> spell_names(Graph& graph);

/// Checks that the graph is in SSA form and that its uses are recorded. A failure is a fault in onnxlens.
void verify(const Graph& graph);

std::string print_text(const Graph& graph, const SymbolTable& symbols);
std::string print_json(const Graph& graph, const SymbolTable& symbols);

}  // namespace onnxlens
