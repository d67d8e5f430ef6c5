#pragma once

#include "base/function_ref.h"
#include "ir/op.h"
#include "tensor/functions.h"

namespace onnxlens {

namespace kernels::gemm {
struct Epilogue;
}

/// Spends the work of `sums` sums of `depth` products each, in rows of `columns`. A short row still fills a vector.
void spend_on_sums(size_t sums, int64_t columns, int64_t depth, bool is_vectorised = true);

/// What MatMul and Conv share: (a, b, addend?, addend?) gives activation(scale * (a . b) + addends). The addends
/// broadcast. One that runs along the last axis and one of the product's shape cost next to nothing.
class Product : public Op {
 public:
  static constexpr size_t kBias = 2;
  static constexpr size_t kResidual = 3;

  void eval(Evaluation& c) const final;
  void describe(Attributes& attributes) const override;
  /// The same product with another tail.
  virtual OpPtr with(float new_scale, const Activation& new_activation) const = 0;

  float scale = 1;
  Activation activation;

 protected:
  explicit Product(const char* name) : Op(name, kWidensFloats) {}

  /// Rejects operands that do not fit. Sizes may be unknown.
  virtual Dims product_dims(const Dims& a, const Dims& b) const = 0;
  /// In float32. `b` has no elements if it is packed.
  virtual void multiply(const Tensor& a, const Tensor& b, const kernels::gemm::Epilogue& epilogue,
                        Tensor& product) const = 0;
  /// In float64 or a 64-bit integer type, adding to zeros.
  virtual void multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const = 0;

  static void set_result(Inference& c, ElementType element, Dims product);
  /// Whether operand 1 is a constant that the float32 kernels will read.
  static bool can_pack(const Preparation& c);

 private:
  void eval_in_steps(Evaluation& c, const Dims& dims) const;
};

}  // namespace onnxlens
