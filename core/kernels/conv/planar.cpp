#include "kernels/conv/planar.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/movement/strided.h"
#include "kernels/simd/vector_math.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::conv {
namespace {

/// A long line goes in pieces, which stay in the cache for all the output channels.
constexpr size_t kPiecePixels = 512;

/// What one output channel reads.
struct Planes {
  const float* input;
  const float* weights;
  size_t count;
  /// From one input channel to the next, in the input and in the weights.
  size_t pixels;
  size_t taps;
  float bias;
  /// From one output pixel to the next, in the input.
  size_t stride;
};

/// Stands for a stride that is known only at run time.
constexpr size_t kAnyStride = 0;

/// There are at least `kVectors` vectors of pixels: the last block overlaps.
template <size_t kVectors, size_t kStride = 1>
[[gnu::noinline]] void filter_run(const Planes& planes, std::span<const window::Tap> taps, size_t pixels,
                                  float* output) {
  const size_t last = pixels - 4 * kVectors, stride = kStride == kAnyStride ? planes.stride : kStride;
  const auto load = [=](const float* in) {
    if (kStride == 1) return wasm_v128_load(in);
    // The two loads overlap, so that the second ends on the last pixel.
    if (kStride == 2) return wasm_i32x4_shuffle(wasm_v128_load(in), wasm_v128_load(in + 3), 0, 2, 5, 7);
    return wasm_f32x4_make(in[0], in[stride], in[2 * stride], in[3 * stride]);
  };
  for (size_t pixel = 0;; pixel = std::min(pixel + 4 * kVectors, last)) {
    v128_t sums[kVectors];
    for (v128_t& sum : sums) sum = splat(planes.bias);
    for (const window::Tap& tap : taps) {
      const float* in = planes.input + pixel * stride + tap.input;
      const float* weight = planes.weights + tap.weight;
#pragma clang loop unroll(disable)
      for (size_t left = planes.count; left > 0; --left, in += planes.pixels, weight += planes.taps) {
        const v128_t factor = wasm_v128_load32_splat(weight);
        for (size_t v = 0; v < kVectors; ++v) sums[v] = multiply_add(load(in + 4 * v * stride), factor, sums[v]);
      }
    }
    for (size_t v = 0; v < kVectors; ++v) wasm_v128_store(output + pixel + 4 * v, sums[v]);
    if (pixel == last) return;
  }
}

[[gnu::noinline]] void filter_pixels(const Planes& planes, std::span<const window::Tap> taps, size_t pixels,
                                     float* output) {
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    float sum = planes.bias;
    for (size_t plane = 0; plane < planes.count; ++plane) {
      const float *in = planes.input + plane * planes.pixels + pixel * planes.stride,
                  *weights = planes.weights + plane * planes.taps;
#pragma clang loop unroll(disable) vectorize(disable)
      for (const window::Tap& tap : taps) sum += in[tap.input] * weights[tap.weight];
    }
    output[pixel] = sum;
  }
}

void filter_line(const Planes& planes, std::span<const window::Tap> taps, size_t pixels, float* output) {
  const auto filter = pixels < 8                           ? filter_pixels
                      : planes.stride == 2 && pixels >= 16 ? filter_run<4, 2>
                      : planes.stride > 1                  ? filter_run<2, kAnyStride>
                      : pixels >= 32                       ? filter_run<8>
                                                           : filter_run<2>;
  filter(planes, taps, pixels, output);
}

/// Adds to one line of a transposed convolution's result. Each tap along the line filters the input lines that `taps`
/// name, and its sums land a stride apart.
[[gnu::noinline]] void spread_line(Planes planes, std::span<const window::Tap> taps, const window::WindowAxis& axis,
                                   float* sums, float* line) {
  for (int32_t tap = 0; tap < axis.kernel; ++tap, ++planes.weights) {
    const window::TapRange inside = window::outputs_inside(axis, tap);
    filter_line(planes, taps, axis.output, sums);
    const size_t stride = axis.stride;
    size_t x = axis.position(inside.begin, tap);
#pragma clang loop unroll(disable) vectorize(disable)
    for (const float sum : std::span(sums + inside.begin, inside.size())) {
      line[x] += sum;
      x += stride;
    }
  }
}

}  // namespace

void convolve_planes(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                     const float* weights, const float* bias, float* output) {
  note_algorithm("planes");
  const size_t input_pixels = window.input_pixels(), output_pixels = window.output_pixels();
  const size_t depth = filter.group_inputs * filter.taps, stride = window.axes.back().stride;
  // To a pointwise filter the image is one line.
  const auto is_pointwise = [](const window::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.input == axis.output;
  };
  const window::WindowAxis whole = {static_cast<int32_t>(input_pixels), static_cast<int32_t>(input_pixels)};
  const window::Window lines = std::ranges::all_of(window.axes, is_pointwise) ? window::Window{{&whole, 1}} : window;
  for (size_t image = 0; image < batch; ++image) {
    const float* const first_plane = input + image * filter.input_channels() * input_pixels;
    float* const first_result = output + image * filter.output_channels() * output_pixels;
    window::for_each_run(lines, 1, 1, [&](const window::PixelRun& run) {
      for (size_t done = 0; done < run.pixels; done += kPiecePixels) {
        for (size_t channel = 0; channel < filter.output_channels(); ++channel) {
          const Planes planes{
              first_plane + channel / filter.group_outputs * filter.group_inputs * input_pixels + done * stride,
              weights + channel * depth,
              filter.group_inputs,
              input_pixels,
              filter.taps,
              bias != nullptr ? bias[channel] : 0,
              stride};
          filter_line(planes, run.taps, std::min(kPiecePixels, run.pixels - done),
                      first_result + channel * output_pixels + run.output + done);
        }
      }
    });
  }
}

