#include <algorithm>
#include <new>

#include "base/scratch.h"
#include "kernels/int8/conv.h"
#include "kernels/int8/epilogue.h"

namespace onnxlens::kernels::int8 {
namespace {

/// Some channels, at least a vector of them.
struct ChannelStrip {
  size_t first;
  size_t count;
  /// As the packed weights have them.
  int16_t zero_points[kStripColumns];
  StripEpilogue epilogue;
};

/// A dot product with every other weight cleared widens and multiplies the even or the odd channels in one go.
template <size_t kPixels, bool kIsSigned>
[[gnu::noinline]] void filter_pixels(const ChannelStrip& strip, std::span<const window::Tap> taps, const uint8_t* input,
                                     size_t step, int32_t zero_point, const std::byte* weights, TileSums& results) {
  const v128_t zero = wasm_i16x8_splat(static_cast<int16_t>(zero_point));
  v128_t even_lanes = wasm_i32x4_splat(0xFFFF);
  pin(even_lanes);
  const size_t last = strip.count - kDepthwiseChannels;
  for (size_t channel = 0;; channel = std::min(channel + kDepthwiseChannels, last)) {
    v128_t even[kPixels], odd[kPixels];
    for (size_t p = 0; p < kPixels; ++p) even[p] = odd[p] = wasm_i32x4_splat(0);
    const v128_t weight_zero = wasm_v128_load(strip.zero_points + channel);
#pragma clang loop unroll(disable)
    for (const window::Tap& tap : taps) {
      const v128_t weight = wasm_i16x8_sub(wasm_i16x8_load8x8(weights + channel + tap.weight), weight_zero);
      const v128_t even_weight = wasm_v128_and(weight, even_lanes), odd_weight = wasm_v128_xor(weight, even_weight);
      const uint8_t* from = input + channel + tap.input;
      for (size_t p = 0; p < kPixels; ++p, from += step) {
        const v128_t x = wasm_i16x8_sub(kIsSigned ? wasm_i16x8_load8x8(from) : wasm_u16x8_load8x8(from), zero);
        even[p] = wasm_i32x4_add(even[p], wasm_i32x4_dot_i16x8(x, even_weight));
        odd[p] = wasm_i32x4_add(odd[p], wasm_i32x4_dot_i16x8(x, odd_weight));
      }
    }
    for (size_t p = 0; p < kPixels; ++p) {
      wasm_v128_store(results.rows[p] + channel, wasm_i32x4_shuffle(even[p], odd[p], 0, 4, 1, 5));
      wasm_v128_store(results.rows[p] + channel + 4, wasm_i32x4_shuffle(even[p], odd[p], 2, 6, 3, 7));
    }
    if (channel == last) return;
  }
}

}  // namespace

void convolve_depthwise(const IntegerConvolution& convolution) {
  const size_t channels = convolution.filter.groups, step = channels * convolution.window.axes.back().stride;
  Scratch scratch;
  const size_t strip_count = ceil_div(channels, kStripColumns);
  const std::span strips(scratch.take<ChannelStrip>(strip_count), strip_count);
  for (size_t index = 0; index < strip_count; ++index) {
    const size_t first = std::min(index * kStripColumns, channels - kDepthwiseChannels),
                 count = std::min(kStripColumns, channels - first);
    auto* strip = new (&strips[index]) ChannelStrip{first, count, {}, {convolution.epilogue, first, count}};
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < count; ++i)
      strip->zero_points[i] =
          static_cast<int16_t>(convolution.weight_zero_point[first + i] - packed_zero(convolution.weights_are_signed));
  }
  const bool is_signed = convolution.origin.is_signed;
  const auto filter_one = is_signed ? filter_pixels<1, true> : filter_pixels<1, false>;
  const auto filter_tile = is_signed ? filter_pixels<kTileRows, true> : filter_pixels<kTileRows, false>;
  window::for_each_run(convolution.window, convolution.batch, channels, [&](const window::PixelRun& run) {
    TileSums sums;
    for (size_t pixel = 0; pixel < run.pixels;) {
      // A last tile overlaps the one before, unless a single pixel is left.
      const size_t count = run.pixels >= kTileRows && pixel + 1 < run.pixels ? kTileRows : 1;
      pixel = std::min(pixel, run.pixels - count);
      for (const ChannelStrip& strip : strips) {
        (count == 1 ? filter_one : filter_tile)(strip, run.taps, convolution.input + pixel * step + strip.first, step,
                                                convolution.origin.zero_point, convolution.packed_weights + strip.first,
                                                sums);
        strip.epilogue.finish(sums.rows[0], run.output + pixel, count);
      }
      pixel += count;
    }
  });
}

}  // namespace onnxlens::kernels::int8
