// A thin filter would leave most of a panel empty. It runs as floats, with vectors over neighbouring pixels.
#include "kernels/conv/planar.h"

#include <algorithm>

#include "base/scratch.h"
#include "kernels/elementwise/cast.h"
#include "kernels/int8/conv.h"
#include "kernels/int8/epilogue.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::int8 {
namespace {

/// Float32 holds any sum of this many products of codes exactly.
constexpr size_t kMostDepth = (1 << 24) / (255 * 255);
constexpr size_t kBandPixels = 64;

/// Hands one image's planes of sums to the epilogue, which takes them channels-last.
void finish_planes(const IntegerEpilogue& epilogue, const int32_t* planes, size_t channels, size_t pixels) {
  Scratch scratch;
  auto* const band = scratch.take<int32_t>(kBandPixels * kStripColumns);
  for (size_t channel = 0; channel < channels; channel += kStripColumns) {
    const size_t columns = std::min(kStripColumns, channels - channel);
    const StripEpilogue strip(epilogue, channel, columns);
    for (size_t pixel = 0; pixel < pixels; pixel += kBandPixels) {
      const size_t count = std::min(kBandPixels, pixels - pixel);
      movement::transpose_2d(planes + channel * pixels + pixel, pixels, band, kStripColumns, columns, count,
                             sizeof(int32_t));
      strip.finish(band, pixel, count);
    }
  }
}

}  // namespace

bool suits_planes(const conv::Filter& filter) {
  const size_t depth = filter.group_inputs * filter.taps, outputs = filter.group_outputs;
  // The integer product has a high cost for each pixel of a group, which more outputs or weights repay.
  const size_t most_weights = outputs <= 4 ? 384 : outputs <= 16 ? 128 : 0;
  return depth <= kMostDepth && depth * outputs <= most_weights;
}

void convolve_planes(const IntegerConvolution& convolution) {
  const conv::Filter& filter = convolution.filter;
  const size_t inputs = filter.input_channels(), outputs = filter.output_channels();
  const size_t depth = filter.group_inputs * filter.taps;
  const size_t input_pixels = convolution.window.input_pixels(), pixels = convolution.window.output_pixels();
  const size_t image_size = inputs * input_pixels;
  Scratch scratch;
  auto* const weights = scratch.take<float>(checked_mul(outputs, depth));
  auto* const codes = scratch.take<uint8_t>(image_size);
  auto* const planes = scratch.take<float>(image_size);
  auto* const results = scratch.take<float>(checked_mul(outputs, pixels));
  auto* const sums = scratch.take<int32_t>(checked_mul(outputs, pixels));
  for (size_t output = 0; output < outputs; ++output) {
    dequantize_run(reinterpret_cast<const uint8_t*>(convolution.packed_weights) + output * depth, depth, 1,
                   {convolution.weights_are_signed, convolution.weight_zero_point[output]}, weights + output * depth);
  }
  for (size_t image = 0; image < convolution.batch; ++image) {
    const uint8_t* const input = convolution.input + image * image_size;
    if (inputs > 1) movement::transpose_2d(input, inputs, codes, input_pixels, input_pixels, inputs, 1);
    dequantize(inputs > 1 ? codes : input, image_size, 1, convolution.origin, planes);
    conv::convolve_planes(filter, convolution.window, 1, planes, weights, nullptr, results);
    elementwise::cast(results, ElementType::Float32, sums, ElementType::Int32, outputs * pixels);
    finish_planes(convolution.epilogue.from(image * pixels, 0), sums, outputs, pixels);
  }
}

}  // namespace onnxlens::kernels::int8
