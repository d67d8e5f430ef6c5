#include "kernels/conv/conv.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/sparse_rows.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::conv {
namespace {

/// Winograd's algorithm along one axis takes about this share of the direct algorithm's time, where it suits.
constexpr float kLinesCost = 0.65F;

void multiply_groups(const Filter& filter, const gemm::Gemm& first) {
  // All groups take their turn at some rows, while those are in the cache.
  constexpr size_t kRows = 64;
  const size_t group_size = gemm::packed_size(first.depth, first.columns);
  parallel_ranges(ceil_div(first.rows, kRows) * filter.groups, 1, [&](size_t begin, size_t end, size_t) {
    for (size_t task = begin; task < end; ++task) {
      const size_t row = task / filter.groups * kRows;
      const size_t group = task % filter.groups;
      const size_t column = group * filter.group_outputs;
      gemm::Gemm part = first.part({row, std::min(kRows, first.rows - row), 0, first.columns});
      part.a += group * filter.group_inputs;
      part.packed_b += group * group_size;
      part.c += column;
      part.epilogue = part.epilogue.from(column, column);
      gemm::multiply_serially(part);
    }
  });
}

void convolve_directly(const Convolution& convolution, decltype(gemm::multiply) multiply) {
  const Filter& filter = convolution.filter;
  const window::Images images{convolution.input, convolution.batch, filter.input_channels(), sizeof(float), 0,
                              filter.groups == 1};
  window::for_each_table(convolution.window, images, [&](const window::TabledImages& some) {
    const size_t start = some.first_pixel * filter.output_channels();
    const gemm::Gemm first_group{
        .rows = some.pixels,
        .columns = filter.group_outputs,
        .depth = filter.taps * filter.group_inputs,
        .a = static_cast<const float*>(some.data),
        .a_stride = filter.input_channels(),
        .packed_b = convolution.packed_weights,
        .c = convolution.output + start,
        .c_stride = filter.output_channels(),
        .epilogue = convolution.epilogue.from(0, start),
        .windows = some.table,
    };
    filter.groups == 1 ? multiply(first_group) : multiply_groups(filter, first_group);
  });
}

/// An estimate of the time without the input's zeros, over the direct algorithm's.
float sparse_cost(const Convolution& convolution) {
  const Filter& filter = convolution.filter;
  if (filter.groups != 1) return 1;
  float inside = 1;
  for (const window::WindowAxis& axis : convolution.window.axes) {
    float reads = 0;
    for (int32_t tap = 0; tap < axis.kernel; ++tap)
      reads += static_cast<float>(window::outputs_inside(axis, tap).size());
    inside *= reads / static_cast<float>(axis.kernel) / static_cast<float>(axis.output);
  }
  const size_t values = convolution.batch * convolution.window.input_pixels() * filter.group_inputs;
  return gemm::sparse_cost(convolution.batch * convolution.window.output_pixels(), filter.group_outputs,
                           filter.taps * filter.group_inputs, {convolution.input, values}, 1 - inside);
}

}  // namespace

size_t packed_size(const Filter& filter) {
  if (filter.has_small_groups()) return filter.taps * filter.group_inputs * filter.output_channels();
  return checked_size(
      checked_mul(filter.groups, gemm::packed_size(filter.taps * filter.group_inputs, filter.group_outputs)));
}

void pack_filter(const Filter& filter, const float* weights, float* packed) {
  const size_t taps = filter.taps;
  const size_t inputs = filter.group_inputs;
  const size_t depth = taps * inputs;
  if (filter.has_small_groups()) {
    return movement::transpose_2d(weights, depth, packed, filter.output_channels(), filter.output_channels(), depth,
                                  sizeof(float));
  }
  Scratch scratch;
  auto* const panel = scratch.take<float>(gemm::packed_size(depth, 1));
  for (size_t group = 0; group < filter.groups; ++group) {
    for (size_t output = 0; output < filter.group_outputs;
         output += gemm::kPanelWidth, packed += depth * gemm::kPanelWidth) {
      const size_t width = std::min(gemm::kPanelWidth, filter.group_outputs - output);
      gemm::pack_matrix(weights, 1, depth, depth, width, taps == 1 ? packed : panel);
      weights += width * depth;
      // The panel's rows go from [input][tap] to [tap][input].
      if (taps > 1)
        movement::transpose_2d(panel, taps, packed, inputs, inputs, taps, gemm::kPanelWidth * sizeof(float));
    }
  }
}

void convolve(const Convolution& convolution) {
  if (suits_depthwise_lines(convolution)) {
    note_algorithm("depthwise lines");
    return convolve_depthwise_lines(convolution);
  }
  if (convolution.filter.has_small_groups()) {
    note_algorithm("depthwise");
    return convolve_depthwise(convolution);
  }
  // Winograd's algorithm rounds in its own way, so that choice does not depend on the width of the tiles.
  const float sparse = sparse_cost(convolution);
  if (convolution.allow_winograd && winograd_cost(convolution) < std::min(sparse, 1.F)) {
    note_algorithm("Winograd tiles");
    return convolve_winograd(convolution);
  }
  if (convolution.allow_winograd && sparse > kLinesCost && suits_transformed_lines(convolution))
    return convolve_transformed_lines(convolution);
  if (gemm::prefers_sparse_rows(sparse)) return convolve_directly(convolution, gemm::multiply_sparse_rows);
  note_algorithm("direct");
  convolve_directly(convolution, gemm::multiply_densely);
}

}  // namespace onnxlens::kernels::conv
