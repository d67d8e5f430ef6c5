// Each line of the result is the sum of a few input lines, each multiplied by all the taps along the line at once.
#include <algorithm>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/movement/transpose.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::conv {
namespace {

/// Input pixels a product.
constexpr int32_t kPixels = 64;

void add_to(float* sums, const float* terms, size_t count) {
#pragma clang loop unroll(disable)
  for (; count >= 4; count -= 4, sums += 4, terms += 4) {
    wasm_v128_store(sums, wasm_f32x4_add(wasm_v128_load(sums), wasm_v128_load(terms)));
  }
  if (count > 0) store_partial(sums, wasm_f32x4_add(load_partial(sums, count), load_partial(terms, count)), count);
}

[[gnu::noinline]] void add_products_to(float* sums, const float* a, const float* b, size_t count) {
  for (; count >= 4; count -= 4, sums += 4, a += 4, b += 4) {
    wasm_v128_store(sums, multiply_add(wasm_v128_load(a), wasm_v128_load(b), wasm_v128_load(sums)));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) sums[i] += a[i] * b[i];
}

/// Positions [begin, end) of a line of the result.
struct Segment {
  float* line;
  int32_t begin;
  int32_t end;
};

/// Adds one group's products, for `pixels` input pixels from `first` on, to the positions that their taps reach.
[[gnu::noinline]] void scatter(const Filter& filter, const window::WindowAxis& axis, const float* terms, int32_t first,
                               int32_t pixels, const Segment& segment, size_t group) {
  // Taps that land side by side are added as one run.
  const bool joins_taps = filter.groups == 1 && axis.dilation == 1,
             joins_pixels = joins_taps && axis.stride == axis.kernel;
  const int32_t run = (joins_taps ? axis.kernel : 1) * (joins_pixels ? pixels : 1);
  const size_t channels = filter.output_channels(), outputs = filter.group_outputs;
  for (int32_t pixel = 0; pixel < (joins_pixels ? 1 : pixels); ++pixel) {
    for (int32_t tap = 0; tap < axis.kernel; tap += run, terms += run * outputs) {
      const int32_t x = axis.position(first + pixel, tap);
      const int32_t begin = std::max(x, segment.begin), end = std::min(x + run, segment.end);
      if (begin < end)
        add_to(segment.line + begin * channels + group * outputs, terms + (begin - x) * outputs,
               (end - begin) * outputs);
    }
  }
}

[[gnu::noinline]] void add_line(const Convolution& convolution, const float* input, const float* weights,
                                const Segment& segment, float* products) {
  const Filter& filter = convolution.filter;
  const window::WindowAxis& axis = convolution.window.axes.back();
  const size_t columns = axis.kernel * filter.group_outputs;
  const auto pixels_before = [&](int64_t position) {
    return static_cast<int32_t>(std::clamp<int64_t>((position + axis.stride - 1) / axis.stride, 0, axis.output));
  };
  const int32_t end = pixels_before(int64_t{segment.end} + axis.pad_begin);
  int32_t first = pixels_before(int64_t{segment.begin} - axis.position(0, axis.kernel - 1));
  if (filter.is_depthwise()) {
    const size_t channels = filter.groups;
    for (int32_t pixel = first; pixel < end; ++pixel) {
      for (int32_t tap = 0; tap < axis.kernel; ++tap) {
        const int32_t x = axis.position(pixel, tap);
        if (x < segment.begin || x >= segment.end) continue;
        add_products_to(segment.line + x * channels, input + pixel * channels, weights + tap * channels, channels);
      }
    }
    return;
  }
  for (; first < end; first += kPixels) {
    const int32_t pixels = std::min(kPixels, end - first);
    for (size_t group = 0; group < filter.groups; ++group) {
      gemm::multiply_serially(
          {static_cast<size_t>(pixels), columns, filter.group_inputs,
           input + first * filter.input_channels() + group * filter.group_inputs, filter.input_channels(),
           weights + group * filter.group_inputs * round_up(columns, gemm::kPanelWidth), products, columns});
      scatter(filter, axis, products, first, pixels, segment, group);
    }
  }
}

}  // namespace

