#pragma once

#include <cstdint>

namespace onnxlens {

/// Tells apart the operators that a pass, or other code, looks for. Every other operator is `Other`, and needs no entry
/// here.
enum class OpKind : uint8_t {
  Other,
  // Elementwise.
  Unary,
  Binary,
  Where,
  Cast,
  // Shapes and movement.
  Identity,
  Reshape,
  Shape,
  Size,
  Transpose,
  ChannelsFirst,
  Concat,
  Slice,
  Split,
  Expand,
  Pad,
  Gather,
  Range,
  // Products, which `Product::includes` takes as one range.
  MatMul,
  Conv,
  IntegerMatMul,
  IntegerConv,
  BlockMatMul,
  // Other layers.
  Reduce,
  Softmax,
  Hardmax,
  LayerNorm,
  GroupNorm,
  Pool,
  Resize,
  Attention,
  LastPosition,
  Recurrent,
  Forest,
  // Quantisation.
  Quantize,
  Dequantize,
  QuantizationRange,
  Lookup,
  Unpack,
  // Where a walk through a run stops.
  Tap,
};

}  // namespace onnxlens
