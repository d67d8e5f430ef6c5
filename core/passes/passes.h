#pragma once

#include "ir/graph.h"

namespace onnxlens {

/// Runs every pass, in order. The graph's outputs keep their values, types and layout.
void optimize(Graph& graph, SymbolTable& symbols);

/// Drops operators that change nothing, and gives Reshape a constant shape where symbols allow. It leaves nodes whose
/// results are constant, so that a later pass can still see how a weight was stored.
void simplify(Graph& graph, SymbolTable& symbols);

/// Drops the nodes whose results are constant.
void fold_constants(Graph& graph);

}  // namespace onnxlens
