#include "kernels/conv/conv.h"

#include <algorithm>
#include <cstring>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::conv {
namespace {

/// The extent of an input axis with as much of its padding as windows reach.
int32_t padded_extent(const window::WindowAxis& axis) {
  return axis.pad_begin + std::max(axis.input, axis.position(axis.output - 1, axis.kernel - 1) + 1);
}

int64_t padded_pixels(const window::Window& window) {
  int64_t pixels = 1;
  for (const window::WindowAxis& axis : window.axes) pixels = checked_mul(pixels, padded_extent(axis));
  return pixels;
}

[[gnu::noinline]] void pad_line(const window::Window& window, size_t channels, const float* input, size_t line,
                                float* out) {
  const window::WindowAxis& last = window.axes.back();
  const size_t length = padded_extent(last) * channels;
  out += line * length;
  size_t step = last.input * channels;
  for (size_t i = window.axes.size() - 1; i-- > 0;) {
    const window::WindowAxis& axis = window.axes[i];
    const int32_t position = static_cast<int32_t>(line % padded_extent(axis)) - axis.pad_begin;
    if (position < 0 || position >= axis.input) {
      std::memset(out, 0, length * sizeof(float));
      return;
    }
    line /= padded_extent(axis);
    input += position * step;
    step *= axis.input;
  }
  const size_t before = last.pad_begin * channels;
  const size_t inside = last.input * channels;
  std::memset(out, 0, before * sizeof(float));
  std::memcpy(out + before, input + line * step, inside * sizeof(float));
  std::memset(out + before + inside, 0, (length - before - inside) * sizeof(float));
}

/// Turns `count` offsets into `copies` times as many, each copy `step` further on.
[[gnu::noinline]] size_t repeat_offsets(uint32_t* offsets, size_t count, size_t copies, size_t step) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = count; i < count * copies; ++i) offsets[i] = offsets[i - count] + step;
  return count * copies;
}

/// Where the windows of `images` padded images start, and where their taps are from there.
gemm::Windows locate_windows(const Convolution& convolution, size_t images, Scratch& scratch) {
  const window::Window& window = convolution.window;
  auto* const rows = scratch.take<uint32_t>(images * window.output_pixels());
  auto* const taps = scratch.take<uint32_t>(convolution.filter.taps);
  rows[0] = taps[0] = 0;
  size_t row_count = 1;
  size_t tap_count = 1;
  size_t step = convolution.filter.input_channels();
  for (size_t i = window.axes.size(); i-- > 0;) {
    const window::WindowAxis& axis = window.axes[i];
    row_count = repeat_offsets(rows, row_count, axis.output, axis.stride * step);
    // Taps that touch are one long run, which is what keeps a stem with three channels fast.
    const bool one_run = i + 1 == window.axes.size() && axis.dilation == 1 && convolution.filter.groups == 1;
    if (!one_run) tap_count = repeat_offsets(taps, tap_count, axis.kernel, axis.dilation * step);
    step *= padded_extent(axis);
  }
  repeat_offsets(rows, row_count, images, step);
  return {rows, taps, tap_count};
}

void multiply_groups(const Filter& filter, const gemm::Gemm& first) {
  if (filter.groups == 1) return gemm::multiply(first);
  // All groups take their turn at some rows, while those are in the cache.
  constexpr size_t kRows = 64;
  const size_t group_size = gemm::packed_size(first.depth, first.columns);
  parallel_ranges(ceil_div(first.rows, kRows) * filter.groups, 1, [&](size_t begin, size_t end, size_t) {
    for (size_t task = begin; task < end; ++task) {
      const size_t row = task / filter.groups * kRows;
      const size_t group = task % filter.groups;
      const size_t column = group * filter.group_outputs;
      gemm::Gemm part = first;
      part.rows = std::min(kRows, first.rows - row);
      part.windows.rows += row;
      part.a += group * filter.group_inputs;
      part.packed_b += group * group_size;
      part.c += row * first.c_stride + column;
      part.epilogue = first.epilogue.from(column, row * first.c_stride + column);
      gemm::multiply_serially(part);
    }
  });
}

