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
class MatMul final : public Product {
 public:
  explicit MatMul(MatMulOptions options) : Product("MatMul"), options(options) {}
  void infer(Inference& c) const override;
  void describe(Attributes& attributes) const override;
  OpPtr prepare(Preparation& c) const override;
  OpPtr with(float new_scale, const Activation& new_activation) const override;

  const MatMulOptions options;

 private:
  Dims product_dims(const Dims& a, const Dims& b) const override;
  void multiply(const Tensor& a, const Tensor& b, const kernels::gemm::Epilogue& epilogue,
                Tensor& product) const override;
  void multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const override;

  Tensor packed_;
};

/// Rejects operands that do not fit. Sizes may be unknown.
Dims matmul_dims(const MatMulOptions& options, const Dims& a, const Dims& b);
/// Which matrix of the stack `batch` is broadcast to place `index` of the stack `all`.
size_t broadcast_index(const Dims& batch, const Dims& all, size_t index);

OpPtr matmul_op(MatMulOptions options = {}, float scale = 1, const Activation& activation = {});

}  // namespace onnxlens
