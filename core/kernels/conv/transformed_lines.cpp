// Winograd's algorithm, or its Fourier form, along the last axis alone, for any kernel and dilation. That axis's taps
// are taken a few at a time. Each such part, under each tap of the other axes, adds its channels to the depth of a
// product a point.
#include <algorithm>
#include <cmath>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/conv/conv.h"
#include "kernels/conv/line_transforms.h"
#include "kernels/conv/winograd.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/tile.h"

namespace onnxlens::kernels::conv {
namespace {

using winograd::kSkew;

/// Tiles that share a pass over the weights.
constexpr size_t kChunkTiles = 36;
/// Transformed weights, and a chunk's transformed inputs, take no more floats than this.
constexpr double kMostFloats = 1 << 22;

constexpr LineForm kWinogradForms[] = {{winograd::kOutputSide, 3, LinePoints::Six},
                                       {6, 3, LinePoints::Eight},
                                       {5, 4, LinePoints::Eight},
                                       {4, 5, LinePoints::Eight}};

/// Outputs of a line, one dilation apart.
struct LineTile {
  size_t line;
  int32_t x;
};

struct LinePlan {
  LinePlan(const Convolution& convolution, LineForm form)
      : convolution(convolution),
        form(form),
        axis(convolution.window.axes.back()),
        channels(convolution.filter.group_inputs),
        outputs(convolution.filter.group_outputs),
        parts(ceil_div(axis.kernel, form.taps)),
        depth(convolution.filter.taps / axis.kernel * parts * channels),
        width(round_up(outputs, gemm::kPanelWidth)),
        lines(convolution.batch * convolution.window.output_pixels() / axis.output) {
    const int64_t span = int64_t{form.outputs} * axis.dilation;
    line_tiles = axis.output / span * axis.dilation + std::min<int64_t>(axis.output % span, axis.dilation);
  }

  LineTile tile(size_t index) const {
    const auto along = static_cast<int32_t>(index % line_tiles);
    return {index / line_tiles, along / axis.dilation * form.outputs * axis.dilation + along % axis.dilation};
  }

  /// In multiply-adds a pair of channels and a tap of the other axes.
  double cost() const {
    const auto deep = static_cast<double>(depth), wide = static_cast<double>(width);
    const auto points = static_cast<double>(form.points());
    if (points * deep * std::max<double>(wide, kChunkTiles) > kMostFloats || channels % form.channel_multiple() != 0)
      return INFINITY;
    const auto [filter, input, output] = form.transform_costs();
    const double transforming = (input + 64 / static_cast<double>(channels)) / wide + output / deep;
    return points * static_cast<double>(parts) * (static_cast<double>(lines * line_tiles) + filter) *
           (1.1 + transforming);
  }

  size_t weight_stride() const { return depth * width + kSkew; }
  size_t input_stride() const { return kChunkTiles * depth + kSkew; }
  size_t sum_stride() const { return kChunkTiles * width + kSkew; }
  size_t room_floats() const { return form.room_floats(std::max(width, channels * gemm::kPanelWidth)); }

  const Convolution& convolution;
  LineForm form;
  const window::WindowAxis& axis;
  size_t channels;
  size_t outputs;
  size_t parts;
  size_t depth;
  size_t width;
  size_t lines;
  size_t line_tiles;
  /// Set once the plan is chosen.
  const LineTransforms* transforms = nullptr;
};

LinePlan cheapest_plan(const Convolution& convolution) {
  LineForm best = kWinogradForms[0];
  double least = INFINITY;
  const auto consider = [&](LineForm form) __attribute__((noinline)) {
    const double cost = LinePlan(convolution, form).cost();
    if (cost < least) best = form;
    least = std::min(least, cost);
  };
  for (const LineForm& form : kWinogradForms) consider(form);
  const int32_t kernel = convolution.window.axes.back().kernel,
                taps = ceil_div(kernel, ceil_div(kernel, LineForm::kMostTaps));
  for (int32_t inputs = round_up(taps + 4, 4); inputs <= static_cast<int32_t>(LineForm::kMostInputs); inputs += 4)
    consider({inputs - taps + 1, taps, LinePoints::Fourier});
  return {convolution, best};
}

/// The input's line under `tap` of the other axes for output line `line`, or null in the padding.
const float* line_under(const LinePlan& plan, size_t line, size_t tap) {
  const float* input = plan.convolution.input;
  size_t step = plan.axis.input * plan.channels;
  for (size_t i = plan.convolution.window.axes.size() - 1; i-- > 0;) {
    const window::WindowAxis& axis = plan.convolution.window.axes[i];
    const int32_t position =
        axis.position(static_cast<int32_t>(line % axis.output), static_cast<int32_t>(tap % axis.kernel));
    if (position < 0 || position >= axis.input) return nullptr;
    input += position * step;
    step *= axis.input;
    line /= axis.output;
    tap /= axis.kernel;
  }
  return input + line * step;
}

void transform_panel(const LinePlan& plan, size_t panel, const float* zeros, float* room, float* out) {
  const size_t count = plan.channels * gemm::kPanelWidth;
  const auto kernel = static_cast<size_t>(plan.axis.kernel);
  const float* const weights = plan.convolution.packed_weights + panel * plan.convolution.filter.taps * count;
  out += panel * plan.depth * gemm::kPanelWidth;
  for (size_t part = 0; part < plan.depth / plan.channels; ++part, out += count) {
    const size_t first = part % plan.parts * plan.form.taps;
    const float* taps[LineForm::kMostTaps];
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < LineForm::kMostTaps; ++i) {
      const bool is_tap = i < static_cast<size_t>(plan.form.taps) && first + i < kernel;
      taps[i] = is_tap ? weights + (part / plan.parts * kernel + first + i) * count : zeros;
    }
    plan.transforms->filter(taps, count, room, out, plan.weight_stride());
  }
}

[[gnu::noinline]] void transform_tile(const LinePlan& plan, LineTile tile, const float* zeros, float* room,
                                      float* out) {
  const window::WindowAxis& axis = plan.axis;
  for (size_t outer = 0; outer < plan.convolution.filter.taps / axis.kernel; ++outer) {
    const float* const line = line_under(plan, tile.line, outer);
    for (int32_t tap = 0; tap < axis.kernel; tap += plan.form.taps, out += plan.channels) {
      const float* pixels[LineForm::kMostInputs];
      // The last part may have fewer taps, and then reads fewer pixels.
      const size_t read = line != nullptr ? std::min(plan.form.taps, axis.kernel - tap) + plan.form.outputs - 1 : 0;
      const size_t inputs = plan.form.inputs(), channels = plan.channels;
      const int64_t width = axis.input, dilation = axis.dilation;
      int64_t x = axis.position(tile.x, tap);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 0; i < inputs; ++i, x += dilation)
        pixels[i] = i < read && x >= 0 && x < width ? line + static_cast<size_t>(x) * channels : zeros;
      plan.transforms->input(pixels, plan.channels, room, out, plan.input_stride());
    }
  }
}

