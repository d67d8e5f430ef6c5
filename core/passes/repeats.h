#pragma once

#include "ir/builder.h"
#include "passes/rewrite/pass_log.h"

namespace onnxlens {

/// Computes once what the import wrote out for several nodes, such as the positions that each attention layer needs.
/// Values that the file names are left alone.
void merge_repeats(Graph& graph, SymbolTable& symbols, PassLog& log);

}  // namespace onnxlens
