#pragma once

#include "ops/math/product.h"

namespace onnxlens {

namespace kernels::conv {
struct Filter;
}

/// (channels-last data, weights as ONNX has them, bias?, residual?).
OpPtr conv_op(ConvOptions options);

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
