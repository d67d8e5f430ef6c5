#pragma once

#include "ir/graph.h"

namespace onnxlens {

/// Computes each shape once, from the values whose sizes it repeats. Exporters read sizes from whatever tensor is at
/// hand, which would keep that tensor from being fused away.
void share_shapes(Graph& graph, SymbolTable& symbols);

/// Recognises rotary embedding: x * cos + concat(-second half, first half) * sin.
void fuse_rotary(Graph& graph, SymbolTable& symbols);

/// Recognises a softmax between two matrix products, with the scales, masks and guards around it.
void fuse_attention(Graph& graph, SymbolTable& symbols);

/// Lets Attention read and write its heads where they lie, in place of transposing, scaling and repeating them.
void absorb_head_moves(Graph& graph, SymbolTable& symbols);

}  // namespace onnxlens
