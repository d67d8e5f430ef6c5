#pragma once

#include "ops/math/product.h"
#include "ops/nn/window.h"

namespace onnxlens {

namespace kernels::conv {
struct Filter;
}

struct ConvOptions {
  /// With `transposed` set, this is ConvTranspose.
  WindowOptions window;
  int64_t groups = 1;
  /// Allows Winograd's algorithm, which rounds more and spreads a NaN to its neighbours.
  bool allow_winograd = false;
};

/// (channels-last data, weights as ONNX has them, bias?, residual?). Its scale is always 1.
class Conv final : public Product {
 public:
  explicit Conv(ConvOptions options)
      : Product(options.window.transposed ? "ConvTranspose" : "Conv"), options(std::move(options)) {}
  void infer(Inference& c) const override;
  void describe(Attributes& attributes) const override;
  OpPtr prepare(Preparation& c) const override;
  OpPtr with(float new_scale, const Activation& new_activation) const override;

  const ConvOptions options;

 private:
  Dims product_dims(const Dims& a, const Dims& b) const override;
  void multiply(const Tensor& a, const Tensor& b, const kernels::gemm::Epilogue& epilogue,
                Tensor& product) const override;
  void multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const override;

  Tensor packed_;
};

OpPtr conv_op(ConvOptions options, const Activation& activation = {});

/// For the kernels, once inference has accepted these weights.
kernels::conv::Filter filter_of(const ConvOptions& options, const Dims& weights);

/// Spends the work of a convolution from channels-last `data` to `result`.
void spend_on_conv(const ConvOptions& options, const Tensor& data, const Dims& weights, const Tensor& result,
                   bool is_vectorised = true);

/// The shape of a convolution of channels-last data. Rejects operands that do not fit; sizes may be unknown.
Dims conv_dims(const ConvOptions& options, const Dims& data, const Dims& weights);

/// The same for operands whose rank may be unknown, with their names in messages. None if neither has a rank.
std::optional<Dims> infer_conv_dims(const ConvOptions& options, const Inference& c, size_t data, size_t weights);

}  // namespace onnxlens
