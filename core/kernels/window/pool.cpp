#include "kernels/window/pool.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/algorithm.h"
#include "base/scratch.h"
#include "kernels/reduce/reduce.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::window {
namespace {

/// In floats, from one result of a few channels to the next.
constexpr size_t kLongestSkipped = 8;

/// `kVectors` vectors at a time; the last block overlaps. With one, there may be fewer than four channels.
template <bool kMax, size_t kVectors>
[[gnu::noinline]] void pool_pixel(std::span<const Tap> taps, const float* input, size_t channels, float divisor,
                                  float* output) {
  const size_t last = channels - std::min(channels, 4 * kVectors);
  const size_t lanes = kVectors == 1 ? channels : 4;
  const auto combine = [](v128_t a, v128_t b) { return kMax ? wasm_f32x4_pmax(a, b) : wasm_f32x4_add(a, b); };
  // In one run, a sum over a whole image would lose digits with every pixel.
  const size_t piece = std::max<size_t>(16, size_t{1} << (std::bit_width(taps.size()) / 2));
  for (size_t channel = 0;; channel = std::min(channel + 4 * kVectors, last)) {
    v128_t results[kVectors];
    for (v128_t& result : results) result = splat(kMax ? -INFINITY : 0);
    v128_t unordered = splat(0);
    for (size_t first = 0; first < taps.size(); first += piece) {
      v128_t parts[kVectors];
      for (v128_t& part : parts) part = splat(kMax ? -INFINITY : 0);
#pragma clang loop unroll(disable)
      for (const Tap& tap : taps.subspan(first, std::min(piece, taps.size() - first))) {
        for (size_t v = 0; v < kVectors; ++v) {
          const v128_t x = load_partial(input + channel + tap.input + 4 * v, lanes);
          parts[v] = combine(parts[v], x);
          if (kMax) unordered = wasm_v128_or(unordered, wasm_f32x4_ne(x, x));
        }
      }
      for (size_t v = 0; v < kVectors; ++v) results[v] = combine(results[v], parts[v]);
    }
    for (size_t v = 0; v < kVectors; ++v) {
      store_partial(output + channel + 4 * v, kMax ? results[v] : wasm_f32x4_div(results[v], splat(divisor)), lanes);
    }
    // The fast maximum skips a NaN.
    if (kMax && wasm_v128_any_true(unordered)) {
      for (const Tap& tap : taps) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t c = channel; c < std::min(channels, channel + 4 * kVectors); ++c) {
          if (std::isnan(input[tap.input + c])) output[c] = NAN;
        }
      }
    }
    if (channel == last) return;
  }
}

void pool_directly(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input,
                   float* output) {
  const auto pool_one = [is_max = pooling == Pooling::Max](size_t width) {
    if (is_max) return width >= 16 ? pool_pixel<true, 4> : pool_pixel<true, 1>;
    return width >= 16 ? pool_pixel<false, 4> : pool_pixel<false, 1>;
  };
  const size_t stride = window.axes.back().stride, step = channels * stride;
  for_each_run(window, batch, channels, [&](const PixelRun& run) {
    const float divisor = pool_divisor(pooling, run);
    float* const out = output + run.output * channels;
    // With a stride of 1, neighbouring pixels are as one of many channels.
    if (stride == 1) return pool_one(run.pixels * channels)(run.taps, input, run.pixels * channels, divisor, out);
    if (step > kLongestSkipped || channels >= 4) {
      for (size_t pixel = 0; pixel < run.pixels; ++pixel)
        pool_one(channels)(run.taps, input + pixel * step, channels, divisor, out + pixel * channels);
      return;
    }
    // So they are with a small one, if the results between them are dropped.
    constexpr size_t kPixels = 128;
    float all[kPixels * kLongestSkipped];
    for (size_t first = 0; first < run.pixels; first += kPixels) {
      const size_t pixels = std::min(kPixels, run.pixels - first), width = (pixels - 1) * step + channels;
      pool_one(width)(run.taps, input + first * step, width, divisor, all);
      for (size_t channel = 0; channel < channels; ++channel) {
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t pixel = 0; pixel < pixels; ++pixel)
          out[(first + pixel) * channels + channel] = all[pixel * step + channel];
      }
    }
  });
}

/// Whether pooling the outer axes and then the last takes less than half the steps, the pass between them counted.
bool is_separable(const Window& window) {
  const WindowAxis& last = window.axes.back();
  const Window outer{window.axes.first(window.axes.size() - 1)};
  const double steps = static_cast<double>(outer.taps()) * last.input + (last.kernel + 2.0) * last.output;
  return !outer.axes.empty() && 2 * steps < static_cast<double>(outer.taps()) * last.kernel * last.output;
}

}  // namespace

void pool(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input, float* output) {
  const auto is_whole = [](const WindowAxis& axis) {
    return axis.kernel == axis.input && axis.pad_begin == 0 && axis.output == 1 && axis.dilation == 1;
  };
  if (channels == 1 && window.input_pixels() > 0 && std::ranges::all_of(window.axes, is_whole)) {
    note_algorithm("reduction");
    const size_t pixels = window.input_pixels();
    const reduce::AxisView planes({static_cast<int64_t>(batch), static_cast<int64_t>(pixels)}, 1);
    reduce::reduce_along(pooling == Pooling::Max ? ReduceFunction::Max : ReduceFunction::Sum, ElementType::Float32,
                         input, output, planes);
    if (pooling == Pooling::Max || pooling == Pooling::Sum) return;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t plane = 0; plane < batch; ++plane) output[plane] /= static_cast<float>(pixels);
    return;
  }
  if (!is_separable(window) || window.input_pixels() == 0)
    return pool_directly(pooling, window, batch, channels, input, output);
  note_algorithm("separable");
  // To the outer axes, a whole line is one pixel.
  const Window outer{window.axes.first(window.axes.size() - 1)}, last{window.axes.last(1)};
  const size_t line = last.input_pixels() * channels;
  Scratch scratch;
  auto* const lines = scratch.take<float>(checked_mul(checked_mul(batch, outer.output_pixels()), line));
  pool(pooling, outer, batch, line, input, lines);
  pool_directly(pooling, last, batch * outer.output_pixels(), channels, lines, output);
}

}  // namespace onnxlens::kernels::window
