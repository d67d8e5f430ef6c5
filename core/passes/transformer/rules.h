#pragma once

#include "passes/rewrite/rewriter.h"

namespace onnxlens {

/// Computes each shape once, from the values whose sizes it repeats. Exporters read sizes from whatever tensor is at
/// hand.
void share_shapes(Graph& graph, SymbolTable& symbols, PassLog& log);

bool recognize_rotary(Rewriter& rewriter, Node& node);
/// A softmax between two matrix products, with the scales, masks and guards around it.
bool recognize_attention(Rewriter& rewriter, Node& node);

/// These let Attention read and write its heads where they lie, in place of transposing, scaling and repeating them.
bool absorb_head_operands(Rewriter& rewriter, Node& node);
bool absorb_head_result(Rewriter& rewriter, Node& node);

/// A Concat of an input and new rows that only Attention and the caller read: a key-value cache.
bool recognize_cache(Rewriter& rewriter, Node& node);
/// Takes the last position before, not after, an operator that works row by row.
bool sink_last_position(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
