#pragma once

#include "ir/op.h"

// What lets a language model do only the work of its newest tokens.
namespace onnxlens {

/// The last entry along the last axis but one, which stays with size 1.
OpPtr last_position_op();

/// (past, entries): as `concat`, along the length of [batch, heads, length, depth], but it grows a kept past in place.
OpPtr growing_concat_op(OpPtr concat);

/// For an operator whose result is operand 0 followed by operand 1 along the length. If the caller kept the past, and
/// so will likely keep the result, it gives that without copying the past, and returns true.
bool grow_kept_cache(const Evaluation& c);
/// For an operator with `kGrowsCache` that does not grow one this time.
void allocate_dense_cache(const Evaluation& c);

}  // namespace onnxlens
