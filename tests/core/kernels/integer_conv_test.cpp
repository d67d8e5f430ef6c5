#include "kernels/int8/conv.h"

#include "base/scratch.h"
#include "integer_support.h"

namespace onnxlens::kernels {
namespace {

using namespace conv;
using namespace int8;
using namespace window;

WindowAxis axis(int32_t input, int32_t kernel, int32_t stride = 1, int32_t pad = 0, int32_t dilation = 1) {
  return {input, (input + 2 * pad - (kernel - 1) * dilation - 1) / stride + 1, kernel, stride, dilation, pad, pad};
}

/// The input pixel that a tap of an output pixel reads, or -1 in the padding.
int64_t source_pixel(const Window& window, size_t pixel, size_t tap) {
  int64_t source = 0, step = 1;
  for (size_t i = window.axes.size(); i-- > 0;) {
    const WindowAxis& along = window.axes[i];
    const int32_t position =
        along.position(static_cast<int32_t>(pixel % along.output), static_cast<int32_t>(tap % along.kernel));
    if (position < 0 || position >= along.input) return -1;
    source += position * step;
    step *= along.input, pixel /= along.output, tap /= along.kernel;
  }
  return source + static_cast<int64_t>(pixel) * step;
}

/// Checks the sums against plain ones, and returns whether Winograd's algorithm made them.
bool check_convolution(IntegerConvolution job, const std::vector<uint8_t>& input, const std::vector<uint8_t>& weights) {
  const Filter& filter = job.filter;
  const size_t outputs = filter.output_channels();
  std::vector<int32_t> sums(job.batch * job.window.output_pixels() * outputs), expected = sums;
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t tap = 0, output = i % outputs; tap < filter.taps; ++tap) {
      const int64_t pixel = source_pixel(job.window, i / outputs, tap);
      for (size_t c = 0; pixel >= 0 && c < filter.group_inputs; ++c) {
        const uint8_t code =
            input[pixel * filter.input_channels() + output / filter.group_outputs * filter.group_inputs + c];
        const uint8_t weight = weights[(output * filter.group_inputs + c) * filter.taps + tap];
        expected[i] += (code_value(code, job.origin.is_signed) - job.origin.zero_point) *
                       (code_value(weight, job.weights_are_signed) - job.weight_zero_point[output]);
      }
    }
  }
  Scratch scratch;
  auto* packed = scratch.take<std::byte>(packed_bytes(filter));
  pack_filter(filter, weights.data(), job.weights_are_signed, packed);
  job.input = input.data(), job.packed_weights = packed, job.epilogue = {.output = sums.data(), .stride = outputs};
  convolve(job);
  CHECK(sums == expected);
  return suits_winograd(job);
}

}  // namespace

TEST_CASE("integer convolutions are exact by every algorithm") {
  const struct {
    std::vector<WindowAxis> axes;
    size_t groups, inputs, outputs;
    bool suits_winograd = false;
  } cases[] = {{{axis(9, 1), axis(5, 1)}, 1, 19, 21},
               {{axis(9, 1, 2), axis(5, 1, 1, 1)}, 1, 16, 5},
               {{axis(11, 7, 2, 3), axis(13, 7, 2, 3)}, 1, 3, 17},
               {{axis(17, 3, 1, 4, 2)}, 3, 2, 5},
               {{axis(17, 3, 1, 4, 2)}, 3, 2, 17},
               {{axis(3, 2), axis(4, 3, 1, 1), axis(5, 2, 2, 1)}, 1, 5, 13},
               {{axis(5, 3, 1, 1), axis(6, 3, 1, 1)}, 3, 1, 1},
               {{axis(5, 3, 2, 1), axis(75, 3, 2, 1)}, 1, 1, 3},
               {{axis(4, 1), axis(35, 3, 3, 1)}, 35, 3, 2},
               {{axis(5, 3, 1, 1), axis(12, 3, 1, 1)}, 67, 1, 1},
               {{axis(6, 5, 2, 2), axis(17, 3, 2, 4, 2)}, 27, 1, 1},
               {{axis(7, 3, 1, 1), axis(11, 3, 1, 1)}, 1, 16, 21, true},
               {{axis(10, 3), axis(30, 3, 1, 2)}, 1, 24, 8, true}};
  for (const auto& row : cases) {
    const Window window{row.axes};
    const Filter filter{row.groups, row.inputs, row.outputs, window.taps()};
    const auto input = random_codes(2 * window.input_pixels() * filter.input_channels(), 1);
    const auto weights = random_codes(filter.output_channels() * row.inputs * filter.taps, 2);
    std::vector<int32_t> zero_points(weights.begin(), weights.begin() + static_cast<int>(filter.output_channels()));
    CAPTURE(weights.size());
    CHECK(check_convolution({filter, window, 2, nullptr, {false, 7}}, input, weights) == row.suits_winograd);
    CHECK(check_convolution({filter, window, 2, nullptr, {true, -100}, nullptr, false, {128}}, input, weights) ==
          row.suits_winograd);
    CHECK(check_convolution({filter, window, 2, nullptr, {true, 3}, nullptr, false, {0, zero_points.data()}}, input,
                            weights) == row.suits_winograd);
  }
}

TEST_CASE("integer convolutions run as floats only while the largest sum fits 24 bits") {
  const WindowAxis axes[] = {axis(40, 1)};
  for (const size_t channels : {258, 259}) {
    const IntegerConvolution job{{1, channels, 1, 1}, {axes}, 1, nullptr, {false, 0}, nullptr, false};
    CHECK(suits_planes(job.filter) == (channels == 258));
    check_convolution(job, std::vector<uint8_t>(40 * channels, 255), std::vector<uint8_t>(channels, 255));
  }
}

TEST_CASE("integer Winograd is used only while the largest sum fits its 26 bits") {
  const WindowAxis axes[] = {axis(8, 3, 1, 1), axis(8, 3, 1, 1)};
  for (const size_t channels : {224, 232}) {
    for (const uint8_t code : {0, 255}) {
      const IntegerConvolution job{{1, channels, 8, 9}, {axes}, 1, nullptr, {false, 255 - code}};
      CHECK(check_convolution(job, std::vector<uint8_t>(64 * channels, code),
                              std::vector<uint8_t>(72 * channels, 0x80)) == (channels == 224));
      IntegerConvolution shifted = job;
      shifted.weight_zero_point = {127};
      CHECK(check_convolution(shifted, std::vector<uint8_t>(64 * channels, code),
                              std::vector<uint8_t>(72 * channels, 0xFF)) == (channels == 224));
    }
  }
}

TEST_CASE("max pooling of codes finds the largest, signed or not") {
  const WindowAxis axes[] = {axis(7, 3, 2, 1), axis(9, 3, 2, 1)};
  const Window window{axes};
  const size_t channels = 35;
  const auto input = random_codes(2 * 63 * channels, 1);
  for (const bool is_signed : {false, true}) {
    std::vector<uint8_t> output(2 * window.output_pixels() * channels), expected;
    pool_largest_codes(window, 2, channels, is_signed, input.data(), output.data());
    for (size_t i = 0; i < output.size(); ++i) {
      int32_t most = INT32_MIN;
      for (size_t tap = 0; tap < 9; ++tap) {
        const int64_t pixel = source_pixel(window, i / channels, tap);
        if (pixel >= 0) most = std::max(most, code_value(input[pixel * channels + i % channels], is_signed));
      }
      expected.push_back(static_cast<uint8_t>(most));
    }
    CHECK(output == expected);
  }
}

}  // namespace onnxlens::kernels
