#include "kernels/conv/winograd.h"

namespace onnxlens::kernels::conv::winograd {

void transform_input_lines(const float* const* lines, size_t width, float* out, size_t stride) {
#pragma clang loop unroll(disable)
  for (size_t channel = 0; channel < width; channel += 4, out += 4) {
    v128_t d[kSide];
    for (size_t i = 0; i < kSide; ++i) d[i] = wasm_v128_load(lines[i] + channel);
    // A point's row is the polynomial whose roots are the other points.
    const v128_t even_near = minus(d[4], kFarSquared, d[2]);
    const v128_t odd_near = minus(d[3], kFarSquared, d[1]);
    const v128_t even_far = minus(d[4], kNearSquared, d[2]);
    const v128_t odd_far = minus(d[3], kNearSquared, d[1]);
    wasm_v128_store(out, minus(even_near, kNearSquared, minus(d[2], kFarSquared, d[0])));
    wasm_v128_store(out + stride, plus(even_near, kNear, odd_near));
    wasm_v128_store(out + 2 * stride, minus(even_near, kNear, odd_near));
    wasm_v128_store(out + 3 * stride, plus(even_far, kFar, odd_far));
    wasm_v128_store(out + 4 * stride, minus(even_far, kFar, odd_far));
    wasm_v128_store(out + 5 * stride, minus(minus(d[5], kFarSquared, d[3]), kNearSquared, odd_near));
  }
}

}  // namespace onnxlens::kernels::conv::winograd
