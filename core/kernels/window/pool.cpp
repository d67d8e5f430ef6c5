#include "kernels/window/pool.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/algorithm.h"
#include "base/scratch.h"
#include "kernels/reduce/reduce.h"
#include "kernels/simd/vector_math.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::window {
namespace {

/// Up to this many floats from one output's window to the next, the positions between them are pooled too.
constexpr size_t kLongestSkipped = 8;
/// The floats of a padded line, which lies on the stack.
constexpr size_t kLongestLine = 12288;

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
      store_partial(output + channel + 4 * v,
                    kMax || divisor == 1 ? results[v] : wasm_f32x4_div(results[v], splat(divisor)), lanes);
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

void pool_span(bool is_max, std::span<const Tap> taps, const float* input, size_t width, float divisor, float* output) {
  const auto wide = is_max ? pool_pixel<true, 4> : pool_pixel<false, 4>;
  const auto narrow = is_max ? pool_pixel<true, 1> : pool_pixel<false, 1>;
  (width >= 16 ? wide : narrow)(taps, input, width, divisor, output);
}

/// Neighbouring outputs whose windows have the same taps.
struct Neighbours {
  std::span<const Tap> taps;
  size_t pixels;
  size_t channels;
  size_t stride;
  float divisor;
};

void pool_neighbours(bool is_max, const Neighbours& run, const float* input, float* output) {
  const auto [taps, pixels, channels, stride, divisor] = run;
  const size_t step = channels * stride;
  // With a stride of 1, neighbouring pixels are as one of many channels.
  if (stride == 1) return pool_span(is_max, taps, input, pixels * channels, divisor, output);
  if (step > kLongestSkipped || channels >= 4) {
    for (size_t pixel = 0; pixel < pixels; ++pixel)
      pool_span(is_max, taps, input + pixel * step, channels, divisor, output + pixel * channels);
    return;
  }
  // With a small stride too, it is quicker to pool at every position and then drop the results between the outputs.
  constexpr size_t kPixels = 128;
  float all[kPixels * kLongestSkipped];
  for (size_t first = 0; first < pixels; first += kPixels, output += kPixels * channels) {
    const size_t count = std::min(kPixels, pixels - first);
    pool_span(is_max, taps, input + first * step, (count - 1) * step + channels, divisor, all);
    size_t done = 0;
#pragma clang loop unroll(disable)
    for (; step == 2 && done + 4 <= count; done += 4)
      wasm_v128_store(output + done, wasm_i32x4_shuffle(wasm_v128_load(all + 2 * done),
                                                        wasm_v128_load(all + 2 * done + 4), 0, 2, 4, 6));
    for (size_t channel = 0; channel < channels; ++channel) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t pixel = done; pixel < count; ++pixel)
        output[pixel * channels + channel] = all[pixel * step + channel];
    }
  }
}

/// Pixels of a line that its windows reach, with the padding on both sides.
size_t padded_pixels(const WindowAxis& axis) {
  return static_cast<size_t>(axis.pad_begin) +
         std::max(axis.position(axis.output - 1, axis.kernel - 1) + 1, axis.input);
}

/// Whether to pool the outer axes first and then the last: where vectors would not be full, or it halves the steps.
bool is_separable(const Window& window, size_t channels) {
  const WindowAxis& last = window.axes.back();
  const Window outer{window.axes.first(window.axes.size() - 1)};
  if (outer.axes.empty() || last.pad_begin < 0 || last.kernel > last.input || window.input_pixels() == 0 ||
      padded_pixels(last) > kLongestLine / channels)
    return false;
  const double steps = static_cast<double>(outer.taps()) * last.input + static_cast<double>(last.kernel) * last.output;
  return channels < 4 || 2 * steps < static_cast<double>(outer.taps()) * last.kernel * last.output;
}

/// Each line of the result comes from one padded line that holds the outer axes' results, so no window is cut short.
void pool_by_lines(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input,
                   float* output) {
  const WindowAxis& last = window.axes.back();
  const Window outer{window.axes.first(window.axes.size() - 1)};
  const bool is_max = pooling == Pooling::Max, divides = !is_max && pooling != Pooling::Sum;
  const size_t line = last.input * channels, result_line = last.output * channels,
               padded_line = padded_pixels(last) * channels;
  Scratch scratch;
  const std::span taps(scratch.take<Tap>(last.kernel), last.kernel);
  taps[0] = {};
  add_axis(taps.data(), 1, taps.size(), Tap{static_cast<uint32_t>(last.dilation * channels), 0});
  auto* const counts = scratch.take<float>(static_cast<int64_t>(result_line));
  for (int32_t x = 0; divides && x < last.output; ++x) {
    const bool counts_padding = pooling == Pooling::PaddedAverage;
    const TapRange counted =
        taps_between(last, x, counts_padding ? -last.pad_begin : 0, last.input + (counts_padding ? last.pad_end : 0));
    std::fill_n(counts + x * channels, channels, static_cast<float>(counted.size()));
  }

  // To the outer axes, a whole line is one pixel.
  for_each_run(outer, batch, line, [&](const PixelRun& run) {
    float padded[kLongestLine];
    std::fill_n(padded, padded_line, is_max ? -INFINITY : 0);
    const v128_t outer_count = splat(pool_divisor(pooling, run));
    for (size_t i = 0; i < run.pixels; ++i) {
      float* const out = output + (run.output + i) * result_line;
      pool_span(is_max, run.taps, input + i * outer.axes.back().stride * line, line, 1,
                padded + last.pad_begin * channels);
      pool_neighbours(is_max, {taps, static_cast<size_t>(last.output), channels, static_cast<size_t>(last.stride), 1},
                      padded, out);
#pragma clang loop unroll(disable)
      for (size_t at = 0; divides && at < result_line; at += 4) {
        const size_t left = result_line - at;
        store_partial(
            out + at,
            wasm_f32x4_div(load_partial(out + at, left), wasm_f32x4_mul(load_partial(counts + at, left), outer_count)),
            left);
      }
    }
  });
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
  if (is_separable(window, channels)) {
    note_algorithm("separable");
    return pool_by_lines(pooling, window, batch, channels, input, output);
  }
  for_each_run(window, batch, channels, [&](const PixelRun& run) {
    const Neighbours neighbours{run.taps, run.pixels, channels, static_cast<size_t>(window.axes.back().stride),
                                pool_divisor(pooling, run)};
    pool_neighbours(pooling == Pooling::Max, neighbours, input, output + run.output * channels);
  });
}

}  // namespace onnxlens::kernels::window