[[gnu::noinline]] void store_tile(const LinePlan& plan, LineTile tile, float* room, float* sums) {
  const int32_t pixels = std::min(plan.form.outputs, (plan.axis.output - tile.x - 1) / plan.axis.dilation + 1);
  const size_t start = (tile.line * plan.axis.output + tile.x) * plan.outputs,
               stride = plan.axis.dilation * plan.outputs;
  plan.transforms->output(sums, plan.sum_stride(), room,
                          {plan.convolution.output + start, stride, static_cast<size_t>(pixels), plan.outputs,
                           plan.convolution.epilogue.from(0, start)});
}

}  // namespace

bool suits_transformed_lines(const Convolution& convolution) {
  const Filter& filter = convolution.filter;
  const window::WindowAxis& axis = convolution.window.axes.back();
  if (axis.stride != 1 || axis.kernel < 3 || filter.groups != 1 || filter.group_inputs % 4 != 0) return false;
  const LinePlan plan = cheapest_plan(convolution);
  return filter.group_outputs >= gemm::kPanelWidth &&
         plan.cost() < static_cast<double>(axis.kernel) * static_cast<double>(plan.lines * axis.output);
}

void convolve_transformed_lines(const Convolution& convolution) {
  LinePlan plan = cheapest_plan(convolution);
  const size_t points = plan.form.points();
  const size_t workspace_floats = plan.room_floats() + points * (plan.input_stride() + plan.sum_stride());
  Scratch scratch;
  plan.transforms = make_line_transforms(plan.form, scratch);
  note_algorithm(plan.transforms->algorithm());
  auto* const zeros = scratch.take<float>(plan.channels * gemm::kPanelWidth);
  auto* const weights = scratch.take<float>(points * plan.weight_stride());
  auto* const workspaces = scratch.take<float>(checked_mul(workspace_floats, thread_count()));
  std::fill_n(zeros, plan.channels * gemm::kPanelWidth, 0.0F);
  parallel_for(plan.width / gemm::kPanelWidth, [&](size_t panel, size_t thread) {
    transform_panel(plan, panel, zeros, workspaces + thread * workspace_floats, weights);
  });

  const size_t tiles = plan.lines * plan.line_tiles;
  const size_t chunk =
      round_up<size_t>(ceil_div(tiles, round_up(ceil_div(tiles, kChunkTiles), thread_count())), gemm::most_tile_rows());
  parallel_for(ceil_div(tiles, chunk), [&](size_t task, size_t thread) {
    float* const room = workspaces + thread * workspace_floats;
    float* const inputs = room + plan.room_floats();
    float* const sums = inputs + points * plan.input_stride();
    const size_t first = task * chunk;
    const size_t count = std::min(chunk, tiles - first);
    for (size_t i = 0; i < count; ++i) transform_tile(plan, plan.tile(first + i), zeros, room, inputs + i * plan.depth);
    for (size_t point = 0; point < points; ++point) {
      gemm::multiply_serially({count, plan.width, plan.depth, inputs + point * plan.input_stride(), plan.depth,
                               weights + point * plan.weight_stride(), sums + point * plan.sum_stride(), plan.width});
    }
    for (size_t i = 0; i < count; ++i) store_tile(plan, plan.tile(first + i), room, sums + i * plan.width);
  });
}

}  // namespace onnxlens::kernels::conv
