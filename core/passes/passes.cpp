#include "passes/passes.h"

namespace onnxlens {

void optimize(Graph& graph, SymbolTable& symbols) {
  simplify(graph, symbols);
  fuse_quantized(graph, symbols);

  fuse_quantized_tails(graph, symbols);
  fold_constants(graph);
}

}  // namespace onnxlens
