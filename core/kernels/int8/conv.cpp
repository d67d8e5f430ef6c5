#include "kernels/int8/conv.h"

#include <algorithm>
#include <cstring>

#include "base/algorithm.h"
#include "base/scratch.h"
#include "kernels/int8/vectors.h"
#include "kernels/movement/transpose.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::int8 {
namespace {

bool runs_depthwise(const conv::Filter& filter) { return filter.is_depthwise() && filter.groups >= kDepthwiseChannels; }

void convolve_directly(const IntegerConvolution& convolution) {
  const conv::Filter& filter = convolution.filter;
  const size_t channels = filter.input_channels();
  const auto padding = static_cast<uint8_t>(convolution.origin.zero_point);
  const window::Images images{convolution.input, convolution.batch, channels, 1, padding, filter.groups == 1};
  window::for_each_table(convolution.window, images, [&](const window::TabledImages& some) {
    const window::Table table = some.table;
    IntegerWeights weights{convolution.packed_weights, filter.group_inputs * filter.taps, filter.group_outputs,
                           convolution.weights_are_signed};
    const size_t run = weights.depth / table.tap_count;
    for (size_t group = 0; group < filter.groups; ++group) {
      const uint8_t* const input = static_cast<const uint8_t*>(some.data) + group * filter.group_inputs;
      const auto read_window = [=](size_t pixel, uint8_t* row) -> const uint8_t* {
        const uint8_t* const start = input + (table.rows != nullptr ? table.rows[pixel] : pixel * channels);
        if (table.tap_count == 1) return start;
        for (size_t tap = 0; tap < table.tap_count; ++tap) copy_short(start + table.taps[tap], run, row + tap * run);
        return row;
      };
      const size_t column = group * filter.group_outputs;
      multiply(some.pixels, read_window, convolution.origin, weights, convolution.weight_zero_point.from(column),
               convolution.epilogue.from(some.first_pixel, column));
      weights.packed += packed_bytes(weights.depth, weights.columns);
    }
  });
}

}  // namespace

int64_t packed_bytes(const conv::Filter& filter) {
  if (runs_depthwise(filter) || suits_planes(filter))
    return checked_mul(filter.output_channels(), filter.group_inputs * filter.taps);
  return checked_mul(filter.groups, packed_bytes(filter.group_inputs * filter.taps, filter.group_outputs));
}

void pack_filter(const conv::Filter& filter, const uint8_t* codes, bool is_signed, std::byte* packed) {
  const size_t taps = filter.taps, depth = filter.group_inputs * taps;
  if (runs_depthwise(filter)) {
    movement::transpose_2d(codes, taps, packed, filter.groups, filter.groups, taps, 1);
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; !is_signed && i < filter.groups * taps; ++i) packed[i] ^= std::byte{0x80};
    return;
  }
  if (suits_planes(filter)) {
    std::memcpy(packed, codes, filter.output_channels() * depth);
    return;
  }
  Scratch scratch;
  auto* by_tap = scratch.take<uint8_t>(taps > 1 ? depth * filter.group_outputs : 0);
  for (size_t group = 0; group < filter.groups; ++group, codes += depth * filter.group_outputs) {
    for (size_t output = 0; taps > 1 && output < filter.group_outputs; ++output) {
      movement::transpose_2d(codes + output * depth, taps, by_tap + output * depth, filter.group_inputs,
                             filter.group_inputs, taps, 1);
    }
    pack_weights(taps > 1 ? by_tap : codes, is_signed, depth, filter.group_outputs, 1, depth, packed);
    packed += packed_bytes(depth, filter.group_outputs);
  }
}

void convolve(const IntegerConvolution& convolution) {
  const conv::Filter& filter = convolution.filter;
  if (runs_depthwise(filter)) {
    note_algorithm("depthwise");
    return convolve_depthwise(convolution);
  }
  if (suits_planes(filter)) return convolve_planes(convolution);
  if (suits_winograd(convolution)) {
    note_algorithm("Winograd tiles");
    return convolve_winograd(convolution);
  }
  convolve_directly(convolution);
}

void pool_largest_codes(const window::Window& window, size_t batch, size_t channels, bool is_signed,
                        const uint8_t* input, uint8_t* output) {
  const uint8_t flip = CodeOrigin{is_signed}.sign_flip();
  const size_t step = channels * window.axes.back().stride;
  window::for_each_run(window, batch, channels, [&](const window::PixelRun& run) {
    const v128_t flips = wasm_u8x16_splat(flip);
    const std::span<const window::Tap> taps = run.taps;
    for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
      const uint8_t* from = input + pixel * step;
      uint8_t* to = output + (run.output + pixel) * channels;
      size_t channel = 0;
      for (; channel + kVectorBytes <= channels; channel += kVectorBytes) {
        v128_t most = wasm_u8x16_splat(0);
#pragma clang loop unroll(disable)
        for (const window::Tap& tap : taps)
          most = wasm_u8x16_max(most, wasm_v128_xor(wasm_v128_load(from + tap.input + channel), flips));
        wasm_v128_store(to + channel, wasm_v128_xor(most, flips));
      }
      for (; channel < channels; ++channel) {
        uint8_t most = 0;
#pragma clang loop unroll(disable) vectorize(disable)
        for (const window::Tap& tap : taps) most = std::max<uint8_t>(most, from[tap.input + channel] ^ flip);
        to[channel] = most ^ flip;
      }
    }
  });
}

}  // namespace onnxlens::kernels::int8
