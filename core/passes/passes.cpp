#include "passes/passes.h"

#include "passes/float/float_passes.h"
#include "passes/transformer/transformer_passes.h"

namespace onnxlens {

void optimize(Graph& graph, SymbolTable& symbols) {
  simplify(graph, symbols);
  share_shapes(graph, symbols);
  fuse_quantized(graph, symbols);

  fold_constants(graph);
  recognize_patterns(graph, symbols);
  fuse_rotary(graph, symbols);
  fuse_attention(graph, symbols);
  fold_constants(graph);
  absorb_head_moves(graph, symbols);

  widen_half_models(graph, symbols);
  fold_constants(graph);
  use_channels_last(graph, symbols);
  fuse_products(graph, symbols);
  fuse_quantized_tails(graph, symbols);
  fold_constants(graph);
}

}  // namespace onnxlens
