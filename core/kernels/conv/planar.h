#pragma once

#include "kernels/conv/conv.h"

namespace onnxlens::kernels::conv {

/// A convolution of channels-first images, with weights as ONNX has them and only a bias for an epilogue. Its vectors
/// run over neighbouring pixels, so they are full however few the channels.
void convolve_planes(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                     const float* weights, const float* bias, float* output);

/// The same for small images, whose short lines are mostly border. Each padded plane is filtered as one line, and the
/// results between its rows are dropped. Returns false, and does nothing, for strides, groups or a wide border.
bool convolve_padded_planes(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                            const float* weights, const float* bias, float* output);

/// The same for a transposed convolution.
void convolve_planes_transposed(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                                const float* weights, const float* bias, float* output);

}  // namespace onnxlens::kernels::conv
