#include "kernels/int8/conv.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/scratch.h"
#include "kernels/int8/vectors.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::int8 {
namespace {

bool runs_depthwise(const conv::Filter& filter) { return filter.is_depthwise() && filter.groups >= kDepthwiseChannels; }

/// Copies the window of an output pixel into a row of the product.
class WindowReader {
 public:
  explicit WindowReader(const IntegerConvolution& convolution)
      : axes_(convolution.window.axes),
        channels_(convolution.filter.input_channels()),
        group_inputs_(convolution.filter.group_inputs),
        depth_(group_inputs_ * convolution.filter.taps),
        spans_(scratch_.take<Span>(axes_.size())),
        padding_(scratch_.take<uint8_t>(depth_)) {
    std::memset(padding_, convolution.origin.zero_point, depth_);
    Span span{channels_, 1, group_inputs_};
    for (size_t i = axes_.size(); i-- > 0;) {
      spans_[i] = span;
      span = {span.input * axes_[i].input, span.outputs * axes_[i].output, span.row * axes_[i].kernel};
    }
    image_ = span;
    is_pointwise_ = std::ranges::all_of(axes_, [](const window::WindowAxis& axis) {
      return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.output == axis.input;
    });
  }

  const uint8_t* read(const uint8_t* input, size_t pixel, uint8_t* row) const {
    if (is_pointwise_) return input + pixel * channels_;
    read_axis(0, input + pixel / image_.outputs * image_.input, pixel % image_.outputs, row);
    return row;
  }

 private:
  /// What one step along an axis covers: codes of the input, output pixels, and codes of the row.
  struct Span {
    size_t input, outputs, row;
  };

  void read_axis(size_t index, const uint8_t* input, size_t pixel, uint8_t* row) const {
    const window::WindowAxis axis = axes_[index];
    const Span span = spans_[index];
    const auto out = static_cast<int32_t>(pixel / span.outputs);
    pixel %= span.outputs;
    // Where a line of the window is one run of the input, the axis before it copies that.
    const window::WindowAxis& last = axes_.back();
    const int32_t start = last.position(static_cast<int32_t>(pixel), 0);
    const bool lines_are_runs = index + 2 == axes_.size() && channels_ == group_inputs_ && last.dilation == 1 &&
                                start >= 0 && start <= last.input - last.kernel;
    const bool copies = lines_are_runs || index + 1 == axes_.size();
    if (lines_are_runs) input += start * channels_;
    for (int32_t tap = 0; tap < axis.kernel; ++tap, row += span.row) {
      const int32_t position = axis.position(out, tap);
      const bool is_inside = position >= 0 && position < axis.input;
      if (copies || !is_inside) {
        copy_short(is_inside ? input + position * span.input : padding_, span.row, row);
      } else {
        read_axis(index + 1, input + position * span.input, pixel, row);
      }
    }
  }

  Scratch scratch_;
  std::span<const window::WindowAxis> axes_;
  size_t channels_, group_inputs_, depth_;
  Span* spans_;
  uint8_t* padding_;
  Span image_;
  bool is_pointwise_;
};

}  // namespace

int64_t packed_bytes(const conv::Filter& filter) {
  if (runs_depthwise(filter)) return checked_mul(filter.groups, filter.taps);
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
  if (suits_winograd(convolution)) {
    note_algorithm("Winograd tiles");
    return convolve_winograd(convolution);
  }
  const WindowReader reader(convolution);
  IntegerWeights weights{convolution.packed_weights, filter.group_inputs * filter.taps, filter.group_outputs,
                         convolution.weights_are_signed};
  for (size_t group = 0; group < filter.groups; ++group) {
    const uint8_t* input = convolution.input + group * filter.group_inputs;
    const size_t column = group * filter.group_outputs;
    multiply(
        convolution.batch * convolution.window.output_pixels(),
        [&](size_t pixel, uint8_t* row) { return reader.read(input, pixel, row); }, convolution.origin, weights,
        convolution.weight_zero_point.from(column), convolution.epilogue.from(0, column));
    weights.packed += packed_bytes(weights.depth, weights.columns);
  }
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
