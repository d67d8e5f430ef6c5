#pragma once

#include <optional>

#include "ir/op.h"
#include "ops/nn/window.h"
#include "ops/quantized/code_limits.h"
#include "tensor/functions.h"

namespace onnxlens {

namespace kernels::gemm {
struct Epilogue;
}

/// Spends the work of `sums` sums of `depth` products each, in rows of `columns`. A short row still fills a vector.
void spend_on_sums(size_t sums, int64_t columns, int64_t depth, bool is_vectorised = true);

struct ConvOptions {
  /// With `transposed` set, this is ConvTranspose.
  WindowOptions window;
  int64_t groups = 1;
};

/// What becomes of each sum of a product while it is still in the cache:
///
///     activation((sum + offset) * column_scale * scale + bias + residual)
///
/// With a result zero point, that is rounded, added to the zero point and clamped to `limits`. This holds the parts
/// that are attributes. The others are optional operands, which `EpilogueOperands` locates.
struct Epilogue {
  float scale = 1;
  Activation activation;
  CodeLimits limits;
};

/// Where a kind of product has the operands of its epilogue.
struct EpilogueOperands {
  /// For a part that this kind does not have. It reads as an operand that is left out.
  static constexpr size_t kNone = SIZE_MAX;

  /// These two broadcast. One that runs along the columns and one of the product's shape cost next to nothing.
  size_t bias;
  size_t residual;
  /// These two hold one value, or one for each column.
  size_t offset = kNone;
  size_t column_scale = kNone;
  size_t result_zero_point = kNone;
};

/// What matrix products and convolutions share, whether of floats, of integers or of weights in blocks: the epilogue,
/// and packing constant weights once.
class Product : public Op {
 public:
  static constexpr size_t kData = 0;
  static constexpr size_t kWeights = 1;

  static bool includes(OpKind kind) { return kind >= OpKind::MatMul && kind <= OpKind::BlockMatMul; }

  void eval(Evaluation& c) const final;
  KernelPtr prepare(Preparation& c) const final;
  void describe(Attributes& attributes) const override;

  /// Whether the result's last axis runs over the columns, which a matrix times a vector does not have.
  bool has_columns(const Dims& weights) const { return weights.size() > 1 || kind() == OpKind::BlockMatMul; }

  /// The same product with another epilogue, or the same convolution with another window.
  OpPtr with(const Epilogue& new_epilogue) const;
  OpPtr with(const WindowOptions& new_window) const;

  const EpilogueOperands operands;
  Epilogue epilogue;
  /// None for a matrix product. A convolution's columns are its output channels, and its `Epilogue::scale` is 1.
  std::optional<ConvOptions> convolution;

 protected:
  struct Prepared {
    /// Null if the weights are only known during the run.
    Tensor packed;
    Algorithms algorithms = Algorithms::Direct;
  };

  Product(OpKind kind, const char* name, unsigned traits, const EpilogueOperands& operands)
      : Op(kind, name, traits), operands(operands) {}

  virtual Product* copy() const = 0;
  /// Rejects operands that do not fit. Sizes may be unknown.
  virtual Dims product_dims(const Dims& data, const Dims& weights) const = 0;
  /// Null if the weights cannot be packed ahead of the run.
  virtual Tensor pack(Preparation& c) const = 0;
  /// Whether `multiply` can write this type through an epilogue. Any other is computed in its `compute_type`, by adding
  /// to zeros, and the epilogue follows step by step.
  virtual bool has_kernel_for(ElementType result) const { return result == ElementType::Float32; }
  /// Packed weights have no elements in `c`.
  virtual void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                        Tensor& product) const = 0;

  /// Sets the result's type from the product's shape and the addends, which may enlarge it.
  void set_result(Inference& c, ElementType element, Dims product) const;

 private:
  void run(Evaluation& c, const Prepared& prepared) const;
  void run_in_steps(Evaluation& c, const Prepared& prepared, const Dims& dims) const;
};

/// A product of floats or of plain integers: (data, weights, bias?, residual?).
class PlainProduct : public Product {
 public:
  static constexpr size_t kBias = 2;
  static constexpr size_t kResidual = 3;

 protected:
  PlainProduct(OpKind kind, const char* name) : Product(kind, name, kWidensFloats, {kBias, kResidual}) {}

  /// Whether the weights are a constant that the float32 kernels will read.
  static bool can_pack(const Preparation& c);
};

}  // namespace onnxlens
