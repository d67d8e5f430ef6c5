#include "kernels/conv/winograd.h"

#include "kernels/simd/width.h"

namespace onnxlens::kernels::conv::winograd {
namespace {

template <class F>
[[gnu::noinline]] void transform_lines(const float* const* lines, size_t width, float* out, size_t stride) {
#pragma clang loop unroll(disable)
  for (size_t channel = 0; channel < width; channel += F::kLanes, out += F::kLanes) {
    F d[kSide];
    for (size_t i = 0; i < kSide; ++i) d[i] = F::load(lines[i] + channel);
    // A point's row is the polynomial whose roots are the other points.
    const F even_near = d[4].minus(kFarSquared, d[2]);
    const F odd_near = d[3].minus(kFarSquared, d[1]);
    const F even_far = d[4].minus(kNearSquared, d[2]);
    const F odd_far = d[3].minus(kNearSquared, d[1]);
    even_near.minus(kNearSquared, d[2].minus(kFarSquared, d[0])).store(out);
    even_near.plus(kNear, odd_near).store(out + stride);
    even_near.minus(kNear, odd_near).store(out + 2 * stride);
    even_far.plus(kFar, odd_far).store(out + 3 * stride);
    even_far.minus(kFar, odd_far).store(out + 4 * stride);
    d[5].minus(kFarSquared, d[3]).minus(kNearSquared, odd_near).store(out + 5 * stride);
  }
}

}  // namespace

void transform_input_lines(const float* const* lines, size_t width, float* out, size_t stride) {
  if (is_wide() && width % 8 == 0) return transform_lines<Floats<2>>(lines, width, out, stride);
  transform_lines<Floats<1>>(lines, width, out, stride);
}

}  // namespace onnxlens::kernels::conv::winograd
