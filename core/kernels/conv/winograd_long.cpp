#include "kernels/conv/winograd_long.h"

#include <algorithm>

#include "kernels/simd/floats.h"

namespace onnxlens::kernels::conv::winograd {
namespace {

using Eight = Floats<2>;
using Four = Floats<1>;

/// The points are 0, these three with both signs, and infinity, in that order.
constexpr float kPoints[] = {0.5F, 1, 2};
constexpr size_t kPairs = std::size(kPoints);

/// A point's row of the input's transformation is the polynomial whose roots are the other points. The other pairs give
/// it the factor x^4 + `middle` x^2 + `last`.
struct OtherPairs {
  constexpr explicit OtherPairs(size_t pair) {
    const float a = kPoints[(pair + 1) % kPairs], b = kPoints[(pair + 2) % kPairs];
    middle = -a * a - b * b;
    last = a * a * b * b;
  }

  float middle;
  float last;
};

/// The polynomial of all three pairs is x^6 - `kAllPairs` x^4 + `kAllPairs` x^2 - 1.
constexpr float kAllPairs = 5.25F;

}  // namespace

// A pass for each pair of points keeps its few constants in registers.
void transform_long_input(const float* const* pixels, size_t width, float* out, size_t stride) {
  const float* from[kLongSide];
  std::copy_n(pixels, kLongSide, from);
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < width; at += Eight::kLanes) {
    for (const size_t odd : {0, 1}) {
      const auto d = [&](size_t i) { return Eight::load(from[i + odd] + at); };
      (d(6) - d(0)).plus(kAllPairs, d(2) - d(4)).store(out + odd * (kLongSide - 1) * stride + at);
    }
  }
#pragma clang loop unroll(disable)
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const OtherPairs others(pair);
    const Eight middle = Eight::all(splat(others.middle)), last = Eight::all(splat(others.last));
    const Eight point = Eight::all(splat(kPoints[pair])), opposite = Eight::all(splat(-kPoints[pair]));
    float* const to = out + (1 + 2 * pair) * stride;
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < width; at += Eight::kLanes) {
      const auto d = [&](size_t i) { return Eight::load(from[i] + at); };
      const Eight even = d(6).plus(middle, d(4)).plus(last, d(2));
      const Eight odd = d(5).plus(middle, d(3)).plus(last, d(1));
      even.plus(point, odd).store(to + at);
      even.plus(opposite, odd).store(to + stride + at);
    }
  }
}

// The filter's value at each point, divided by the value there of that point's polynomial.
void transform_long_filter(const float* const* taps, int32_t count, size_t width, float* out, size_t stride) {
  const float* from[kMostLongTaps];
  std::copy_n(taps, kMostLongTaps, from);
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < width; at += Eight::kLanes) (Eight::load(from[0] + at) * -1).store(out + at);
  std::copy_n(taps[count - 1], width, out + (kLongSide - 1) * stride);
#pragma clang loop unroll(disable)
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const OtherPairs others(pair);
    const float point = kPoints[pair], square = point * point;
    const float factor = 1 / (2 * square * ((square + others.middle) * square + others.last));
    float* const to = out + (1 + 2 * pair) * stride;
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < width; at += Eight::kLanes) {
      const auto g = [&](size_t i) { return Eight::load(from[i] + at); };
      const Eight even = g(0).plus(square, g(2).plus(square, g(4))) * factor;
      const Eight odd = g(1).plus(square, g(3)) * (factor * point);
      (even + odd).store(to + at);
      (even - odd).store(to + stride + at);
    }
  }
}

// Pixel i is the sum, over the points, of the point's sum times its i-th power. Infinity counts for the last alone.
void transform_long_output(float* sums, size_t stride, size_t width, int32_t outputs) {
  constexpr float kSmall = kPoints[0], kLarge = kPoints[2];
#pragma clang loop unroll(disable)
  for (const float* end = sums + width; sums != end; sums += Four::kLanes) {
    Four even[kPairs], odd[kPairs];
    for (size_t pair = 0; pair < kPairs; ++pair) {
      const Four plus = Four::load(sums + (1 + 2 * pair) * stride), minus = Four::load(sums + (2 + 2 * pair) * stride);
      even[pair] = plus + minus;
      odd[pair] = plus - minus;
    }
    (Four::load(sums) + even[0] + even[1] + even[2]).store(sums);
    float small = 1, large = 1;
#pragma clang loop unroll(full)
    for (int32_t i = 1; i < 6; ++i) {
      const Four* terms = i % 2 == 0 ? even : odd;
      small *= kSmall;
      large *= kLarge;
      const Four pixel = terms[1].plus(small, terms[0]).plus(large, terms[2]);
      if (i >= 3 && i == outputs - 1) {
        (pixel + Four::load(sums + (kLongSide - 1) * stride)).store(sums + i * stride);
        break;
      }
      pixel.store(sums + i * stride);
    }
  }
}

}  // namespace onnxlens::kernels::conv::winograd
