#pragma once

#include "passes/rewrite/rewriter.h"

// Rules that turn the patterns of quantised models into operators on codes, the integers of a quantised tensor.
namespace onnxlens {

/// A product of two dequantised operands becomes an integer product.
bool multiply_codes(Rewriter& rewriter, Node& node);
/// Where only the weights are quantised, they stay so, and are dequantised in registers.
bool multiply_by_blocks(Rewriter& rewriter, Node& node);
/// Quantisers store a zero point for each column even when all are equal, and one is faster.
bool share_zero_point(Rewriter& rewriter, Node& node);
/// An integer product that is quantised again writes the codes itself.
bool fuse_requantize(Rewriter& rewriter, Node& node);

/// Moving codes is cheaper than moving floats, and brings the Dequantize to what can absorb it. It is also what keeps
/// an embedding table from being folded to floats.
bool sink_dequantize(Rewriter& rewriter, Node& node);
bool concatenate_codes(Rewriter& rewriter, Node& node);
/// Runs a function of one code on all 256 of them, and looks the results up.
bool tabulate(Rewriter& rewriter, Node& node);
/// Adds or multiplies two quantised tensors in one pass.
bool combine_codes(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
