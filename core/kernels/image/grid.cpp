#include "kernels/image/grid.h"

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::image {
namespace {

constexpr size_t kGrain = size_t{1} << 12;

/// The position of a point, rounded and reflected as asked. Float64 settles which pixel is the nearest. `point`, `last`
/// and the result have x and y in their first lanes.
v128_t folded(const GridSampling& sampling, v128_t point, v128_t last) {
  const auto both = [](double value) { return held(wasm_f64x2_splat(value)); };
  const v128_t margin = wasm_f64x2_splat(sampling.align_corners ? 0 : 0.5);
  const v128_t span = wasm_f64x2_add(wasm_f64x2_promote_low_f32x4(last), wasm_f64x2_add(margin, margin));
  const v128_t near = wasm_f64x2_promote_low_f32x4(clamp(point, splat(-0x1p30F), splat(0x1p30F)));
  v128_t position =
      wasm_f64x2_sub(wasm_f64x2_mul(wasm_f64x2_mul(wasm_f64x2_add(near, both(1)), both(0.5)), span), margin);
  if (sampling.takes_nearest)
    position = wasm_f64x2_promote_low_f32x4(wasm_f32x4_nearest(wasm_f32x4_demote_f64x2_zero(position)));
  if (sampling.outside == Outside::Reflection) {
    // A lone pixel spans nothing, and any period will do for it.
    const v128_t period = wasm_f64x2_pmax(wasm_f64x2_add(span, span), both(1)),
                 inside = wasm_f64x2_add(position, margin);
    const v128_t periods = wasm_f64x2_mul(wasm_f64x2_nearest(wasm_f64x2_div(inside, period)), period);
    position = wasm_f64x2_sub(wasm_f64x2_abs(wasm_f64x2_sub(inside, periods)), margin);
  }
  return wasm_f32x4_demote_f64x2_zero(position);
}

/// The four pixels around a point. One that is outside, or has no weight, is not used.
struct Corners {
  Corners(const GridSampling& sampling, const float* point) {
    const auto right = static_cast<float>(sampling.width - 1), bottom = static_cast<float>(sampling.height - 1);
    const v128_t one = splat(1), half = splat(0.5F);
    v128_t last = wasm_f32x4_make(right, bottom, 0, 0), position = wasm_v128_load64_zero(point);
    if (sampling.takes_nearest || sampling.outside == Outside::Reflection) {
      position = folded(sampling, position, last);
    } else {
      position = wasm_f32x4_mul(wasm_f32x4_add(position, one), half);
      position = sampling.align_corners ? wasm_f32x4_mul(position, last)
                                        : wasm_f32x4_sub(wasm_f32x4_mul(position, wasm_f32x4_add(last, one)), half);
    }

    // Here the lanes are left, right, above and below.
    position = wasm_i32x4_shuffle(position, position, 0, 0, 1, 1);
    last = wasm_i32x4_shuffle(last, last, 0, 0, 1, 1);
    const v128_t margin = splat(sampling.outside == Outside::Zero ? 1 : 0);
    const v128_t near = clamp(position, wasm_f32x4_sub(splat(0), margin), wasm_f32x4_add(last, margin));
    const v128_t before = wasm_f32x4_floor(near), fraction = wasm_f32x4_sub(near, before);
    const v128_t pixels = wasm_f32x4_add(before, held(wasm_f32x4_make(0, 1, 0, 1)));
    const v128_t is_outside = wasm_v128_or(wasm_f32x4_lt(pixels, splat(0)), wasm_f32x4_gt(pixels, last));
    const v128_t shares =
        wasm_v128_andnot(wasm_i32x4_shuffle(wasm_f32x4_sub(one, fraction), fraction, 0, 5, 2, 7), is_outside);
    const v128_t places = wasm_i32x4_trunc_sat_f32x4(pixels);

    const auto across = [](v128_t x) { return wasm_i32x4_shuffle(x, x, 0, 1, 0, 1); };
    const auto down = [](v128_t x) { return wasm_i32x4_shuffle(x, x, 2, 2, 3, 3); };
    const v128_t has_share = wasm_f32x4_ne(shares, splat(0)),
                 is_used = wasm_v128_and(across(has_share), down(has_share));
    const v128_t index = wasm_i32x4_add(wasm_i32x4_mul(down(places), wasm_i32x4_splat(sampling.width)), across(places));
    wasm_v128_store(masks, is_used);
    wasm_v128_store(weights, wasm_f32x4_mul(across(shares), down(shares)));
    wasm_v128_store(offsets, wasm_v128_and(wasm_i32x4_mul(index, wasm_u32x4_splat(sampling.channels)), is_used));
  }

  uint32_t masks[4];
  float weights[4];
  uint32_t offsets[4];
};

[[gnu::noinline]] void sample_points(GridSampling sampling, const float* points, size_t count, float* out) {
  const size_t channels = sampling.channels, size = channels * sampling.height * sampling.width;
  for (; count > 0; --count, points += 2, out += channels) {
    const Corners corners(sampling, points);
    for (size_t channel = 0; channel < channels; channel += 4) {
      v128_t sum = splat(0);
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < (sampling.takes_nearest ? 1 : 4); ++i) {
        // Lanes past the pixel's channels are dropped, so only the image's end needs care.
        const size_t at = corners.offsets[i] + channel;
        const v128_t term =
            wasm_f32x4_mul(load_partial(sampling.image + at, size - at), wasm_v128_load32_splat(corners.weights + i));
        sum = wasm_f32x4_add(sum, wasm_v128_and(term, wasm_v128_load32_splat(corners.masks + i)));
      }
      store_partial(out + channel, sum, channels - channel);
    }
  }
}

}  // namespace

void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out) {
  parallel_ranges(count, ceil_div(kGrain, sampling.channels), [&](size_t begin, size_t end, size_t) {
    sample_points(sampling, points + 2 * begin, end - begin, out + begin * sampling.channels);
  });
}

}  // namespace onnxlens::kernels::image
