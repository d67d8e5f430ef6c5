#include "passes/passes.h"

namespace onnxlens {

void optimize(Graph& graph, SymbolTable& symbols) {
  simplify(graph, symbols);

  fold_constants(graph);
}

}  // namespace onnxlens