void convolve_images(const Convolution& convolution, size_t first_image, size_t images) {
  const Filter& filter = convolution.filter;
  const window::Window& window = convolution.window;
  const size_t channels = filter.input_channels();
  const size_t output_start = first_image * window.output_pixels() * filter.output_channels();
  gemm::Gemm product{
      .rows = images * window.output_pixels(),
      .columns = filter.group_outputs,
      .depth = filter.taps * filter.group_inputs,
      .a = convolution.input + first_image * window.input_pixels() * channels,
      .a_stride = channels,
      .packed_b = convolution.packed_weights,
      .c = convolution.output + output_start,
      .c_stride = filter.output_channels(),
      .epilogue = convolution.epilogue.from(0, output_start),
  };
  Scratch scratch;
  const int64_t pixels = padded_pixels(window);
  const bool pads = pixels != static_cast<int64_t>(window.input_pixels());
  if (pads) {
    auto* const padded = scratch.take<float>(checked_mul(pixels, images * channels));
    const size_t width = padded_extent(window.axes.back());
    parallel_ranges(images * pixels / width, 16384 / (width * channels), [&](size_t begin, size_t end, size_t) {
      for (size_t line = begin; line < end; ++line) pad_line(window, channels, product.a, line, padded);
    });
    product.a = padded;
  }
  if (pads || filter.groups > 1 || window.output_pixels() != window.input_pixels()) {
    product.windows = locate_windows(convolution, images, scratch);
  }
  multiply_groups(filter, product);
}

}  // namespace

size_t packed_size(const Filter& filter) {
  if (filter.has_small_groups()) return filter.taps * filter.group_inputs * filter.output_channels();
  return checked_size(
      checked_mul(filter.groups, gemm::packed_size(filter.taps * filter.group_inputs, filter.group_outputs)));
}

void pack_filter(const Filter& filter, const float* weights, float* packed) {
  const size_t taps = filter.taps;
  const size_t inputs = filter.group_inputs;
  const size_t depth = taps * inputs;
  if (filter.has_small_groups()) {
    return movement::transpose_2d(weights, depth, packed, filter.output_channels(), filter.output_channels(), depth,
                                  sizeof(float));
  }
  Scratch scratch;
  auto* const panel = scratch.take<float>(gemm::packed_size(depth, 1));
  for (size_t group = 0; group < filter.groups; ++group) {
    for (size_t output = 0; output < filter.group_outputs;
         output += gemm::kPanelWidth, packed += depth * gemm::kPanelWidth) {
      const size_t width = std::min(gemm::kPanelWidth, filter.group_outputs - output);
      gemm::pack_matrix(weights, 1, depth, depth, width, taps == 1 ? packed : panel);
      weights += width * depth;
      // The panel's rows go from [input][tap] to [tap][input].
      if (taps > 1)
        movement::transpose_2d(panel, taps, packed, inputs, inputs, taps, gemm::kPanelWidth * sizeof(float));
    }
  }
}

void convolve(const Convolution& convolution) {
  if (convolution.filter.has_small_groups()) {
    note_algorithm("depthwise");
    return convolve_depthwise(convolution);
  }
  if (convolution.allow_winograd && suits_winograd(convolution)) {
    note_algorithm("Winograd tiles");
    return convolve_winograd(convolution);
  }
  if (convolution.allow_winograd && suits_winograd_lines(convolution)) {
    note_algorithm("Winograd lines");
    return convolve_winograd_lines(convolution);
  }
  note_algorithm("direct");
  // Small images go together, to share each pass over the weights.
  const size_t images = ceil_div<size_t>(1024, convolution.window.output_pixels());
  for (size_t image = 0; image < convolution.batch; image += images) {
    convolve_images(convolution, image, std::min(images, convolution.batch - image));
  }
}

}  // namespace onnxlens::kernels::conv
