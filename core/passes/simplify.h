#pragma once

#include "passes/rewrite/rewriter.h"

// Rules that drop what changes nothing. They leave nodes whose results are constant, so that a later pass can still see
// how a weight was stored.
namespace onnxlens {

bool drop_identity(Rewriter& rewriter, Node& node);
/// Exporters compute `[batch, length, 12, 32]` from the data's own shape; the constant `[0, 0, 12, 32]` says the same.
bool fix_reshape(Rewriter& rewriter, Node& node);
/// An elementwise operator needs no Expand of an operand that it broadcasts anyway.
bool drop_expand(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
