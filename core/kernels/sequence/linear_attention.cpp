#include "kernels/sequence/linear_attention.h"

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/unary.h"
#include "kernels/gemm/row_products.h"
#include "kernels/reduce/softmax.h"

namespace onnxlens::kernels::sequence {
namespace {

[[gnu::noinline]] void add_scaled(float* __restrict sum, const float* __restrict row, float factor, size_t count) {
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) sum[i] += factor * row[i];
}

/// `token` counts through the batch and the steps. `work` holds `decay_width + value_depth` floats.
[[gnu::noinline]] void absorb_token(const LinearAttention& a, size_t token, size_t head, float* state, float* work) {
  const size_t row = token * a.heads + head;
  const size_t width = a.value_depth;
  const float* key = a.key + row * a.depth;
  const float* value = a.value + row * width;
  if (a.decay) {
    elementwise::unary({UnaryFunction::Exp}, a.decay + row * a.decay_width, work, a.decay_width);
    for (size_t i = 0; i < a.depth; ++i)
      reduce::scale_row(state + i * width, state + i * width, width, work[i % a.decay_width]);
  }
  float rate = 1;
  if (a.rates) {
    gemm::mix_rows(key, state, width, a.depth, width, work);
    add_scaled(work, value, -1, width);
    value = work;
    rate = -a.rates[token * a.rate_count + head % a.rate_count];
  }
  for (size_t i = 0; i < a.depth; ++i) add_scaled(state + i * width, value, rate * key[i], width);
  for (size_t query = row * a.group; query < (row + 1) * a.group; ++query) {
    gemm::mix_rows(a.query + query * a.depth, state, width, a.depth, width, work);
    reduce::scale_row(work, a.output + query * width, width, a.scale);
  }
}

}  // namespace

void attend_linearly(const LinearAttention& a) {
  Scratch scratch;
  const size_t stride = round_up<size_t>(a.decay_width + a.value_depth, 16);
  auto* const work = scratch.take<float>(checked_mul(stride, thread_count()));
  parallel_for(a.batch * a.heads, [&](size_t task, size_t thread) {
    float* const state = a.state + task * a.depth * a.value_depth;
    for (size_t step = 0; step < a.steps; ++step) {
      absorb_token(a, task / a.heads * a.steps + step, task % a.heads, state, work + thread * stride);
    }
  });
}

}  // namespace onnxlens::kernels::sequence
