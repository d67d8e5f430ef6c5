// Winograd's F(4 x 4, 3 x 3) in integers: a quarter of the multiplications, and still exact. With the fractions moved
// out of the filter's transform, both operands fit 16 bits, and the output transform yields 576 times the sums, modulo
// 2^32. As 576 is 9 * 64 and 9 has an inverse, that leaves 26 bits of each sum. Filters are transformed as they are
// needed, so they stay a byte a weight.
#include <algorithm>
#include <cstdlib>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/int8/conv.h"
#include "kernels/int8/epilogue.h"
#include "kernels/int8/widened.h"

namespace onnxlens::kernels::int8 {
namespace {

constexpr size_t kOutputs = 4, kInputs = 6, kPositions = kInputs * kInputs;
constexpr size_t kLanes = 8;
/// Columns that are finished together.
constexpr size_t kGroupColumns = 16;
constexpr uint32_t kInverseOfNine = 0x38E38E39;
/// Codes are centred on zero, so a column's sum is at most 128 times that of its magnitudes.
constexpr uint32_t kMostMagnitude = (1U << 25) / 128 - 1;
constexpr size_t kMostChannels = 4096;
constexpr size_t kBlockBytes = 192 * 1024, kFewestBlockTiles = 16;

void transform_filter_line(v128_t a, v128_t b, v128_t c, v128_t (&out)[kInputs]) {
  const v128_t ends = wasm_i16x8_add(a, c), weighted = wasm_i16x8_add(a, wasm_i16x8_shl(c, 2)),
               twice = wasm_i16x8_add(b, b);
  out[0] = a;
  out[1] = wasm_i16x8_add(ends, b);
  out[2] = wasm_i16x8_sub(ends, b);
  out[3] = wasm_i16x8_add(weighted, twice);
  out[4] = wasm_i16x8_sub(weighted, twice);
  out[5] = c;
}

/// From a panel's [tap][step] to [position][step], less a step of zero points. Positions are `stride` values apart.
[[gnu::noinline]] void transform_filters(const int8_t* panel, const int16_t* zero_points, size_t channels,
                                         size_t stride, int16_t* transformed) {
  const size_t tap_stride = channels * kPanelColumns;
  for (size_t at = 0; at < tap_stride; at += kLanes) {
    v128_t columns[3][kInputs];
    const v128_t zero = wasm_v128_load(zero_points + at % kStepBytes);
    const auto tap = [&](size_t index) {
      return wasm_i16x8_sub(wasm_i16x8_load8x8(panel + index * tap_stride + at), zero);
    };
    for (size_t x = 0; x < 3; ++x) transform_filter_line(tap(x), tap(3 + x), tap(6 + x), columns[x]);
    int16_t* to = transformed + at;
#pragma clang loop unroll(full)
    for (size_t y = 0; y < kInputs; ++y) {
      v128_t line[kInputs];
      transform_filter_line(columns[0][y], columns[1][y], columns[2][y], line);
      for (const v128_t value : line) {
        wasm_v128_store(to, value);
        to += stride;
        pin(to);
      }
    }
  }
}

void transform_input_line(const v128_t (&d)[kInputs], int16_t* to, size_t stride) {
  const v128_t even = wasm_i16x8_sub(d[4], d[2]), odd = wasm_i16x8_sub(d[3], d[1]),
               twice_odd = wasm_i16x8_add(odd, odd);
  const v128_t far_even = wasm_i16x8_sub(d[4], wasm_i16x8_shl(d[2], 2)),
               far_odd = wasm_i16x8_sub(d[3], wasm_i16x8_shl(d[1], 2));
  wasm_v128_store(to, wasm_i16x8_add(wasm_i16x8_shl(wasm_i16x8_sub(d[0], d[2]), 2), even));
  wasm_v128_store(to + stride, wasm_i16x8_add(far_even, far_odd));
  wasm_v128_store(to + 2 * stride, wasm_i16x8_sub(far_even, far_odd));
  wasm_v128_store(to + 3 * stride, wasm_i16x8_add(even, twice_odd));
  wasm_v128_store(to + 4 * stride, wasm_i16x8_sub(even, twice_odd));
  wasm_v128_store(to + 5 * stride, wasm_i16x8_sub(wasm_i16x8_sub(d[5], d[3]), wasm_i16x8_shl(odd, 2)));
}

[[gnu::noinline]] void transform_input(const uint8_t* const* pixels, size_t channels, uint8_t centring, size_t stride,
                                       int16_t* transformed) {
  const v128_t flip = wasm_u8x16_splat(centring);
  for (size_t channel = 0; channel < channels; channel += kLanes) {
    alignas(16) int16_t half[kPositions * kLanes];
    v128_t line[kInputs];
#pragma clang loop unroll(disable)
    for (size_t x = 0; x < kInputs; ++x) {
      for (size_t y = 0; y < kInputs; ++y)
        line[y] =
            wasm_i16x8_extend_low_i8x16(wasm_v128_xor(wasm_v128_load64_zero(pixels[y * kInputs + x] + channel), flip));
      transform_input_line(line, half + x * kLanes, kInputs * kLanes);
    }
#pragma clang loop unroll(disable)
    for (size_t y = 0; y < kInputs; ++y) {
      for (size_t x = 0; x < kInputs; ++x) line[x] = wasm_v128_load(half + (y * kInputs + x) * kLanes);
      transform_input_line(line, transformed + y * kInputs * stride + channel, stride);
    }
  }
}

/// Also applies the factors 6, -4, -4, 1, 1 and 24 that the filter's transform left out.
void transform_output_line(const int32_t* from, size_t stride, v128_t (&out)[kOutputs]) {
  const auto m = [&](size_t index) { return wasm_v128_load(from + index * stride); };
  const v128_t near_sum = wasm_i32x4_add(m(1), m(2)), near_difference = wasm_i32x4_shl(wasm_i32x4_sub(m(2), m(1)), 2);
  const v128_t far_sum = wasm_i32x4_add(m(3), m(4)), far_difference = wasm_i32x4_sub(m(3), m(4));
  const v128_t first = wasm_i32x4_add(m(0), m(0)), last = wasm_i32x4_add(wasm_i32x4_add(m(5), m(5)), m(5));
  out[0] = wasm_i32x4_add(wasm_i32x4_shl(wasm_i32x4_sub(m(0), near_sum), 2), wasm_i32x4_add(first, far_sum));
  out[1] = wasm_i32x4_add(near_difference, wasm_i32x4_add(far_difference, far_difference));
  out[2] = wasm_i32x4_shl(wasm_i32x4_sub(far_sum, near_sum), 2);
  out[3] = wasm_i32x4_add(near_difference, wasm_i32x4_shl(wasm_i32x4_add(far_difference, last), 3));
}

/// Writes a tile's sums, a `TileSums` a line of pixels.
[[gnu::noinline]] void transform_output(const int32_t* products, size_t stride, const int32_t* offsets,
                                        TileSums* lines) {
  v128_t inverse = wasm_u32x4_splat(kInverseOfNine);
  pin(inverse);
  for (size_t column = 0; column < kGroupColumns; column += 4) {
    alignas(16) int32_t half[kOutputs][kInputs * 4];
    v128_t out[kOutputs];
#pragma clang loop unroll(disable)
    for (size_t x = 0; x < kInputs; ++x) {
      transform_output_line(products + x * stride + column, kInputs * stride, out);
      for (size_t y = 0; y < kOutputs; ++y) wasm_v128_store(half[y] + 4 * x, out[y]);
    }
    const v128_t offset = wasm_v128_load(offsets + column);
#pragma clang loop unroll(disable)
    for (size_t y = 0; y < kOutputs; ++y) {
      transform_output_line(half[y], 4, out);
      for (size_t x = 0; x < kOutputs; ++x)
        wasm_v128_store(lines[y].rows[x] + column,
                        wasm_i32x4_add(wasm_i32x4_shr(wasm_i32x4_mul(out[x], inverse), 6), offset));
    }
  }
}

class Winograd {
 public:
  explicit Winograd(const IntegerConvolution& convolution)
      : job_(convolution),
        rows_(convolution.window.axes[0]),
        columns_(convolution.window.axes[1]),
        channels_(convolution.filter.group_inputs),
        outputs_(convolution.filter.group_outputs),
        tiles_across_(ceil_div<size_t>(columns_.output, kOutputs)),
        tiles_down_(ceil_div<size_t>(rows_.output, kOutputs)),
        tiles_(convolution.batch * tiles_down_ * tiles_across_) {}

