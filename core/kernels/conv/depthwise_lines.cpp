// Depthwise convolution for the common short kernels. Neighbouring outputs of a line share most of their inputs, so
// each input is loaded once for a tile of them, and the weights of a kernel's row stay in registers.
#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/floats.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::conv {
namespace {

/// With seven weights and an input, these sums fill the fifteen registers.
constexpr int32_t kPixels = 7;
constexpr int32_t kMostRows = 8;
/// Outputs whose inputs are located together.
constexpr int32_t kSegment = 8 * kPixels;
constexpr int32_t kSegmentInputs = 2 * kSegment + 4;

struct Segment {
  /// The input pixels under each row of the kernel that is inside the image. Those in the padding are zeros.
  const float* inputs[kMostRows][kSegmentInputs];
  size_t rows;
  /// Of the first such row.
  const float* weights;
  const float* bias;
  size_t channels;
  float low;
  float high;
};

/// All channels of `kPixels` outputs. The last block of channels overlaps the one before.
template <size_t kTaps, size_t kStride, class F>
[[gnu::noinline]] void filter_tile(const Segment& segment, size_t pixel, const float* residual, float* output) {
  const size_t channels = segment.channels;
  const size_t last = channels - F::kLanes;
  const float* const* const first_inputs = segment.inputs[0] + pixel * kStride;
  const float* const* const end = first_inputs + segment.rows * kSegmentInputs;
  for (size_t channel = 0;; channel = std::min(channel + F::kLanes, last)) {
    F sums[kPixels];
    const F bias = F::load(segment.bias + channel);
    for (F& sum : sums) sum = bias;
    const float* weights = segment.weights + channel;
#pragma clang loop unroll(disable)
    for (const float* const* inputs = first_inputs; inputs != end; inputs += kSegmentInputs) {
      F row[kTaps];
      for (F& weight : row) {
        weight = F::load(weights);
        weights += channels;
      }
#pragma clang loop unroll(full)
      for (size_t i = 0; i < (kPixels - 1) * kStride + kTaps; ++i) {
        const F x = F::load(inputs[i] + channel);
#pragma clang loop unroll(full)
        for (size_t out = 0; out < kPixels; ++out) {
          if (i - out * kStride < kTaps) sums[out] = sums[out].plus(x, row[i - out * kStride]);
        }
      }
    }
    if (residual != nullptr) {
      for (size_t i = 0; i < kPixels; ++i) sums[i] = sums[i] + F::load(residual + channel + i * channels);
    }
    const v128_t low = wasm_v128_load32_splat(&segment.low);
    const v128_t high = wasm_v128_load32_splat(&segment.high);
    float* out = output + channel;
    for (const F& sum : sums) {
      sum.clamped(low, high).store(out);
      out = opaque(out) + channels;
    }
    if (channel == last) return;
  }
}

using TileFilter = void (*)(const Segment&, size_t, const float*, float*);

/// Null if there is none.
template <class F>
TileFilter filter_for(const window::WindowAxis& axis) {
  if (axis.dilation != 1 || axis.stride > 2) return nullptr;
  if (axis.kernel == 3) return axis.stride == 1 ? filter_tile<3, 1, F> : filter_tile<3, 2, F>;
  if (axis.kernel == 5) return axis.stride == 1 ? filter_tile<5, 1, F> : filter_tile<5, 2, F>;
  return axis.kernel == 7 && axis.stride == 1 ? filter_tile<7, 1, F> : nullptr;
}

struct Lines {
  const Convolution& convolution;
  window::WindowAxis rows;
  window::WindowAxis columns;
  const float* zeros;
  TileFilter filter;
};

/// Outputs [begin, end) of a line, which are at least a tile.
[[gnu::noinline]] void filter_segment(const Lines& job, size_t line, int32_t begin, int32_t end) {
  const Convolution& convolution = job.convolution;
  const window::WindowAxis &rows = job.rows, &columns = job.columns;
  const size_t channels = convolution.filter.groups;
  const auto y = static_cast<int32_t>(line % rows.output);
  const window::TapRange taps = window::taps_between(rows, y, 0, rows.input);
  const gemm::SplitActivation activation(convolution.epilogue.activation);
  Segment segment;
  segment.rows = taps.size();
  segment.weights = convolution.packed_weights + taps.begin * columns.kernel * channels;
  segment.bias = convolution.epilogue.bias != nullptr ? convolution.epilogue.bias : job.zeros;
  segment.channels = channels;
  segment.low = activation.low;
  segment.high = activation.high;
  const int32_t first = columns.position(begin, 0);
  const int32_t last = columns.position(end - 1, columns.kernel - 1);
  const auto width = static_cast<uint32_t>(columns.input);
  for (int32_t tap = taps.begin; tap < taps.end; ++tap) {
    const size_t input_line = line / rows.output * rows.input + rows.position(y, tap);
    const float* const pixels = convolution.input + input_line * width * channels;
    const float** input = segment.inputs[tap - taps.begin];
#pragma clang loop unroll(disable) vectorize(disable)
    for (int32_t x = first; x <= last; ++x)
      *input++ = static_cast<uint32_t>(x) < width ? pixels + x * channels : job.zeros;
  }
  const size_t start = (line * columns.output + begin) * channels;
  const size_t count = end - begin;
  for (size_t next = 0; next < count; next += kPixels) {
    const size_t pixel = std::min<size_t>(next, count - kPixels);
    const size_t element = start + pixel * channels;
    job.filter(segment, pixel, convolution.epilogue.from(0, element).residual, convolution.output + element);
  }
  activation.finish(convolution.output + start, count * channels);
}

}  // namespace

bool suits_depthwise_lines(const Convolution& convolution) {
  const auto axes = convolution.window.axes;
  return convolution.filter.is_depthwise() && convolution.filter.groups >= 8 && axes.size() <= 2 &&
         axes[0].kernel <= kMostRows && axes.back().output >= kPixels && filter_for<Floats<1>>(axes.back()) != nullptr;
}

void convolve_depthwise_lines(const Convolution& convolution) {
  const auto axes = convolution.window.axes;
  const size_t channels = convolution.filter.groups;
  Scratch scratch;
  auto* const zeros = scratch.take<float>(channels);
  std::fill_n(zeros, channels, 0.0F);
  const Lines job{convolution, axes.size() == 2 ? axes[0] : window::WindowAxis{}, axes.back(), zeros,
                  is_wide() ? filter_for<Floats<2>>(axes.back()) : filter_for<Floats<1>>(axes.back())};
  const int32_t width = job.columns.output;
  const size_t segments = ceil_div(width, kSegment);
  // The last segment borrows from the one before, if it would be shorter than a tile.
  const auto bound = [&](size_t segment) {
    return segment == segments ? width : std::min(static_cast<int32_t>(segment) * kSegment, width - kPixels);
  };
  const size_t grain = 65536 / convolution.filter.taps / channels / std::min(width, kSegment);
  parallel_ranges(convolution.batch * job.rows.output * segments, grain, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i)
      filter_segment(job, i / segments, bound(i % segments), bound(i % segments + 1));
  });
}

}  // namespace onnxlens::kernels::conv
