#pragma once

#include "kernels/conv/conv.h"
#include "kernels/int8/gemm.h"

// Convolution of 8-bit codes, channels-last and not empty. Sums are exact, whichever algorithm is picked.
namespace onnxlens::kernels::int8 {

struct IntegerConvolution {
  conv::Filter filter;
  window::Window window;
  size_t batch = 1;
  const uint8_t* input = nullptr;
  /// Padding holds the zero point.
  CodeOrigin origin;
  const std::byte* packed_weights = nullptr;
  bool weights_are_signed = true;
  PerColumn<int32_t> weight_zero_point;
  /// A row is a pixel and a column is an output channel.
  IntegerEpilogue epilogue;
};

int64_t packed_bytes(const conv::Filter& filter);
/// From ONNX's [outputs, group inputs, taps].
void pack_filter(const conv::Filter& filter, const uint8_t* codes, bool is_signed, std::byte* packed);
void convolve(const IntegerConvolution& convolution);

/// Max pooling of codes, channels-last and not empty.
void pool_largest_codes(const window::Window& window, size_t batch, size_t channels, bool is_signed,
                        const uint8_t* input, uint8_t* output);

// The algorithms that `convolve` picks from, beside its own.
inline constexpr size_t kDepthwiseChannels = 8;
void convolve_depthwise(const IntegerConvolution& convolution);
bool suits_planes(const conv::Filter& filter);
/// Its weights are packed as ONNX has them.
void convolve_planes(const IntegerConvolution& convolution);
bool suits_winograd(const IntegerConvolution& convolution);
void convolve_winograd(const IntegerConvolution& convolution);

}  // namespace onnxlens::kernels::int8