  bool is_suitable() const {
    // A whole tile of rows is the least that repays transforming the filters.
    if (tiles_ < kTileRows || tiles_ * kPositions * 3 > job_.batch * job_.window.output_pixels() * 9 * 2) return false;
    for (size_t column = 0; column < outputs_; ++column) {
      const uint64_t bound = panel(column).largest_magnitude + uint64_t{9} * channels_ * std::abs(zero_point(column));
      if (bound > kMostMagnitude && magnitude(column) > kMostMagnitude) return false;
    }
    return true;
  }

  void run() {
    const size_t threads = thread_count(), groups = ceil_div(outputs_, kGroupColumns);
    const size_t most_tiles = std::max(kBlockBytes / (kPositions * sizeof(int16_t) * channels_), kFewestBlockTiles);
    size_t blocks = std::max<size_t>((tiles_ + most_tiles / 2) / most_tiles, 1);
    if (tiles_ >= threads * kFewestBlockTiles) blocks = round_up(blocks, threads);
    block_tiles_ = round_up(ceil_div(tiles_, blocks), kTileRows);
    blocks = ceil_div(tiles_, block_tiles_);
    // The extra cache line keeps the positions from all falling into one set of the cache.
    input_stride_ = block_tiles_ * channels_ + 32;
    filter_stride_ = kPanelColumns * channels_ + 32;
    product_stride_ = block_tiles_ * kGroupColumns + 16;

    Scratch scratch;
    padding_ = scratch.take<uint8_t>(channels_);
    std::memset(padding_, job_.origin.zero_point, channels_);
    auto* spaces = scratch.take<Workspace>(threads);
    for (size_t thread = 0; thread < threads; ++thread) {
      spaces[thread] = {SIZE_MAX, scratch.take<int16_t>(checked_mul(kPositions, input_stride_)),
                        scratch.take<int16_t>(checked_mul(kPositions, filter_stride_)),
                        scratch.take<int32_t>(kPositions * product_stride_)};
    }
    // With enough blocks, each is a task. Otherwise threads share them, by groups of columns.
    const size_t parts = threads == 1 || blocks >= 4 * threads ? 1 : groups;
    parallel_for(blocks * parts, [&](size_t task, size_t thread) {
      const size_t part = task % parts;
      for (size_t group = groups * part / parts; group < groups * (part + 1) / parts; ++group)
        convolve_group(task / parts, group * kGroupColumns, spaces[thread]);
    });
  }

