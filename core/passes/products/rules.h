#pragma once

#include "passes/rewrite/rewriter.h"

// Rules that move what surrounds a product into it. Each serves float, integer and block products alike.
namespace onnxlens {

/// A multiplication or a division by one number, or by one for each column.
bool fuse_factor(Rewriter& rewriter, Node& node);
/// The same for an addition or a subtraction.
bool fuse_bias(Rewriter& rewriter, Node& node);
/// Those two for integer products alone, which need them early: a requantisation comes after them.
bool fuse_integer_columns(Rewriter& rewriter, Node& node);
/// An addition of a tensor that may have the product's shape.
bool fuse_residual(Rewriter& rewriter, Node& node);
bool fuse_activation(Rewriter& rewriter, Node& node);
/// A scale and a shift for each channel become one depthwise convolution.
bool fuse_channel_affine(Rewriter& rewriter, Node& node);

/// A Pad with zeros, or with the zero point, before a convolution.
bool fuse_padding(Rewriter& rewriter, Node& node);
/// A swap of the last two axes before a MatMul.
bool fuse_transposition(Rewriter& rewriter, Node& node);

}  // namespace onnxlens
