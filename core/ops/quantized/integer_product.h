#pragma once

#include "ops/nn/conv.h"
#include "ops/quantized/quantize.h"

namespace onnxlens {

namespace kernels::int8 {
struct IntegerEpilogue;
}

/// What MatMulInteger and ConvInteger share: exact sums of products of 8-bit codes less their zero points. The
/// operands of the epilogue that are present decide the result's type:
///   int32     sum + offset
///   float32   activation((sum + offset) * scale + bias + residual)           with a scale
///   codes     round((sum + offset) * scale) + result zero point, clamped     with a result zero point too
class IntegerProduct : public Product {
 public:
  enum Input : uint8_t {
    kZeroPoint = kWeights + 1,
    kWeightZeroPoint,
    kOffset,
    kScale,
    kBias,
    kResidual,
    kResultZeroPoint
  };

  static bool includes(OpKind kind) { return kind == OpKind::IntegerMatMul || kind == OpKind::IntegerConv; }

 protected:
  IntegerProduct(OpKind kind, const char* name)
      : Product(kind, name, 0, {kBias, kResidual, kOffset, kScale, kResultZeroPoint}) {}

  bool has_kernel_for(ElementType /*result*/) const final { return true; }
  /// Checks the operands' types and returns the result's.
  static ElementType result_type(const Inference& c);
  void check_and_set_result(Inference& c, Dims dims, int64_t columns) const;
  /// `fused` with what only integer sums have.
  kernels::int8::IntegerEpilogue extended(const kernels::gemm::Epilogue& fused, const Evaluation& c, size_t columns,
                                          Tensor& product) const;
};

/// As numpy's `matmul`. The data's zero point may also be a column, one for each row, and the weights' a row.
OpPtr integer_matmul_op(bool transposes_weights = false);
/// Of channels-last data, with weights as ONNX has them.
OpPtr integer_conv_op(ConvOptions options);
/// Stands a vector up as a column, which is how ONNX means a vector of values for the rows of a matrix.
OpPtr as_column_op();

}  // namespace onnxlens
