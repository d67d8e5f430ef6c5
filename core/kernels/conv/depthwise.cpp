// Convolutions whose groups are too small for a matrix product. Vectors run over the output's channels.
#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::conv {
namespace {

struct Depthwise {
  const float* weights;
  const float* bias;
  size_t channels;
  /// From one output's window to the next.
  size_t input_step;
  /// From the weights of one input of a group to those of the next.
  size_t weight_step;
  gemm::SplitActivation activation;
};

using PixelFilter = void (*)(const Depthwise& job, std::span<const window::Tap> taps, const float* input,
                             const float* residual, float* output);

template <size_t kPixels, size_t kVectors>
[[gnu::always_inline]] inline void store_pixels(const Depthwise& job, v128_t (&sums)[kPixels][kVectors], size_t channel,
                                                const float* residual, float* output) {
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
}

/// All channels of `kPixels` outputs. There are at least `kVectors` vectors of them: the last block overlaps. A group
/// has `kGroup` inputs and outputs, which is one lane or one vector.
template <size_t kPixels, size_t kVectors, size_t kGroup = 1>
[[gnu::noinline]] void filter_pixels(const Depthwise& job, std::span<const window::Tap> taps, const float* input,
                                     const float* residual, float* output) {
  const size_t last = job.channels - 4 * kVectors;
  const size_t step = job.input_step;
  for (size_t channel = 0;; channel = std::min(channel + 4 * kVectors, last)) {
    v128_t sums[kPixels][kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const v128_t bias = job.bias != nullptr ? wasm_v128_load(job.bias + channel + 4 * v) : splat(0);
      for (auto& pixel : sums) pixel[v] = bias;
    }
#pragma clang loop unroll(disable)
    for (size_t member = 0; member < kGroup; ++member) {
      const float* const weights = job.weights + member * job.weight_step + channel;
      const float* const inputs = input + channel + member;
#pragma clang loop unroll(disable)
      for (const window::Tap& tap : taps) {
        const float* in = inputs + tap.input;
        v128_t weight[kVectors];
        for (size_t v = 0; v < kVectors; ++v) weight[v] = wasm_v128_load(weights + tap.weight + 4 * v);
        for (auto& pixel : sums) {
          for (size_t v = 0; v < kVectors; ++v) {
            const v128_t x = kGroup == 1 ? wasm_v128_load(in + 4 * v) : wasm_v128_load32_splat(in + 4 * v);
            pixel[v] = multiply_add(x, weight[v], pixel[v]);
          }
          in += step;
        }
      }
    }
    store_pixels(job, sums, channel, residual, output);
    if (channel == last) return;
  }
}

[[gnu::noinline]] void filter_narrow_pixel(const Depthwise& job, std::span<const window::Tap> taps, const float* input,
                                           const float* residual, float* output) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t channel = 0; channel < job.channels; ++channel) {
    float sum = job.bias != nullptr ? job.bias[channel] : 0;
#pragma clang loop unroll(disable)
    for (const window::Tap& tap : taps) sum += input[tap.input + channel] * job.weights[tap.weight + channel];
    if (residual != nullptr) sum += residual[channel];
    output[channel] = std::min(std::max(sum, job.activation.low), job.activation.high);
  }
}

/// Neighbouring pixels of few channels are one long row, over which the weights repeat.
constexpr size_t kRowPixels = 32;

[[gnu::noinline]] void filter_row(const Depthwise& job, std::span<const window::Tap> taps, const float* input,
                                  const float* residual, float* output) {
  constexpr size_t kVectors = kRowPixels / 4;
  for (size_t start = 0; start < job.channels; start += kRowPixels) {
    v128_t sums[1][kVectors];
    for (size_t v = 0; v < kVectors; ++v)
      sums[0][v] = job.bias != nullptr ? wasm_v128_load(job.bias + start + 4 * v) : splat(0);
#pragma clang loop unroll(disable)
    for (const window::Tap& tap : taps) {
      const float* const in = input + start + tap.input;
      const float* const weights = job.weights + start + tap.weight * kRowPixels;
      for (size_t v = 0; v < kVectors; ++v) {
        sums[0][v] = multiply_add(wasm_v128_load(in + 4 * v), wasm_v128_load(weights + 4 * v), sums[0][v]);
      }
    }
    store_pixels(job, sums, start, residual, output);
  }
}

/// The input with each channel once for every output that reads it.
const float* input_for_each_output(const Convolution& convolution, Scratch& scratch) {
  const size_t copies = convolution.filter.group_outputs / convolution.filter.group_inputs;
  if (copies == 1) return convolution.input;
  const size_t count = convolution.batch * convolution.window.input_pixels() * convolution.filter.groups;
  auto* const repeated = scratch.take<float>(checked_mul(count, copies));
  const float* const input = convolution.input;
  parallel_ranges(count, 4096, [=](size_t begin, size_t end, size_t) {
    for (size_t piece = begin; piece < end; piece += 256) {
      for (size_t copy = 0; copy < copies; ++copy) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t i = piece, stop = std::min(end, piece + 256); i < stop; ++i) repeated[i * copies + copy] = input[i];
      }
    }
  });
  return repeated;
}

}  // namespace

void convolve_depthwise(const Convolution& convolution) {
  const size_t channels = convolution.filter.output_channels();
  const size_t stride = convolution.window.axes.back().stride;
  const size_t taps = convolution.filter.taps;
  Scratch scratch;
  const float* const input = input_for_each_output(convolution, scratch);
  const Depthwise job{
      convolution.packed_weights, convolution.epilogue.bias, channels,
      channels * stride,          channels * taps,           gemm::SplitActivation(convolution.epilogue.activation)};

  PixelFilter filter_one = channels >= 16 ? filter_pixels<1, 4> : filter_narrow_pixel;
  PixelFilter filter_many = channels >= 8 ? filter_pixels<4, 2> : nullptr;
  size_t many = 4;
  Depthwise many_job = job;
  if (convolution.filter.group_inputs > 1) {
    filter_one = filter_pixels<1, 2, 4>;
    filter_many = filter_pixels<4, 2, 4>;
  } else if (channels < 8 && stride == 1) {
    filter_many = filter_row;
    many = kRowPixels;
    many_job.channels *= many;
    many_job.weights = gemm::repeat_rows(job.weights, taps, channels, many, scratch);
    many_job.bias = gemm::repeat_rows(job.bias, 1, channels, many, scratch);
  }

  window::for_each_run(convolution.window, convolution.batch, channels, [&](const window::PixelRun& run) {
    const auto filter_at = [&](size_t pixel, PixelFilter filter, const Depthwise& its_job) {
      const size_t start = (run.output + pixel) * channels;
      filter(its_job, run.taps, input + pixel * job.input_step, convolution.epilogue.from(0, start).residual,
             convolution.output + start);
    };
    size_t pixel = 0;
    if (filter_many != nullptr && run.pixels >= many) {
      // A last group overlaps the one before, unless a single pixel is left.
      for (; pixel + 1 < run.pixels; pixel += many)
        filter_at(std::min(pixel, run.pixels - many), filter_many, many_job);
    }
    for (; pixel < run.pixels; ++pixel) filter_at(pixel, filter_one, job);
    job.activation.finish(convolution.output + run.output * channels, run.pixels * channels);
  });
}

}  // namespace onnxlens::kernels::conv
