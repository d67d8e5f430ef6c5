#pragma once

#include "ops/math/product.h"

namespace onnxlens {

struct BlockWeights {
  /// The `accuracy_level` of onnxruntime's operators that allows `rounds_data`.
  static constexpr int64_t kInt8Accuracy = 4;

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

/// Data times dequantised weights, which are laid out as MatMulNBits has them.
class BlockMatMul final : public Product {
 public:
  static constexpr OpKind kKind = OpKind::BlockMatMul;
  enum Input : uint8_t { kScales = kWeights + 1, kZeroPoints, kBias, kResidual };

  explicit BlockMatMul(BlockWeights weights)
      : Product(kKind, "MatMulNBits", kWidensFloats, {kBias, kResidual}), weights(weights) {}
  void infer(Inference& c) const override;
  void describe(Attributes& attributes) const override;

  const BlockWeights weights;

 private:
  Product* copy() const override { return new BlockMatMul(*this); }
  Dims product_dims(const Dims& data, const Dims& codes) const override;
  Tensor pack(Preparation& c) const override;
  void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                Tensor& product) const override;
};

/// Packs each row of a matrix of codes into this many bytes, as MatMulNBits has them. Signed codes become unsigned
/// by adding half their range.
OpPtr unsigned_rows_op(int64_t row_bytes);

}  // namespace onnxlens
