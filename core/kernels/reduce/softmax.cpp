#include "kernels/reduce/softmax.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "kernels/simd/floats.h"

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
  using Sixteen = Floats<4>;
  Sixteen most = Sixteen::all(splat(-INFINITY));
#pragma clang loop unroll(disable)
  for (; length >= Sixteen::kLanes; length -= Sixteen::kLanes, in += Sixteen::kLanes) {
    const Sixteen x = Sixteen::load(in);
    most = Sixteen::each([&](size_t v) { return wasm_f32x4_pmax(most.parts[v], x.parts[v]); });
  }
  most = most.stored();
  v128_t all =
      wasm_f32x4_pmax(wasm_f32x4_pmax(most.parts[0], most.parts[1]), wasm_f32x4_pmax(most.parts[2], most.parts[3]));
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < length; i += 4) all = wasm_f32x4_pmax(all, load_partial(in + i, length - i, -INFINITY));
  return lane_max(all);
}

[[gnu::noinline]] float exp_row(const float* in, float* out, size_t length, float max) {
  using Eight = Floats<2>;
  Eight sums = Eight::all(splat(0));
#pragma clang loop unroll(disable)
  for (; length >= Eight::kLanes; length -= Eight::kLanes, in += Eight::kLanes, out += Eight::kLanes) {
    const Eight x = Eight::load(in) - Eight::all(splat(max));
    const Eight e = Eight::each([&](size_t v) { return exp_nonpositive(x.parts[v]); });
    e.store(out);
    sums = sums + e;
  }
  sums = sums.stored();
  v128_t sum = wasm_f32x4_add(sums.parts[0], sums.parts[1]);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < length; i += 4) {
    const v128_t e = exp_nonpositive(wasm_f32x4_sub(load_partial(in + i, length - i, -INFINITY), splat(max)));
    store_partial(out + i, e, length - i);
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
