#pragma once

#include "ir/op.h"
#include "tensor/functions.h"

namespace onnxlens {

struct BlockWeights {
  int64_t blocks() const;
  /// Rejects sizes that no product can have.
  void check() const;

  int64_t depth = 0;
  int64_t columns = 0;
  int64_t bits = 4;
  /// A multiple of 16.
  int64_t block_size = 32;
  /// Whether the data may be rounded to 8 bits a block at a time.
  bool rounds_data = false;
  /// Without them, each is the middle of the range.
  bool has_zero_points = true;
};

/// activation(data * dequantised weights + bias + residual), with the weights laid out as MatMulNBits has them.
class BlockMatMul final : public Op {
 public:
  enum Input : uint8_t { kData, kCodes, kScales, kZeroPoints, kBias, kResidual };

  explicit BlockMatMul(BlockWeights weights, Activation activation = {})
      : Op("MatMulNBits"), weights(weights), activation(activation) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;
  OpPtr prepare(Preparation& c) const override;

  const BlockWeights weights;
  const Activation activation;

 private:
  Tensor packed_;
};

/// Packs each row of a matrix of codes into this many bytes, as MatMulNBits has them. Signed codes become unsigned
/// by adding half their range.
OpPtr unsigned_rows_op(int64_t row_bytes);

}  // namespace onnxlens
