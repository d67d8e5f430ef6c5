#pragma once

#include "ops/math/product.h"

namespace onnxlens {

struct MatMulOptions {
  /// These swap an operand's last two axes.
  bool transpose_a = false;
  bool transpose_b = false;
  /// Gemm's rules: both operands are matrices, and the first addend may not enlarge the product.
  bool is_gemm = false;
};

/// As numpy's `matmul`.
class MatMul final : public PlainProduct {
 public:
  static constexpr OpKind kKind = OpKind::MatMul;

  explicit MatMul(MatMulOptions options) : PlainProduct(kKind, "MatMul"), options(options) {}
  void infer(Inference& c) const override;
  void describe(Attributes& attributes) const override;

  const MatMulOptions options;

 private:
  Product* copy() const override { return new MatMul(*this); }
  Dims product_dims(const Dims& data, const Dims& weights) const override;
  Tensor pack(Preparation& c) const override;
  void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                Tensor& product) const override;
  /// In float64, int32 or a 64-bit integer type.
  void multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const;
};

/// Rejects operands that do not fit. Sizes may be unknown.
Dims matmul_dims(const MatMulOptions& options, const Dims& a, const Dims& b);
/// Which matrix of the stack `batch` is broadcast to place `index` of the stack `all`.
size_t broadcast_index(const Dims& batch, const Dims& all, size_t index);

OpPtr matmul_op(MatMulOptions options = {}, float scale = 1);

}  // namespace onnxlens
