#include "kernels/conv/conv.h"

#include <algorithm>
#include <string_view>

#include "base/algorithm.h"
#include "float_support.h"
#include "kernels/conv/planar.h"
#include "kernels/reduce/norm.h"
#include "kernels/window/pool.h"

namespace onnxlens::kernels {
namespace {

using namespace conv;
using namespace gemm;
using namespace reduce;
using namespace window;

WindowAxis axis(int input, int kernel, int stride = 1, int pad_begin = 0, int pad_end = 0, int dilation = 1) {
  const int output = (input + pad_begin + pad_end - (kernel - 1) * dilation - 1) / stride + 1;
  return {input, output, kernel, stride, dilation, pad_begin, pad_end};
}

const std::vector<WindowAxis> kWindows[] = {
    {axis(1, 1)},
    {axis(2, 2), axis(75, 3, 1, 1, 1)},
    {axis(140, 2, 2, 1, 0)},
    {axis(150, 4, 3, 2, 1)},
    {axis(5, 1), axis(3, 1)},
    {axis(5, 1, 2), axis(6, 1, 2)},
    {axis(2, 1, 2, 1, 1), axis(2, 1)},
    {axis(7, 3, 1, 1, 1), axis(13, 3, 1, 1, 1)},
    {axis(6, 3, 2, 0, 1), axis(17, 5, 2, 2, 2)},
    {axis(4, 2, 1, 3, 0, 2), axis(9, 3, 1, 2, 3, 3)},
    {axis(3, 2, 1, 1, 0), axis(4, 3, 2, 1, 1), axis(8, 2)},
};

/// Calls `visit(output pixel, tap, input pixel)` for each tap that is inside the input.
template <class Visit>
void each_tap(const Window& window, size_t batch, Visit visit) {
  for (size_t i = 0; i < batch * window.output_pixels() * window.taps(); ++i) {
    size_t out = i / window.taps();
    size_t tap = i % window.taps();
    size_t in = 0;
    size_t step = 1;
    bool inside = true;
    for (size_t j = window.axes.size(); j-- > 0;) {
      const WindowAxis& a = window.axes[j];
      const int position = static_cast<int>(out % a.output * a.stride + tap % a.kernel * a.dilation) - a.pad_begin;
      inside = inside && position >= 0 && position < a.input;
      in += position * step;
      step *= a.input;
      out /= a.output;
      tap /= a.kernel;
    }
    if (inside) visit(i / window.taps(), i % window.taps(), in + out * step);
  }
}

/// The largest error of `run`.
double error_of(void (*run)(const Convolution&), Filter filter, const Window& window, uint32_t round,
                float density = 1) {
  constexpr size_t kBatch = 2;
  const bool transposed = run == convolve_transposed;
  filter.taps = window.taps();
  const size_t inputs = filter.input_channels();
  const size_t outputs = filter.output_channels();
  const auto input =
      sparse_floats(kBatch * (transposed ? window.output_pixels() : window.input_pixels()) * inputs, 1, density);
  const auto weights = random_floats(outputs * filter.group_inputs * filter.taps, 2);
  const auto bias = random_floats(outputs, 3);
  const auto residual =
      random_floats(kBatch * (transposed ? window.input_pixels() : window.output_pixels()) * outputs, 4);
  const Activation activations[] = {{}, {UnaryFunction::Relu}, {UnaryFunction::Swish, 1}};
  const Epilogue epilogue{1, round % 4 != 0 ? bias.data() : nullptr, round % 5 < 2 ? residual.data() : nullptr,
                          activations[round % 3]};

  std::vector<double> expected(residual.size());
  each_tap(window, kBatch, [&](size_t out, size_t tap, size_t in) {
    if (transposed) std::swap(in, out);
    for (size_t n = 0; n < outputs; ++n) {
      for (size_t k = 0; k < filter.group_inputs; ++k) {
        const size_t c = n / filter.group_outputs * filter.group_inputs + k;
        const size_t pair =
            transposed ? c * filter.group_outputs + n % filter.group_outputs : n * filter.group_inputs + k;
        expected[out * outputs + n] += input[in * inputs + c] * weights[pair * filter.taps + tap];
      }
    }
  });
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = plain_epilogue(epilogue, expected[i], i % outputs, i);

  const size_t line_taps = window.axes.back().kernel;
  std::vector<float> packed(transposed ? transposed_packed_size(filter, line_taps) : packed_size(filter));
  if (transposed) {
    pack_transposed_filter(filter, line_taps, weights.data(), packed.data());
  } else {
    pack_filter(filter, weights.data(), packed.data());
  }
  std::vector<float> output(expected.size(), NAN);
  run({filter, window, kBatch, input.data(), packed.data(), output.data(), epilogue});
  return largest_difference(output, expected);
}

double error_of_planes(Filter filter, const Window& window, bool is_transposed) {
  filter.taps = window.taps();
  size_t in_pixels = window.input_pixels(), out_pixels = window.output_pixels();
  if (is_transposed) std::swap(in_pixels, out_pixels);
  const size_t inputs = filter.input_channels(), outputs = filter.output_channels();
  const auto input = random_floats(2 * inputs * in_pixels, 1);
  const auto weights = random_floats(outputs * filter.group_inputs * filter.taps, 2);
  const auto bias = random_floats(outputs, 3);
  std::vector<double> expected(2 * outputs * out_pixels);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = bias[i / out_pixels % outputs];
  each_tap(window, 2, [&](size_t out, size_t tap, size_t in) {
    if (is_transposed) std::swap(in, out);
    const size_t image = out / out_pixels;
    for (size_t pair = 0; pair < outputs * filter.group_inputs; ++pair) {
      const size_t n = pair / filter.group_inputs;
      const size_t c = n / filter.group_outputs * filter.group_inputs + pair % filter.group_inputs;
      const size_t weight = is_transposed ? c * filter.group_outputs + n % filter.group_outputs : pair;
      expected[(image * outputs + n) * out_pixels + out % out_pixels] +=
          input[(image * inputs + c) * in_pixels + in % in_pixels] * weights[weight * filter.taps + tap];
    }
  });
  std::vector<float> output(expected.size(), NAN);
  (is_transposed ? convolve_planes_transposed : convolve_planes)(filter, window, 2, input.data(), weights.data(),
                                                                 bias.data(), output.data());
  return largest_difference(output, expected);
}

}  // namespace

TEST_CASE("convolution and its transpose equal plain ones for every kind of window and grouping") {
  uint32_t round = 0;
  for (const auto& axes : kWindows) {
    for (const Filter filter : {Filter{1, 3, 9},
                                {1, 10, 35},
                                {3, 2, 5},
                                {2, 1, 2},
                                {3, 4, 4},
                                {5, 1, 4},
                                {1, 1, 1},
                                {1, 17, 1},
                                {1, 21, 2},
                                {3, 1, 1},
                                {9, 1, 1},
                                {21, 1, 1}}) {
      INFO("round ", round);
      CHECK(error_of(convolve, filter, {axes}, round) < 2e-5);
      CHECK(error_of(convolve_transposed, filter, {axes}, round) < 2e-5);
      ++round;
    }
  }
}

TEST_CASE("convolution of planes equals a plain one, transposed or not") {
  std::vector<std::vector<WindowAxis>> windows(std::begin(kWindows), std::end(kWindows));
  windows.push_back({axis(5, 2, 2), axis(67, 5, 3, 2, 1)});
  windows.push_back({axis(6, 4, 2, 1, 1), axis(101, 3, 3, 2, 1)});
  for (const auto& axes : windows) {
    for (const Filter shape : {Filter{1, 1, 1}, {1, 3, 3}, {2, 2, 5}}) {
      CHECK(error_of_planes(shape, {axes}, false) < 2e-5);
      CHECK(error_of_planes(shape, {axes}, true) < 2e-5);
    }
  }
}

TEST_CASE("a transposed convolution has no seams between the segments of a long line") {
  const std::vector<WindowAxis> lines[] = {{axis(1100, 4, 2, 1, 1)}, {axis(701, 3, 1, 0, 2, 2)}};
  for (const auto& axes : lines) {
    CHECK(error_of(convolve_transposed, {1, 3, 5}, {axes}, 1) < 2e-5);
    CHECK(error_of(convolve_transposed, {5, 1, 1}, {axes}, 2) < 2e-5);
  }
}

TEST_CASE("depthwise convolution along lines equals a plain one") {
  uint32_t round = 0;
  for (const auto& [kernel, stride] : {std::pair{3, 1}, {3, 2}, {5, 1}, {5, 2}, {7, 1}}) {
    // A whole tile, overlapping tiles, a short last segment, and lines that lie in the padding alone.
    const std::vector<WindowAxis> windows[] = {
        {axis(6 * stride + kernel, kernel, stride)},
        {axis(5, 3, 2, 1, 2, 2), axis(17, kernel, stride, 2, 1)},
        {axis(2, 2, 1, 3, 0), axis(58 * stride, kernel, stride, kernel / 2, kernel / 2)}};
    for (const auto& axes : windows) {
      for (const size_t channels : {8, 21}) {
        INFO("round ", round);
        REQUIRE(suits_depthwise_lines({{channels, 1, 1}, {axes}}));
        CHECK(error_of(convolve, {channels, 1, 1}, {axes}, round++) < 2e-5);
      }
    }
  }
}

TEST_CASE("Winograd convolution stays close to a plain one") {
  const std::vector<WindowAxis> windows[] = {
      {axis(3, 3), axis(3, 3)}, {axis(7, 3, 1, 1, 1), axis(9, 3, 1, 2, 0)}, {axis(21, 3, 1, 1, 1), axis(26, 3)}};
  uint32_t round = 0;
  for (const auto& axes : windows) {
    for (const Filter filter : {Filter{1, 3, 5}, {1, 16, 16}, {1, 70, 25}}) {
      // An output's deviation is the root of the channel count.
      CHECK(error_of(convolve_winograd, filter, {axes}, ++round) < 2e-5 * std::sqrt(filter.group_inputs));
    }
  }
}

TEST_CASE("Winograd convolution along lines stays close to a plain one") {
  const std::vector<WindowAxis> windows[] = {{axis(3, 3)},
                                             {axis(150, 7, 1, 9, 9, 3)},
                                             {axis(301, 3, 1, 1, 1)},
                                             {axis(83, 5, 1, 4, 4, 2)},
                                             {axis(92, 11, 1, 5, 5)},
                                             {axis(5, 3, 1, 6, 6, 6)},
                                             {axis(6, 3, 2, 1, 1), axis(11, 5, 1, 2, 1)},
                                             {axis(2, 2, 1, 1, 0), axis(3, 1), axis(9, 4, 1, 0, 2, 2)}};
  uint32_t round = 0;
  for (const auto& axes : windows) {
    // The forms with eight points need a multiple of eight channels, and a long line.
    for (const Filter filter : {Filter{1, 4, 5}, {1, 20, 35}, {1, 24, 35}}) {
      // Each product has a variance of a ninth.
      const double deviation = std::sqrt(static_cast<double>(filter.group_inputs * Window{axes}.taps())) / 3;
      CHECK(error_of(convolve_transformed_lines, filter, {axes}, ++round) < std::min(2e-5 * deviation, 1e-4));
    }
  }
}

TEST_CASE("a long filter over many channels goes through a Fourier transform, and stays as close") {
  const std::vector<WindowAxis> axes = {axis(700, 11, 1, 9, 4)};
  const Filter filter{1, 104, 99};
  const double deviation = std::sqrt(static_cast<double>(filter.group_inputs * Window{axes}.taps())) / 3;
  take_algorithm();
  CHECK(error_of(convolve_transformed_lines, filter, {axes}, 5) < 1e-5 * deviation);
  CHECK(std::string_view(take_algorithm()) == "Fourier lines");
}

TEST_CASE("a convolution skips the zeros of an image that has many") {
  const std::vector<WindowAxis> windows[] = {
      {axis(14, 1), axis(13, 1)},
      {axis(25, 1, 2), axis(26, 1, 2)},
      {axis(5, 3, 1, 1, 1), axis(7, 3, 1, 1, 1)},
      {axis(9, 3, 2, 0, 1), axis(11, 2, 1, 2, 3, 3)},
  };
  uint32_t round = 0;
  for (const auto& axes : windows) {
    for (const float density : {0.2F, 1.F}) {
      take_algorithm();
      CHECK(error_of(convolve, {1, 45, 131}, {axes}, ++round, density) < 1e-4);
      CHECK(std::string_view(take_algorithm()) == (density < 1 ? "sparse rows" : "direct"));
    }
  }
}

TEST_CASE("pooling equals a plain one, and a maximum keeps NaN") {
  std::vector windows(std::begin(kWindows), std::end(kWindows));
  windows.push_back({axis(11, 9, 1, 4, 4), axis(14, 9, 1, 4, 4)});
  for (const auto& axes : windows) {
    for (const size_t channels : {1, 3, 7, 21}) {
      const Window window{axes};
      auto input = random_floats(2 * window.input_pixels() * channels, 5);
      const size_t count = 2 * window.output_pixels() * channels;
      std::vector<double> means(count);
      std::vector<float> maxima(count, -INFINITY);
      std::vector<double> taps_inside(2 * window.output_pixels());
      each_tap(window, 2, [&](size_t out, size_t, size_t in) {
        ++taps_inside[out];
        for (size_t c = 0; c < channels; ++c) {
          means[out * channels + c] += input[in * channels + c] / static_cast<double>(window.taps());
          maxima[out * channels + c] = std::fmax(maxima[out * channels + c], input[in * channels + c]);
        }
      });
      std::vector<float> output(count);
      pool(Pooling::PaddedAverage, window, 2, channels, input.data(), output.data());
      CHECK(largest_difference(output, means) < 1e-6);
      pool(Pooling::Max, window, 2, channels, input.data(), output.data());
      CHECK(output == maxima);
      if (std::ranges::min(taps_inside) == 0) continue;
      for (size_t i = 0; i < count; ++i) means[i] *= static_cast<double>(window.taps()) / taps_inside[i / channels];
      pool(Pooling::Average, window, 2, channels, input.data(), output.data());
      CHECK(largest_difference(output, means) < 1e-6);
    }
  }
  const WindowAxis line[] = {axis(3, 3)};
  const float input[] = {1, 2, NAN, 5, 3, 4};
  float output[2];
  pool(Pooling::Max, {line}, 1, 2, input, output);
  CHECK(std::isnan(output[0]));
  CHECK(output[1] == 5);
}

TEST_CASE("the average of a million pixels keeps its digits") {
  const WindowAxis whole[] = {axis(1000, 1000), axis(1000, 1000)};
  const std::vector<float> input(1000000, 0.1F);
  float mean = 0;
  pool(Pooling::Average, {whole}, 1, 1, input.data(), &mean);
  CHECK(std::abs(mean - 0.1) < 1e-5);
}

TEST_CASE("norms equal the plain formula in both layouts, also far from zero") {
  constexpr size_t kChannels = 6;
  const auto scale = random_floats(kChannels * 411, 1);
  const auto bias = random_floats(kChannels * 411, 2);
  for (const size_t pixels : {1, 7, 411}) {
    const size_t length = kChannels / 2 * pixels;
    auto input = random_floats(4 * length, 3);
    for (float& x : input) x += 100;
    std::vector<double> by_row(input.size());
    std::vector<double> by_group(input.size());
    std::vector<double> by_pixel(input.size());
    std::vector<float> channels_last(input.size());
    for (size_t start = 0; start < input.size(); start += length) {
      double mean = 0;
      double square = 0;
      for (size_t i = start; i < start + length; ++i) {
        mean += input[i] / static_cast<double>(length);
        square += std::pow(input[i], 2) / static_cast<double>(length);
      }
      for (size_t i = start; i < start + length; ++i) {
        const double normal = (input[i] - mean) / std::sqrt(square - mean * mean + 0.01);
        const size_t channel = i / pixels % kChannels;
        const size_t moved = (i / pixels / kChannels * pixels + i % pixels) * kChannels + channel;
        by_row[i] = normal * scale[i - start] + bias[i - start];
        by_pixel[moved] = by_group[i] = normal * scale[channel] + bias[channel];
        channels_last[moved] = input[i];
      }
    }
    std::vector<float> output(input.size());
    normalize_rows({4, length, input.data(), output.data(), scale.data(), bias.data(), 0.01F});
    CHECK(largest_difference(output, by_row) < 2e-4);
    normalize_groups({2, kChannels, pixels, 2, false, input.data(), output.data(), scale.data(), bias.data(), 0.01F});
    CHECK(largest_difference(output, by_group) < 2e-4);
    normalize_groups(
        {2, kChannels, pixels, 2, true, channels_last.data(), output.data(), scale.data(), bias.data(), 0.01F});
    CHECK(largest_difference(output, by_pixel) < 2e-4);
  }
}

}  // namespace onnxlens::kernels
