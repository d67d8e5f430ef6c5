#pragma once

#include "passes/rewrite/pass_log.h"

namespace onnxlens {

/// Joins each elementwise node with those before it whose results nothing else reads, casts and broadcasts included.
void fuse_chains(Graph& graph, SymbolTable& symbols, PassLog& log);

}  // namespace onnxlens
