#include "kernels/conv/planar.h"

#include <algorithm>

#include "base/algorithm.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::conv {
namespace {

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

/// There are at least `kVectors` vectors of pixels: the last block overlaps.
template <size_t kVectors, bool kIsStrided = false>
[[gnu::noinline]] void filter_run(const Planes& planes, std::span<const window::Tap> taps, size_t pixels,
                                  float* output) {
  const size_t last = pixels - 4 * kVectors, stride = kIsStrided ? planes.stride : 1;
  const auto load = [=](const float* in) {
    return kIsStrided ? wasm_f32x4_make(in[0], in[stride], in[2 * stride], in[3 * stride]) : wasm_v128_load(in);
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

}  // namespace

void convolve_planes(const Filter& filter, const window::Window& window, size_t batch, const float* input,
                     const float* weights, const float* bias, float* output) {
  note_algorithm("planes");
  const size_t input_pixels = window.input_pixels(), output_pixels = window.output_pixels();
  const size_t depth = filter.group_inputs * filter.taps, stride = window.axes.back().stride;
  for (size_t image = 0; image < batch; ++image) {
    const float* const first_plane = input + image * filter.input_channels() * input_pixels;
    float* const first_result = output + image * filter.output_channels() * output_pixels;
    window::for_each_run(window, 1, 1, [&](const window::PixelRun& run) {
      const auto filter_some = run.pixels < 8     ? filter_pixels
                               : stride > 1       ? filter_run<2, true>
                               : run.pixels >= 32 ? filter_run<8>
                                                  : filter_run<2>;
      for (size_t group = 0, channel = 0; group < filter.groups; ++group) {
        for (size_t member = 0; member < filter.group_outputs; ++member, ++channel) {
          const Planes planes{first_plane + group * filter.group_inputs * input_pixels,
                              weights + channel * depth,
                              filter.group_inputs,
                              input_pixels,
                              filter.taps,
                              bias != nullptr ? bias[channel] : 0,
                              stride};
          filter_some(planes, run.taps, run.pixels, first_result + channel * output_pixels + run.output);
        }
      }
    });
  }
}

}  // namespace onnxlens::kernels::conv
