// Four points are located at a time, one in each lane. Then each is blended, with its channels in the lanes.
#include "kernels/image/grid.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/elementwise/double_math.h"

namespace onnxlens::kernels::image {
namespace {

using elementwise::both;

constexpr size_t kGrain = size_t{1} << 12;
constexpr size_t kCubicTaps = 4;

/// A pixel for each of four points. One with a weight of 0 is not used, whatever it holds.
struct Term {
  v128_t offsets;
  v128_t weights;
};
using Terms = std::array<Term, kCubicTaps * kCubicTaps * kCubicTaps>;

/// An axis of the image, as its mirrors see it. They stand on the outermost pixels, or half a pixel beyond them.
struct Axis {
  Axis() = default;
  Axis(int64_t size, size_t stride, bool align_corners)
      : stride(stride), last(static_cast<float>(size - 1)), margin(align_corners ? 0 : 0.5F), span(last + 2 * margin) {}

  /// From coordinates between -1 and 1 to pixels. Float64 settles which pixel is the nearest.
  v128_t positions(v128_t coordinates) const {
    return in_doubles(clamp(coordinates, splat(-0x1p30F), splat(0x1p30F)), [&](v128_t x) {
      return wasm_f64x2_sub(wasm_f64x2_mul(wasm_f64x2_add(x, both(1)), wasm_f64x2_splat(span / 2)),
                            wasm_f64x2_splat(margin));
    });
  }

  [[gnu::noinline]] v128_t reflected(v128_t positions) const {
    // A lone pixel spans nothing, and any period will do for it.
    const v128_t period = wasm_f64x2_splat(std::max(2 * span, 1.F)), shift = wasm_f64x2_splat(margin);
    return in_doubles(positions, [&](v128_t x) {
      x = wasm_f64x2_add(x, shift);
      const v128_t periods = wasm_f64x2_mul(wasm_f64x2_nearest(wasm_f64x2_div(x, period)), period);
      return wasm_f64x2_sub(wasm_f64x2_abs(wasm_f64x2_sub(x, periods)), shift);
    });
  }

  template <class Function>
  static v128_t in_doubles(v128_t x, Function function) {
    const auto low = [&](v128_t lanes) {
      return wasm_f32x4_demote_f64x2_zero(function(wasm_f64x2_promote_low_f32x4(lanes)));
    };
    return wasm_i64x2_shuffle(low(x), low(elementwise::high_lanes(x)), 0, 2);
  }

