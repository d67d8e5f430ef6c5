#pragma once

#include <optional>

#include "ops/quantized/codes.h"
#include "passes/rewrite/rewriter.h"

// What the rules on quantised graphs look for, and the rules themselves.
namespace onnxlens {

/// The node that dequantises 8-bit codes into this float32 value, or null.
Node* dequantizer_of(const Value* value);

/// The scale and zero point of a per-tensor Quantize or Dequantize between float32 and 8-bit codes, if they are
/// constant and the scale is positive.
std::optional<Affine> affine_of(const Node* node);

/// What a Quantize reads, past a Relu or Clip that it can do by clamping its codes.
struct ClampedValue {
  Value* value;
  CodeLimits limits;
};
ClampedValue unclamped_input(const Node& quantize, const Affine& affine);

bool multiply_codes(Rewriter& rewriter, Node& node);
bool multiply_by_blocks(Rewriter& rewriter, Node& node);
bool sink_dequantize(Rewriter& rewriter, Node& node);
bool concatenate_codes(Rewriter& rewriter, Node& node);
bool tabulate(Rewriter& rewriter, Node& node);
bool combine_codes(Rewriter& rewriter, Node& node);
bool fuse_integer_columns(Rewriter& rewriter, Node& node);
bool fuse_requantize(Rewriter& rewriter, Node& node);
bool fuse_quantized_tail(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
