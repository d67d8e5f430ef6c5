#pragma once

#include <string_view>
#include <vector>

#include "base/dialect.h"
#include "ir/graph.h"
#include "passes/rewrite/pass_log.h"

namespace onnxlens {

struct PassReport {
  const char* name;
  PassLog log;
  /// How many nodes the main graph has after it.
  size_t nodes = 0;
};

struct OptimizeOptions {
  /// The name of the pass to stop after. Empty for all of them.
  std::string_view last_pass;
  /// Verifies the graph after each pass, so that a broken one is named.
  bool verifies_each = false;
  Dialect dialect = Dialect::Onnx;
};

/// Runs the passes in order. The graph's outputs keep their values, types and layout. Fails with `invalid-input` for
/// a name that no pass has.
std::vector<PassReport> optimize(Graph& graph, SymbolTable& symbols, const OptimizeOptions& options = {});

/// Passes float32 between all 16-bit operators that compute, as onnxruntime does even when it does not optimise. In its
/// dialect this is the pass "widen".
void widen_as_onnxruntime(Graph& graph, SymbolTable& symbols, PassLog& log);

/// Drops the nodes whose results are constant, and returns how many there were.
size_t fold_constants(Graph& graph);

}  // namespace onnxlens