 private:
  struct Workspace {
    size_t block;
    int16_t* inputs;
    int16_t* filters;
    int32_t* products;
  };

  /// Where a tile's first output is.
  struct Corner {
    size_t image;
    int32_t y, x;
  };

  const Panel& panel(size_t column) const {
    return *reinterpret_cast<const Panel*>(job_.packed_weights + column / kPanelColumns * panel_bytes(9 * channels_));
  }

  int32_t zero_point(size_t column) const {
    return job_.weight_zero_point[column] - packed_zero(job_.weights_are_signed);
  }

  /// The sum of a column's distances from its zero point.
  uint32_t magnitude(size_t column) const {
    const v128_t zero = wasm_i16x8_splat(static_cast<int16_t>(zero_point(column)));
    v128_t sums = wasm_i32x4_splat(0);
    const int8_t* word = panel(column).steps() + column % kPanelColumns * kStepDepth;
    for (size_t steps = 9 * channels_ / kStepDepth; steps > 0; steps -= 2, word += 2 * kStepBytes) {
      const v128_t weights =
          wasm_i16x8_extend_low_i8x16(wasm_v128_load32_lane(word + kStepBytes, wasm_v128_load32_zero(word), 1));
      sums = wasm_i32x4_add(sums, wasm_i32x4_extadd_pairwise_i16x8(wasm_i16x8_abs(wasm_i16x8_sub(weights, zero))));
    }
    return sum_words(sums);
  }

