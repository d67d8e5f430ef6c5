#pragma once

#include "ir/graph.h"

namespace onnxlens {

/// Runs every pass, in order. The graph's outputs keep their values, types and layout.
void optimize(Graph& graph, SymbolTable& symbols);

/// Drops operators that change nothing, and gives Reshape a constant shape where symbols allow. It leaves nodes whose
/// results are constant, so that a later pass can still see how a weight was stored.
void simplify(Graph& graph, SymbolTable& symbols);

/// Turns the patterns of quantised models into operators on codes. It must see weights before they are folded.
void fuse_quantized(Graph& graph, SymbolTable& symbols);
/// Moves residuals and activations into quantised products, once patterns are recognised and the layout is settled.
void fuse_quantized_tails(Graph& graph, SymbolTable& symbols);

/// Drops the nodes whose results are constant.
void fold_constants(Graph& graph);

}  // namespace onnxlens
