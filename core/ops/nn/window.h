#pragma once

#include "ir/dialect.h"
#include "ir/op.h"

namespace onnxlens {

class Scratch;
namespace kernels::window {
struct Window;
}

enum class AutoPad : uint8_t { NotSet, SameUpper, SameLower, Valid };

/// The cause of a warning, for `DialectSite::differs`.
inline constexpr const char* kSparseWindows =
    "with SAME padding and a stride much longer than the window, onnxruntime starts further in than ONNX";

/// The attributes that convolution and pooling share, as ONNX has them. An empty list stands for the default.
struct WindowOptions {
  /// Rejects attributes that do not fit this many spatial axes.
  void check(size_t axes) const;
  /// The result's shape for a channels-last `input`. Sizes may be unknown.
  Dims output_dims(const Dims& input, const Dims& kernel_sizes, int64_t channels) const;
  /// For the kernels, once `output_dims` has accepted these sizes.
  kernels::window::Window resolve(const Dims& input, const Dims& kernel_sizes, Scratch& scratch) const;
  void describe(Attributes& attributes) const;

  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims pads;
  AutoPad auto_pad = AutoPad::NotSet;
  bool ceil_mode = false;
  /// The window slides over the result, not the input. The last two lists are for that case alone.
  bool transposed = false;
  Dims output_padding;
  Dims output_shape;

  DialectSite site;
  /// onnxruntime's pooling has rules of its own for padding and for a window that is larger than the input.
  bool is_pooling = false;
  /// The part of such a window that lies past the input counts as padding.
  bool pads_overhang = false;
};

}  // namespace onnxlens
