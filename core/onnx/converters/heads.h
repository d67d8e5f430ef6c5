#pragma once

#include "onnx/converters/lowering.h"
#include "ops/nn/attention.h"
#include "ops/nn/rotary.h"

// What the converters of attention share. Heads are [batch, heads, length, depth].
namespace onnxlens::onnx {

/// From [batch, length, heads * depth]. It passes on a value that has four axes already.
Expr split_heads(Expr x, int64_t heads);
Expr merge_heads(Expr x);

/// The past, if there is one, followed by `x`.
Expr after_past(Value* past, Expr x);

/// The first entries of an axis. `count` is a list of one.
Expr leading(Expr x, int64_t axis, Value* count);

/// 0, 1, ..., as many as `x` has entries on `axis`.
Expr positions_along(Expr x, int64_t axis);

/// Positions that an input gives, if any. They do not count from the end.
Expr checked_positions(Expr given);
/// Rotates heads by the tables' rows at `positions`, which is [batch, length]; or if that is null, by the tables as
/// they are, [batch, length, columns].
Expr rotate_heads(Expr x, Expr cos, Expr sin, Value* positions, RotaryOptions options);

/// A `scale` that is missing or zero stands for the default.
AttentionOptions read_contrib_scale(OnnxNode& node);

/// Emits Attention, with its scores as a second result if the node has output `scores_output`.
Expr emit_attention(Lowering& lowering, const AttentionOptions& options, std::initializer_list<Value*> operands,
                    size_t scores_output);

}  // namespace onnxlens::onnx
