#include <algorithm>

#include "kernels/conv.h"
#include "kernels/split_activation.h"
#include "kernels/vector_math.h"

namespace onnxlens::kernels {
namespace {

struct Depthwise {
  const float* weights;
  const float* bias;
  size_t channels;
  /// From one output's window to the next.
  size_t input_step;
  SplitActivation activation;
};

/// All channels of `kPixels` outputs. There are at least `kVectors` vectors of them: the last block overlaps.
template <size_t kPixels, size_t kVectors>
[[gnu::noinline]] void filter_pixels(const Depthwise& job, std::span<const Tap> taps, const float* input,
                                     const float* residual, float* output) {
  const size_t last = job.channels - 4 * kVectors;
  const size_t step = job.input_step;
  for (size_t channel = 0;; channel = std::min(channel + 4 * kVectors, last)) {
    v128_t sums[kPixels][kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const v128_t bias = job.bias != nullptr ? wasm_v128_load(job.bias + channel + 4 * v) : splat(0);
      for (auto& pixel : sums) pixel[v] = bias;
    }
    const float* const weights = job.weights + channel;
    const float* const inputs = input + channel;
#pragma clang loop unroll(disable)
    for (const Tap& tap : taps) {
      const float* in = inputs + tap.input;
      v128_t weight[kVectors];
      for (size_t v = 0; v < kVectors; ++v) weight[v] = wasm_v128_load(weights + tap.weight + 4 * v);
      for (auto& pixel : sums) {
        for (size_t v = 0; v < kVectors; ++v) pixel[v] = multiply_add(wasm_v128_load(in + 4 * v), weight[v], pixel[v]);
        in += step;
      }
    }
    if (residual != nullptr) {
      for (size_t i = 0; i < kPixels * kVectors; ++i) {
        v128_t& sum = sums[i / kVectors][i % kVectors];
        sum = wasm_f32x4_add(sum, wasm_v128_load(residual + i / kVectors * job.channels + channel + i % kVectors * 4));
      }
    }
    const v128_t low = wasm_v128_load32_splat(&job.activation.low);
    const v128_t high = wasm_v128_load32_splat(&job.activation.high);
    float* out = output + channel;
    for (const auto& pixel : sums) {
      for (size_t v = 0; v < kVectors; ++v) wasm_v128_store(out + 4 * v, clamp(pixel[v], low, high));
      out += job.channels;
    }
    if (channel == last) return;
  }
}

[[gnu::noinline]] void filter_narrow_pixel(const Depthwise& job, std::span<const Tap> taps, const float* input,
                                           const float* residual, float* output) {
  for (size_t channel = 0; channel < job.channels; ++channel) {
    float sum = job.bias != nullptr ? job.bias[channel] : 0;
#pragma clang loop unroll(disable)
    for (const Tap& tap : taps) sum += input[tap.input + channel] * job.weights[tap.weight + channel];
    if (residual != nullptr) sum += residual[channel];
    output[channel] = std::min(std::max(sum, job.activation.low), job.activation.high);
  }
}

}  // namespace

void convolve_depthwise(const Convolution& convolution) {
  const size_t channels = convolution.filter.groups;
  const Depthwise job{convolution.packed_weights, convolution.epilogue.bias, channels,
                      channels * convolution.window.axes.back().stride,
                      SplitActivation(convolution.epilogue.activation)};
  const auto filter_one = channels >= 16 ? filter_pixels<1, 4> : filter_narrow_pixel;
  for_each_run(convolution.window, convolution.batch, channels, [&](const PixelRun& run) {
    constexpr size_t kWide = 4;
    const auto filter_at = [&](size_t pixel, auto filter) {
      const size_t start = (run.output + pixel) * channels;
      filter(job, run.taps, convolution.input + pixel * job.input_step, convolution.epilogue.from(0, start).residual,
             convolution.output + start);
    };
    size_t pixel = 0;
    if (channels >= 8 && run.pixels >= kWide) {
      // A last group overlaps the one before, unless a single pixel is left.
      for (; pixel + 1 < run.pixels; pixel += kWide) {
        filter_at(std::min(pixel, run.pixels - kWide), filter_pixels<kWide, 2>);
      }
    }
    for (; pixel < run.pixels; ++pixel) filter_at(pixel, filter_one);
    job.activation.finish(convolution.output + run.output * channels, run.pixels * channels);
  });
}

}  // namespace onnxlens::kernels
