#pragma once

#include "ops/nn/conv.h"

namespace onnxlens {

/// Whether a float32 convolution with these weights is faster on channels-first data, as filters of images and groups
/// of two or three channels are: channels-last, most lanes of their vectors would be empty. `is_moved` says that the
/// data is channels-last already.
bool suits_planes(const ConvOptions& options, const Dims& weights, bool is_moved);

/// The same for one whose data and result would both be transposed for it alone, given the shape of that result.
bool suits_planes_alone(const ConvOptions& options, const Dims& weights, const Dims& result);

/// (channels-first data, weights, bias?), for such a convolution.
OpPtr planar_conv_op(ConvOptions options);

}  // namespace onnxlens
