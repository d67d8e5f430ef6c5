#include "kernels/window/pool.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::window {
namespace {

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

}  // namespace

void pool(Pooling pooling, const Window& window, size_t batch, size_t channels, const float* input, float* output) {
  auto pool_one = channels >= 16 ? pool_pixel<false, 4> : pool_pixel<false, 1>;
  if (pooling == Pooling::Max) pool_one = channels >= 16 ? pool_pixel<true, 4> : pool_pixel<true, 1>;
  const size_t step = channels * window.axes.back().stride;
  for_each_run(window, batch, channels, [&](const PixelRun& run) {
    const float divisor = pool_divisor(pooling, run);
    for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
      pool_one(run.taps, input + pixel * step, channels, divisor, output + (run.output + pixel) * channels);
    }
  });
}

}  // namespace onnxlens::kernels::window