  Corner corner(size_t tile) const {
    const size_t line = tile / tiles_across_;
    return {line / tiles_down_, static_cast<int32_t>(line % tiles_down_ * kOutputs),
            static_cast<int32_t>(tile % tiles_across_ * kOutputs)};
  }

  void transform_tile(size_t tile, int16_t* transformed) const {
    const Corner at = corner(tile);
    const uint8_t* pixels[kPositions];
#pragma clang loop unroll(disable) vectorize(disable)
    for (int32_t i = 0; i < int32_t{kPositions}; ++i) {
      const auto y = static_cast<uint32_t>(rows_.position(at.y, i / 6)),
                 x = static_cast<uint32_t>(columns_.position(at.x, i % 6));
      const bool is_inside = y < static_cast<uint32_t>(rows_.input) && x < static_cast<uint32_t>(columns_.input);
      pixels[i] = is_inside ? job_.input + ((at.image * rows_.input + y) * columns_.input + x) * channels_ : padding_;
    }
    transform_input(pixels, channels_, job_.origin.sign_flip() ^ 0x80, input_stride_, transformed);
  }

  void convolve_group(size_t block, size_t first_column, Workspace& space) const {
    const size_t first_tile = block * block_tiles_, tiles = std::min(block_tiles_, tiles_ - first_tile);
    for (size_t tile = 0; space.block != block && tile < tiles; ++tile)
      transform_tile(first_tile + tile, space.inputs + tile * channels_);
    space.block = block;

    const size_t columns = std::min(kGroupColumns, outputs_ - first_column);
    alignas(16) int32_t offsets[kGroupColumns] = {};
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      const Panel& weights = panel(first_column + column);
      int16_t zero_points[kStepBytes] = {};
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 0; i < std::min(kPanelColumns, columns - column); ++i) {
        const int32_t zero = zero_point(first_column + column + i);
        std::fill_n(zero_points + i * kStepDepth, kStepDepth, zero);
        offsets[column + i] = (128 - job_.origin.unsigned_zero_point()) *
                              (weights.column_sums[i] - static_cast<int32_t>(9 * channels_) * zero);
      }
      transform_filters(weights.steps(), zero_points, channels_, filter_stride_, space.filters);
      for (size_t position = 0; position < kPositions; ++position) {
        multiply_sixteen_bit(space.inputs + position * input_stride_, tiles, channels_,
                             space.filters + position * filter_stride_,
                             space.products + position * product_stride_ + column, kGroupColumns);
      }
    }

    const StripEpilogue epilogue(job_.epilogue, first_column, columns);
    TileSums lines[kOutputs];
    for (size_t tile = 0; tile < tiles; ++tile) {
      transform_output(space.products + tile * kGroupColumns, product_stride_, offsets, lines);
      const Corner at = corner(first_tile + tile);
      for (int32_t y = 0; y < std::min<int32_t>(kOutputs, rows_.output - at.y); ++y) {
        epilogue.finish(lines[y].rows[0], (at.image * rows_.output + at.y + y) * columns_.output + at.x,
                        std::min<int32_t>(kOutputs, columns_.output - at.x));
      }
    }
  }

  const IntegerConvolution& job_;
  window::WindowAxis rows_, columns_;
  size_t channels_, outputs_, tiles_across_, tiles_down_, tiles_;
  size_t block_tiles_ = 0, input_stride_ = 0, filter_stride_ = 0, product_stride_ = 0;
  uint8_t* padding_ = nullptr;
};

}  // namespace

bool suits_winograd(const IntegerConvolution& convolution) {
  const conv::Filter& filter = convolution.filter;
  const auto is_plain = [](const window::WindowAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return convolution.window.axes.size() == 2 && std::ranges::all_of(convolution.window.axes, is_plain) &&
         filter.groups == 1 && filter.group_inputs % kLanes == 0 && filter.group_inputs >= 16 &&
         filter.group_inputs <= kMostChannels && filter.group_outputs >= kPanelColumns &&
         Winograd(convolution).is_suitable();
}

void convolve_winograd(const IntegerConvolution& convolution) { Winograd(convolution).run(); }

}  // namespace onnxlens::kernels::int8
