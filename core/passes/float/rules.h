#pragma once

#include "passes/rewrite/rewriter.h"

namespace onnxlens {

/// Puts GELU, SiLU and HardSwish back together.
bool recognize_activation(Rewriter& rewriter, Node& node);
/// The same for LayerNorm and RMSNorm, which then take the scale and the bias that follow them.
bool recognize_norm(Rewriter& rewriter, Node& node);
bool absorb_into_norm(Rewriter& rewriter, Node& node);

/// In a graph that multiplies 16-bit data by weights, results stay in float32 between operators, wherever all their
/// readers can take them so.
void widen_half_models(Graph& graph, SymbolTable& symbols, PassLog& log);

/// Makes spatial operators channels-last, and all that can follow them, so that data is transposed only at the edges.
void use_channels_last(Graph& graph, SymbolTable& symbols, PassLog& log);

}  // namespace onnxlens