bool convolve_padded_planes(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                            const float* weights, const float* bias, float* output) {
  const size_t inputs = filter.group_inputs, outputs = filter.group_outputs;
  Dims given = {static_cast<int64_t>(batch * inputs)}, padded = given,
       results = {static_cast<int64_t>(batch * outputs)};
  double growth = 1;
#pragma clang loop unroll(disable)
  for (const window::WindowAxis& axis : window.axes) {
    const int64_t size = int64_t{axis.pad_begin} + axis.position(axis.output - 1, axis.kernel - 1) + 1;
    if (axis.stride != 1 || axis.pad_begin < 0 || axis.input == 0 || size < int64_t{axis.pad_begin} + axis.input)
      return false;
    growth *= static_cast<double>(size) / std::min(axis.input, axis.output);
    given.push_back(axis.input);
    padded.push_back(size);
    results.push_back(axis.output);
  }
  if (filter.groups != 1 || growth > 2) return false;
  note_algorithm("padded planes");

  Scratch scratch;
  const Dims strides = strides_of(padded);
  const auto pixels = static_cast<size_t>(strides[0]);
  const std::span taps(scratch.take<window::Tap>(filter.taps), filter.taps);
  taps[0] = {};
  size_t corner = 0;
#pragma clang loop unroll(disable)
  for (size_t i = window.axes.size(), count = 1; i-- > 0;) {
    const window::WindowAxis& axis = window.axes[i];
    const auto stride = static_cast<uint32_t>(strides[i + 1]);
    count = window::add_axis(taps.data(), count, axis.kernel,
                             window::Tap{axis.dilation * stride, static_cast<uint32_t>(count)});
    corner += axis.pad_begin * stride;
  }
  auto* const planes = scratch.take<float>(checked_mul(given[0], pixels));
  auto* const sums = scratch.take<float>(checked_mul(results[0], pixels));
  std::fill_n(planes, batch * inputs * pixels, 0.0F);
  movement::copy_strided(input, strides_of(given), planes + corner, strides, given, sizeof(float));
  const size_t depth = inputs * filter.taps;
  parallel_ranges(batch * outputs, (size_t{1} << 16) / pixels / depth, [&](size_t begin, size_t end, size_t) {
    for (size_t plane = begin; plane < end; ++plane) {
      const size_t channel = plane % outputs;
      filter_line({planes + plane / outputs * inputs * pixels, weights + channel * depth, inputs, pixels, filter.taps,
                   bias != nullptr ? bias[channel] : 0, 1},
                  taps, pixels - taps.back().input, sums + plane * pixels);
    }
  });
  movement::copy_strided(sums, strides, output, strides_of(results), results, sizeof(float));
  return true;
}

void convolve_planes_transposed(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                                const float* weights, const float* bias, float* output) {
  note_algorithm("planes");
  const window::WindowAxis& axis = window.axes.back();
  const size_t pixels = window.output_pixels(), lines = window.input_pixels() / axis.input,
               outer_taps = filter.taps / axis.kernel;
  const size_t line_work = static_cast<size_t>(axis.output) * filter.group_inputs;
  Scratch scratch;
  auto* const all_taps = scratch.take<window::Tap>(checked_mul(outer_taps, thread_count()));
  auto* const all_sums = scratch.take<float>(checked_mul(axis.output, thread_count()));
  parallel_ranges(
      batch * filter.output_channels() * lines, ceil_div(size_t{1} << 14, line_work + 1),
      [&](size_t begin, size_t end, size_t thread) {
        window::Tap* const taps = all_taps + thread * outer_taps;
        for (size_t line = begin; line < end; ++line) {
          size_t count = 0;
          for (size_t tap = 0; tap < outer_taps; ++tap) {
            const int64_t source = source_line(window, line % lines, tap);
            if (source >= 0)
              taps[count++] = {static_cast<uint32_t>(source * axis.output), static_cast<uint32_t>(tap * axis.kernel)};
          }
          // The groups of all images are counted through.
          const size_t plane = line / lines, group = plane / filter.group_outputs,
                       depth = filter.group_outputs * filter.taps;
          const float* const first_weight = weights + group % filter.groups * filter.group_inputs * depth +
                                            plane % filter.group_outputs * filter.taps;
          float* const result = output + line * axis.input;
          const float start = bias != nullptr ? bias[plane % filter.output_channels()] : 0;
#pragma clang loop unroll(disable) interleave(disable)
          for (float& sum : std::span(result, axis.input)) sum = start;
          spread_line(
              {input + group * filter.group_inputs * pixels, first_weight, filter.group_inputs, pixels, depth, 0, 1},
              {taps, count}, axis, all_sums + thread * axis.output, result);
        }
      });
}

}  // namespace onnxlens::kernels::conv
