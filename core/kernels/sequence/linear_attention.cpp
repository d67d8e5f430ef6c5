#include "kernels/sequence/linear_attention.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/unary.h"
#include "kernels/gemm/row_products.h"
#include "kernels/reduce/softmax.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::sequence {
namespace {

/// One token's work on one head: row i of the state becomes decay[i] * row + key[i] * change, and the result is the sum
/// of query[i] * row.
struct Update {
  size_t rows;
  size_t width;
  const float* decay;
  const float* key;
  const float* query;
  const float* change;
  float* state;
  float* result;
};

/// Columns are independent, so a few of them go down the rows with their sums in registers. A single vector may be
/// short of columns.
template <size_t kVectors>
[[gnu::noinline]] void update_columns(const Update& update, size_t column) {
  const size_t width = update.width, lanes = kVectors == 1 ? width - column : 4;
  const float *decay = update.decay, *key = update.key, *query = update.query;
  v128_t change[kVectors], sums[kVectors] = {};
  for (size_t v = 0; v < kVectors; ++v) change[v] = load_partial(update.change + column + 4 * v, lanes);
  float* row = update.state + column;
#pragma clang loop unroll(disable)
  for (const float* end = key + update.rows; key != end; ++decay, ++key, ++query, row += width) {
    const v128_t kept = wasm_v128_load32_splat(decay), added = wasm_v128_load32_splat(key),
                 read = wasm_v128_load32_splat(query);
    for (size_t v = 0; v < kVectors; ++v) {
      const v128_t value = multiply_add(added, change[v], wasm_f32x4_mul(kept, load_partial(row + 4 * v, lanes)));
      store_partial(row + 4 * v, value, lanes);
      sums[v] = multiply_add(read, value, sums[v]);
    }
  }
  for (size_t v = 0; v < kVectors; ++v) store_partial(update.result + column + 4 * v, sums[v], lanes);
}

/// `token` counts through the batch and the steps. `work` holds `2 * depth + value_depth` floats.
[[gnu::noinline]] void absorb_token(const LinearAttention& a, size_t token, size_t head, float* state, float* work) {
  const size_t row = token * a.heads + head, depth = a.depth, width = a.value_depth;
  const float *key = a.key + row * depth, *value = a.value + row * width, *queries = a.query + row * a.group * depth;
  float *const decay = work, *const decayed_key = work + depth, *const correction = work + 2 * depth;
  float* const results = a.output + row * a.group * width;
  decay[0] = 1;
  if (a.decay) elementwise::unary({UnaryFunction::Exp}, a.decay + row * a.decay_width, decay, a.decay_width);
  if (a.decay_width == 1) std::fill_n(decay, depth, float{decay[0]});
  if (a.rates) {
    // The delta rule adds only what the decayed state does not yet give for this key.
    const float rate = a.rates[token * a.rate_count + head % a.rate_count];
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < depth; ++i) decayed_key[i] = decay[i] * key[i];
    gemm::mix_rows(decayed_key, state, width, depth, width, correction);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < width; ++i) correction[i] = rate * (value[i] - correction[i]);
  }
  const Update update{depth, width, decay, key, queries, a.rates ? correction : value, state, results};
  size_t column = 0;
  for (; column + 16 <= width; column += 16) update_columns<4>(update, column);
  for (; column < width; column += 4) update_columns<1>(update, column);
  for (size_t query = 1; query < a.group; ++query)
    gemm::mix_rows(queries + query * depth, state, width, depth, width, results + query * width);
  reduce::scale_row(results, results, a.group * width, a.scale);
}

}  // namespace

void attend_linearly(const LinearAttention& a) {
  Scratch scratch;
  const size_t stride = round_up<size_t>(2 * a.depth + a.value_depth + 1, 16);
  auto* const work = scratch.take<float>(checked_mul(stride, thread_count()));
  parallel_for(a.batch * a.heads, [&](size_t task, size_t thread) {
    float* const state = a.state + task * a.depth * a.value_depth;
    for (size_t step = 0; step < a.steps; ++step) {
      absorb_token(a, task / a.heads * a.steps + step, task % a.heads, state, work + thread * stride);
    }
  });
}

}  // namespace onnxlens::kernels::sequence
