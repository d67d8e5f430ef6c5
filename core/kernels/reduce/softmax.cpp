#include "kernels/reduce/softmax.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

void log_softmax_row(const float* in, float* out, size_t length) {
  constexpr size_t kPiece = 256;
  float unused[kPiece];
  const float max = row_max(in, length);
  float sum = 0;
  for (size_t i = 0; i < length; i += kPiece) sum += exp_row(in + i, unused, std::min(kPiece, length - i), max);
  // In two steps, since a large maximum would swallow the logarithm.
  scale_row(in, out, length, 1, -max);
  scale_row(out, out, length, 1, static_cast<float>(-std::log(static_cast<double>(sum))));
}

void each_row(const float* in, float* out, size_t rows, size_t length, decltype(softmax_row) function) {
  if (length == 0) return;
  parallel_ranges(rows, 4096 / length, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) function(in + row * length, out + row * length, length);
  });
}

}  // namespace

[[gnu::noinline]] float row_max(const float* in, size_t length) {
  v128_t even = splat(-INFINITY);
  v128_t odd = even;
  for (; length >= 8; length -= 8, in += 8) {
    even = wasm_f32x4_pmax(even, wasm_v128_load(in));
    odd = wasm_f32x4_pmax(odd, wasm_v128_load(in + 4));
  }
  if (length > 4) odd = wasm_f32x4_pmax(odd, load_partial(in + 4, length - 4, -INFINITY));
  return lane_max(wasm_f32x4_pmax(wasm_f32x4_pmax(even, load_partial(in, length, -INFINITY)), odd));
}

[[gnu::noinline]] float exp_row(const float* in, float* out, size_t length, float max) {
  v128_t sum = splat(0);
  for (; length >= 4; length -= 4, in += 4, out += 4) {
    const v128_t e = exp_nonpositive(wasm_f32x4_sub(wasm_v128_load(in), splat(max)));
    wasm_v128_store(out, e);
    sum = wasm_f32x4_add(sum, e);
  }
  if (length > 0) {
    const v128_t e = exp_nonpositive(wasm_f32x4_sub(load_partial(in, length, -INFINITY), splat(max)));
    store_partial(out, e, length);
    sum = wasm_f32x4_add(sum, e);
  }
  return lane_sum(sum);
}

[[gnu::noinline]] void scale_row(const float* in, float* out, size_t length, float scale, float shift) {
  for (; length >= 4; length -= 4, in += 4, out += 4) {
    wasm_v128_store(out, multiply_add(wasm_v128_load(in), splat(scale), splat(shift)));
  }
  if (length > 0) store_partial(out, multiply_add(load_partial(in, length), splat(scale), splat(shift)), length);
}

void softmax_row(const float* in, float* out, size_t length) {
  scale_row(out, out, length, 1 / exp_row(in, out, length, row_max(in, length)));
}

void softmax(const float* in, float* out, size_t rows, size_t length) { each_row(in, out, rows, length, softmax_row); }

void log_softmax(const float* in, float* out, size_t rows, size_t length) {
  each_row(in, out, rows, length, log_softmax_row);
}

}  // namespace onnxlens::kernels::reduce
