#pragma once

#include "passes/rewrite/rewriter.h"

namespace onnxlens {

/// Puts GELU, SiLU, HardSwish, LayerNorm and RMSNorm back together.
void recognize_patterns(Graph& graph, SymbolTable& symbols);

/// In a graph with 16-bit weights, results stay in float32 between operators. A Cast to 16 bits still rounds.
void widen_half_models(Graph& graph, SymbolTable& symbols);

/// Makes spatial operators channels-last, and all that can follow them, so that data is transposed only at the edges.
void use_channels_last(Graph& graph, SymbolTable& symbols);

/// Folds scales, shifts, residuals, activations, padding and transposes into MatMul and channels-last Conv.
void fuse_products(Graph& graph, SymbolTable& symbols);

// Their rules.
bool recognize_activation(Rewriter& rewriter, Node& node);
bool recognize_norm(Rewriter& rewriter, Node& node);
bool absorb_into_norm(Rewriter& rewriter, Node& node);
bool fuse_arithmetic(Rewriter& rewriter, Node& node);
/// A scale and a shift for each channel that no product could absorb become one depthwise Conv, with its own tail.
bool fuse_channel_affine(Rewriter& rewriter, Node& node);
bool fuse_activation(Rewriter& rewriter, Node& node);
bool fuse_padding(Rewriter& rewriter, Node& node);
bool fuse_transposition(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