  /// In floats.
  size_t stride = 0;
  float last = 0;
  float margin = 0;
  float span = 0;
};

/// The weight of a pixel at a distance of at most 1, or for a cubic filter 2.
v128_t filter_weights(v128_t distances, bool is_cubic) {
  const v128_t nearness = wasm_f32x4_sub(splat(1), distances);
  if (!is_cubic) return nearness;
  return wasm_f32x4_mul(
      nearness, wasm_v128_bitselect(polynomial(distances, 0.75F, -3.F, 3.F), polynomial(distances, -1.25F, 1.F, 1.F),
                                    wasm_f32x4_gt(distances, splat(1))));
}

/// Multiplies the first `count` terms by the taps along one more axis.
void add_axis(const GridSampling& sampling, const Axis& axis, v128_t coordinates, Terms& terms, size_t count) {
  const bool is_cubic = sampling.taps == kCubicTaps, reflects = sampling.outside == Outside::Reflection,
             pads_zeros = sampling.outside == Outside::Zero;
  // A reflected image repeats every 4. Taking that off, which is exact, keeps the digits of a far point's position.
  if (reflects && sampling.taps > 1) {
    coordinates = clamp(coordinates, splat(-0x1p30F), splat(0x1p30F));
    coordinates =
        multiply_subtract(wasm_f32x4_nearest(wasm_f32x4_mul(coordinates, splat(0.25F))), splat(4), coordinates);
  }
  v128_t positions = sampling.counts_pixels ? coordinates : axis.positions(coordinates);
  if (sampling.taps == 1) positions = wasm_f32x4_nearest(positions);
  if (reflects) positions = axis.reflected(positions);
  // Farther out than this, the result no longer changes.
  const float reach = is_cubic ? 2 : pads_zeros ? 1 : 0;
  positions = clamp(positions, splat(-reach), splat(axis.last + reach));
  const v128_t before = wasm_f32x4_floor(positions), zero = splat(0);
  // The first tap comes last, since it replaces the terms that all of them read.
#pragma clang loop unroll(disable)
  for (size_t tap = sampling.taps; tap-- > 0;) {
    const v128_t pixels = wasm_f32x4_add(before, splat(static_cast<float>(static_cast<int>(tap) - (is_cubic ? 1 : 0))));
    // A NaN position reads the first pixel, with a weight of NaN.
    const v128_t inside = wasm_f32x4_pmin(wasm_f32x4_pmax(zero, reflects && is_cubic ? axis.reflected(pixels) : pixels),
                                          splat(axis.last));
    v128_t weights = filter_weights(magnitude(wasm_f32x4_sub(pixels, positions)), is_cubic);
    if (pads_zeros) weights = wasm_v128_andnot(weights, wasm_f32x4_gt(magnitude(wasm_f32x4_sub(pixels, inside)), zero));
    const v128_t offsets = wasm_i32x4_mul(wasm_i32x4_trunc_sat_f32x4(inside), wasm_u32x4_splat(axis.stride));
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < count; ++i) {
      // A weight of 0 wins over NaN.
      const v128_t is_used = wasm_v128_and(wasm_f32x4_ne(weights, zero), wasm_f32x4_ne(terms[i].weights, zero));
      terms[tap * count + i] = {wasm_i32x4_add(terms[i].offsets, offsets),
                                wasm_v128_and(wasm_f32x4_mul(terms[i].weights, weights), is_used)};
    }
  }
}

/// Blends the first `points` lanes of the terms. The image has `size` floats.
void blend(const float* image, size_t size, size_t channels, std::span<const Term> terms, size_t points, float* out) {
#pragma clang loop unroll(disable)
  for (size_t lane = 0; lane < points; ++lane, out += channels) {
    for (size_t channel = 0; channel < channels; channel += 4) {
      v128_t sum = splat(0);
#pragma clang loop unroll(disable)
      for (const Term& term : terms) {
        uint32_t offset = 0;
        std::memcpy(&offset, reinterpret_cast<const uint32_t*>(&term.offsets) + lane, sizeof(offset));
        const v128_t weight = wasm_v128_load32_splat(reinterpret_cast<const float*>(&term.weights) + lane);
        // Lanes past the pixel's channels are dropped, so only the image's end needs care.
        const size_t at = offset + channel;
        sum = multiply_add(wasm_v128_and(load_partial(image + at, size - at), wasm_f32x4_ne(weight, splat(0))), weight,
                           sum);
      }
      store_partial(out + channel, sum, channels - channel);
    }
  }
}

[[gnu::noinline]] void sample_points(const GridSampling sampling, const float* points, size_t begin, size_t end,
                                     float* out) {
  const size_t rank = sampling.sizes.size();
  std::array<Axis, kMostGridAxes> axes;
  size_t floats = sampling.channels;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < rank; ++i) {
    const int64_t size = sampling.sizes[rank - 1 - i];
    axes[i] = {size, floats, sampling.align_corners};
    floats *= static_cast<size_t>(size);
  }
  Terms terms;
  for (; begin < end; begin += 4) {
    const size_t lanes = std::min<size_t>(4, end - begin);
    terms[0] = {splat(0), sampling.factors != nullptr ? load_partial(sampling.factors + begin, lanes) : splat(1)};
    size_t used = 1;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < rank; ++i, used *= sampling.taps) {
      const auto of_point = [&](size_t lane) { return points[(begin + std::min(lane, lanes - 1)) * rank + i]; };
      add_axis(sampling, axes[i], wasm_f32x4_make(of_point(0), of_point(1), of_point(2), of_point(3)), terms, used);
    }
    blend(sampling.image, floats, sampling.channels, {terms.data(), used}, lanes, out + begin * sampling.channels);
  }
}

}  // namespace

void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out) {
  parallel_ranges(count, ceil_div(kGrain, sampling.channels),
                  [&](size_t begin, size_t end, size_t) { sample_points(sampling, points, begin, end, out); });
}

}  // namespace onnxlens::kernels::image
