#include "passes/float/float_passes.h"

#include <array>

namespace onnxlens {

void recognize_patterns(Graph& graph, SymbolTable& symbols) {
  constexpr std::array kRules = {recognize_activation, recognize_norm, absorb_into_norm};
  Rewriter::run(graph, symbols, kRules);
}

void fuse_products(Graph& graph, SymbolTable& symbols) {
  // A norm over the channels is recognisable only once they are last.
  constexpr std::array kRules = {fuse_padding,    fuse_transposition, fuse_arithmetic,
                                 fuse_activation, recognize_norm,     absorb_into_norm};
  Rewriter::run(graph, symbols, kRules);
  Rewriter::run(graph, symbols, std::array{fuse_channel_affine, fuse_arithmetic, fuse_activation});
}

}  // namespace onnxlens