int64_t source_line(const window::Window& window, size_t line, size_t tap) {
  int64_t source = 0;
  int64_t step = 1;
  for (size_t i = window.axes.size() - 1; i-- > 0;) {
    const window::WindowAxis& axis = window.axes[i];
    const int64_t distance =
        static_cast<int64_t>(line % axis.input) - axis.position(0, static_cast<int32_t>(tap % axis.kernel));
    if (distance < 0 || distance % axis.stride != 0 || distance / axis.stride >= axis.output) return -1;
    source += distance / axis.stride * step;
    step *= axis.output;
    line /= axis.input;
    tap /= axis.kernel;
  }
  return source + static_cast<int64_t>(line) * step;
}

size_t transposed_packed_size(const Filter& filter, size_t line_taps) {
  if (filter.is_depthwise()) return packed_size(filter);
  const size_t matrix = gemm::packed_size(filter.group_inputs, line_taps * filter.group_outputs);
  return checked_size(checked_mul(filter.taps / line_taps * filter.groups, matrix));
}

void pack_transposed_filter(const Filter& filter, size_t line_taps, const float* weights, float* packed) {
  if (filter.is_depthwise()) return pack_filter(filter, weights, packed);
  const size_t outputs = filter.group_outputs;
  const size_t columns = line_taps * outputs;
  Scratch scratch;
  auto* const matrix = scratch.take<float>(filter.group_inputs * columns);
  for (size_t tap = 0; tap < filter.taps; tap += line_taps) {
    for (size_t group = 0; group < filter.groups; ++group) {
      for (size_t input = 0; input < filter.group_inputs; ++input) {
        movement::transpose_2d(weights + (group * filter.group_inputs + input) * outputs * filter.taps + tap,
                               filter.taps, matrix + input * columns, outputs, outputs, line_taps, sizeof(float));
      }
      gemm::pack_matrix(matrix, columns, 1, filter.group_inputs, columns, packed);
      packed += gemm::packed_size(filter.group_inputs, columns);
    }
  }
}

void convolve_transposed(const Convolution& convolution) {
  note_algorithm("transposed lines");
  const Filter& filter = convolution.filter;
  const window::WindowAxis& axis = convolution.window.axes.back();
  const size_t outputs = filter.output_channels();
  const size_t outer_taps = filter.taps / axis.kernel;
  const size_t tap_floats = transposed_packed_size(filter, axis.kernel) / outer_taps;
  const int64_t product_floats = checked_mul(kPixels, axis.kernel * filter.group_outputs);
  Scratch scratch;
  auto* const products = scratch.take<float>(checked_mul(product_floats, thread_count()));
  const gemm::SplitActivation activation(convolution.epilogue.activation);

  // With the bias repeated, one call finishes several pixels of few channels.
  const size_t together = ceil_div<size_t>(128, outputs);
  gemm::Epilogue epilogue = convolution.epilogue;
  epilogue.bias = gemm::repeat_rows(epilogue.bias, 1, outputs, together, scratch);

  // A long line is zeroed, summed and finished a segment at a time, in the cache. The input pixels that reach one fill
  // four products, unless the kernel is so long that most of them would be multiplied twice.
  const size_t width = axis.input;
  const int64_t reach = int64_t{axis.kernel - 1} * axis.dilation;
  const auto longest = static_cast<size_t>(
      std::min<int64_t>(std::max(int64_t{4} * kPixels * axis.stride - reach, 8 * reach), axis.input));
  parallel_ranges(
      convolution.batch * convolution.window.input_pixels(), 64, [&](size_t pixel, size_t end, size_t thread) {
        while (pixel < end) {
          const size_t line = pixel / width;
          const size_t stop = std::min({end, (line + 1) * width, pixel + longest});
          const Segment segment{convolution.output + line * width * outputs, static_cast<int32_t>(pixel - line * width),
                                static_cast<int32_t>(stop - line * width)};
          float* const first = convolution.output + pixel * outputs;
          const size_t count = (stop - pixel) * outputs;
          std::fill_n(first, count, 0.0F);
          for (size_t tap = 0; tap < outer_taps; ++tap) {
            const int64_t source = source_line(convolution.window, line, tap);
            if (source < 0) continue;
            add_line(convolution, convolution.input + source * axis.output * filter.input_channels(),
                     convolution.packed_weights + tap * tap_floats, segment, products + thread * product_floats);
          }
          for (; pixel < stop; pixel += together) {
            float* const out = convolution.output + pixel * outputs;
            activation.store(out, epilogue.from(0, pixel * outputs), out, std::min(together, stop - pixel) * outputs);
          }
          pixel = stop;
          activation.finish(first, count);
        }
      });
}

}  // namespace onnxlens::kernels::conv
