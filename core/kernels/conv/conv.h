#pragma once

#include "kernels/gemm/epilogue.h"
#include "kernels/window/window.h"

// Inputs and outputs are channels-last, and not empty. The epilogue's scale must be 1, and its residual must not be
// the output.
namespace onnxlens::kernels::conv {

/// All that the packing of weights depends on.
struct Filter {
  size_t input_channels() const { return groups * group_inputs; }
  size_t output_channels() const { return groups * group_outputs; }
  bool is_depthwise() const { return group_inputs == 1 && group_outputs == 1; }
  /// Whether a group would fill half a panel at most, and `convolve_depthwise` can take it.
  bool has_small_groups() const {
    return is_depthwise() ||
           (groups > 1 && (group_inputs == 1 ? group_outputs <= 4 : group_inputs == 4 && group_outputs == 4));
  }

  size_t groups = 1;
  size_t group_inputs = 0;
  size_t group_outputs = 0;
  size_t taps = 1;
};

struct Convolution {
  Filter filter;
  window::Window window;
  size_t batch = 1;
  const float* input = nullptr;
  const float* packed_weights = nullptr;
  float* output = nullptr;
  gemm::Epilogue epilogue;
  /// Winograd's algorithm rounds more, and spreads a NaN or infinity over a tile of 4 x 4 outputs.
  bool allow_winograd = false;
};

/// In floats.
size_t packed_size(const Filter& filter);
/// From ONNX's [outputs, group inputs, taps].
void pack_filter(const Filter& filter, const float* weights, float* packed);
void convolve(const Convolution& convolution);

// A transposed convolution's window is that of the convolution it undoes: its `input` is the extent of the result.
// `line_taps` is the kernel's extent on the last axis.
size_t transposed_packed_size(const Filter& filter, size_t line_taps);
/// From ONNX's [inputs, group outputs, taps].
void pack_transposed_filter(const Filter& filter, size_t line_taps, const float* weights, float* packed);
void convolve_transposed(const Convolution& convolution);
/// The line of the input that outer tap `tap` carries to `line` of the result, or -1.
int64_t source_line(const window::Window& window, size_t line, size_t tap);

// The algorithms that `convolve` picks from, beside its own.
void convolve_depthwise(const Convolution& convolution);
bool suits_depthwise_lines(const Convolution& convolution);
void convolve_depthwise_lines(const Convolution& convolution);
/// An estimate of its time over the direct algorithm's. At least 1 where it cannot run.
float winograd_cost(const Convolution& convolution);
void convolve_winograd(const Convolution& convolution);
bool suits_transformed_lines(const Convolution& convolution);
void convolve_transformed_lines(const Convolution& convolution);

}  // namespace onnxlens::kernels::conv
