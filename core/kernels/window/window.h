#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/function_ref.h"

namespace onnxlens::kernels::window {

/// How a window slides along one spatial axis: tap k of output o reads input o * stride - pad_begin + k * dilation.
/// Every such position fits 31 bits.
struct WindowAxis {
  int32_t input = 1;
  int32_t output = 1;
  int32_t kernel = 1;
  int32_t stride = 1;
  int32_t dilation = 1;
  int32_t pad_begin = 0;
  int32_t pad_end = 0;

  int32_t position(int32_t out, int32_t tap) const { return out * stride - pad_begin + tap * dilation; }
};

struct TapRange {
  size_t size() const { return end - begin; }

  int32_t begin = 0;
  int32_t end = 0;
};

/// The taps of output `out` that read a position in [low, high).
TapRange taps_between(const WindowAxis& axis, int32_t out, int32_t low, int32_t high);

/// The outputs whose tap `tap` reads the input, not its padding.
TapRange outputs_inside(WindowAxis axis, int32_t tap);

/// One or more axes, outermost first. A line is the pixels along the last.
struct Window {
  size_t input_pixels() const { return product(&WindowAxis::input); }
  size_t output_pixels() const { return product(&WindowAxis::output); }
  size_t taps() const { return product(&WindowAxis::kernel); }
  size_t product(int32_t WindowAxis::* field) const;

  std::span<const WindowAxis> axes;
};

/// In elements: where a tap's channels are in the input, and where its weights are.
struct Tap {
  Tap operator+(Tap other) const { return {input + other.input, weight + other.weight}; }

  uint32_t input;
  uint32_t weight;
};

/// Neighbouring outputs of a line whose windows have the same taps inside the input.
struct PixelRun {
  /// The first pixel, counted over the whole batch.
  size_t output;
  size_t pixels;
  /// Those of the first pixel, in the kernel's order.
  std::span<const Tap> taps;
  /// How many taps fall on the input or its padding.
  float padded_taps;
};

/// Covers the outputs of a channels-last batch with runs, in parallel.
void for_each_run(const Window& window, size_t batch, size_t channels, FunctionRef<void(const PixelRun&)> visit);

}  // namespace onnxlens::kernels::window
