#pragma once

#include "base/scratch.h"
#include "ops/nn/conv.h"
#include "ops/quantized/quantize.h"

namespace onnxlens {

namespace kernels::int8 {
struct IntegerEpilogue;
}

/// What MatMulInteger and ConvInteger share: exact sums of products of 8-bit codes less their zero points, and what
/// becomes of them. The operands that are present decide that:
///   int32     sum + offset
///   float32   activation((sum + offset) * scale + bias + residual)           with a scale
///   codes     round((sum + offset) * scale) + result zero point, clamped     with a result zero point too
/// The offset, scale and bias hold one value, or one for each column or channel.
class IntegerProduct : public Op {
 public:
  enum Input : uint8_t {
    kData,
    kWeights,
    kZeroPoint,
    kWeightZeroPoint,
    kOffset,
    kScale,
    kBias,
    kResidual,
    kResultZeroPoint,
    kInputCount
  };

  struct Tail {
    Activation activation;
    CodeLimits limits;
  };

  void describe(Attributes& attributes) const override;
  virtual OpPtr with(const Tail& new_tail) const = 0;

  const Tail tail;

 protected:
  IntegerProduct(const char* name, const Tail& tail) : Op(name), tail(tail) {}

  /// Checks the operands' types and returns the result's.
  static ElementType result_type(const Inference& c);
  static void set_result(Inference& c, Dims dims, int64_t columns);
  kernels::int8::IntegerEpilogue epilogue(const Evaluation& c, size_t columns, Scratch& scratch) const;

  Tensor packed_;
};

/// As numpy's `matmul`. The data's zero point may also be a column, one for each row, and the weights' a row.
OpPtr integer_matmul_op(bool transposes_weights = false, const IntegerProduct::Tail& tail = {});
/// Of channels-last data, with weights as ONNX has them.
OpPtr integer_conv_op(ConvOptions options, const IntegerProduct::Tail& tail = {});
/// Stands a vector up as a column, which is how ONNX means a vector of values for the rows of a matrix.
OpPtr as_column_op();

}  // namespace onnxlens
