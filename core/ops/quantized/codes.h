#pragma once

#include "ir/builder.h"
#include "ops/quantized/quantize.h"

// Operators that take codes and give codes.
namespace onnxlens {

/// Replaces each 8-bit code by its entry in a table, which is indexed by the code's byte.
class Lookup final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Lookup;

  explicit Lookup(const Tensor& table) : Op(kKind, "Lookup", kElementwise | kInPlace), table(table.detached()) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;

  const Tensor table;
};

/// The one scale and zero point of a tensor of 8-bit codes.
struct Affine {
  ElementType type = ElementType::Unknown;
  float scale = 1;
  int32_t zero_point = 0;
};

/// (a, b), broadcast: dequantises, adds or multiplies, quantises and clamps, in one pass.
OpPtr quantized_binary_op(BinaryFunction function, const Affine& a, const Affine& b, const Affine& result,
                          CodeLimits limits);

/// Reads each byte of a uint8 tensor as codes of this 4-bit or 2-bit type, lowest bits first, along the last axis.
OpPtr unpack_op(ElementType type);
/// The reverse, for a last axis that fills whole bytes.
OpPtr pack_op();

/// Gathers from a quantised table and dequantises only that. `dequantize` is what the whole table would go through,
/// with `scale` and `zero_point`. Null if the table's shape is unknown or its blocks lie along the gathered axis.
Value* emit_quantized_gather(Builder& builder, const Dequantize& dequantize, Value* table, Value* scale,
                             Value* zero_point, Value* indices, int64_t axis);

}  // namespace onnxlens
