#include "kernels/sequence/attention.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/unary.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/row_products.h"
#include "kernels/reduce/softmax.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::sequence {

using reduce::exp_row;
using reduce::row_max;
using reduce::scale_row;

// The steps of a softmax in float64, beside those of softmax.h.
static double row_max(const double* in, size_t length) {
  double max = -INFINITY;
  for (size_t i = 0; i < length; ++i) max = in[i] > max ? in[i] : max;
  return max;
}

static double exp_row(const double* in, double* out, size_t length, double max) {
  double sum = 0;
  for (size_t i = 0; i < length; ++i) sum += out[i] = std::exp(in[i] - max);
  return sum;
}

[[gnu::noinline]] static void scale_row(const double* in, double* out, size_t length, double scale) {
  for (size_t i = 0; i < length; ++i) out[i] = in[i] * scale;
}

namespace {

using Stage = AttentionRules::Stage;
using Zeroed = AttentionRules::Zeroed;

constexpr size_t kBlockQueries = 24;
// Fewer queries do not pay for packing the keys and values.
constexpr size_t kFewestPackedQueries = 4;
// Multiply-adds that are worth waking another thread for.
constexpr uint64_t kThreadWork = 64 * 1024;

struct Query {
  template <class T>
  T* in(const HeadArray& array) const {
    return array.row_of<T>(batch, head, row);
  }

  size_t batch;
  size_t head;
  size_t row;
};

struct KeyRange {
  size_t size() const { return end - begin; }

  size_t begin;
  size_t end;
};

KeyRange visible_keys(const Attention& a, const Query& query) {
  const int64_t length = a.lengths ? a.lengths[query.batch] : static_cast<int64_t>(a.keys);
  if (!a.rules.causal || (a.rules.last_sees_all && query.row + 1 == a.queries)) return {0, static_cast<size_t>(length)};
  const int64_t after_own = (a.offsets ? a.offsets[query.batch] : 0) + query.row + 1;
  const int64_t end = std::min(after_own, length);
  const int64_t begin = a.rules.window > 0 ? std::clamp<int64_t>(after_own - a.rules.window, 0, end) : 0;
  return {static_cast<size_t>(begin), static_cast<size_t>(end)};
}

template <class T>
[[gnu::noinline]] void fill_outside(T* scores, KeyRange range, size_t count, T value) {
  std::fill(scores, scores + range.begin, value);
  std::fill(scores + range.end, scores + count, value);
}

template <class T>
void apply_masks(const Attention& a, const Query& query, T* __restrict scores, KeyRange range, bool has_bias) {
  if (a.keep.data) {
    const auto* keep = query.in<uint8_t>(a.keep);
    const T fill = a.rules.fill;
    for (size_t i = range.begin; i < range.end; ++i) scores[i] = keep[i * a.keep.column] ? scores[i] : fill;
  }
  if (!a.bias.data || has_bias) return;
  const T* bias = query.in<T>(a.bias);
  size_t i = range.begin;
  if constexpr (std::is_same_v<T, float>) {
    using Eight = Floats<2>;
#pragma clang loop unroll(disable)
    for (; a.bias.column != 0 && i + Eight::kLanes <= range.end; i += Eight::kLanes)
      (Eight::load(scores + i) + Eight::load(bias + i)).store(scores + i);
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < range.end; ++i) scores[i] += bias[i * a.bias.column];
}

/// Turns a query's first `count` scores into weights, all but for the factor that it returns. With `has_bias`, the
/// scores include the bias already.
template <class T>
[[gnu::noinline]] T weigh(const Attention& a, const Query& query, T* scores, size_t count, bool has_bias = false) {
  const auto record = [&](Stage stage, T factor = 1) {
    if (a.scores.data && a.rules.recorded == stage) scale_row(scores, query.in<T>(a.scores), count, factor);
  };
  record(Stage::Product);
  if (const T cap = a.rules.softcap; cap > 0) {
    scale_row(scores, scores, count, 1 / cap);
    elementwise::unary({UnaryFunction::Tanh}, scores, scores, count);
    scale_row(scores, scores, count, cap);
  }
  record(Stage::Capped);
  const KeyRange range = visible_keys(a, query);
  apply_masks(a, query, scores, range, has_bias);
  if (a.scores.data) fill_outside<T>(scores, range, count, a.rules.hidden_score);
  record(Stage::Masked);

  T* const visible = scores + range.begin;
  T sink = a.sinks ? static_cast<const T*>(a.sinks)[query.head] : -INFINITY;
  T max = std::max(row_max(visible, range.size()), sink);
  // So that the sum tells a row that is fully masked from one that holds a NaN.
  if (max == -INFINITY) max = 0;
  const T sum = exp_row(visible, visible, range.size(), max) + (a.sinks ? exp_row(&sink, &sink, 1, max) : 0);
  const bool is_zeroed = sum == 0 ? a.rules.zeroed != Zeroed::None : std::isnan(sum) && a.rules.zeroed == Zeroed::All;
  if (is_zeroed || range.size() < count) fill_outside<T>(scores, is_zeroed ? KeyRange{} : range, count, 0);
  const T factor = is_zeroed ? 1 : 1 / sum;
  record(Stage::Weights, factor);
  return factor;
}

/// How many scores the queries up to this one need.
size_t needed_keys(const Attention& a, const Query& last) { return a.scores.data ? a.keys : visible_keys(a, last).end; }

template <class T>
[[gnu::noinline]] void attend_in_place(const Attention& a, const Query& query, T* scores) {
  const Query shared{query.batch, query.head / a.group, 0};
  const size_t count = needed_keys(a, query);
  T* const out = query.in<T>(a.output);
  gemm::dot_rows(query.in<T>(a.query), shared.in<T>(a.key), a.key.row, count, a.depth, static_cast<T>(a.scale), scores);
  const T factor = weigh(a, query, scores, count);
  gemm::mix_rows(scores, shared.in<T>(a.value), a.value.row, count, a.value_depth, out);
  scale_row(out, out, a.value_depth, factor);
}

/// The one query each of a few heads that share their keys and values, which are then read once. Missing heads repeat
/// the last.
[[gnu::noinline]] void attend_together(const Attention& a, const Query& first, size_t heads, float* room,
                                       size_t stride) {
  constexpr size_t kHeads = gemm::kSharingVectors;
  const Query shared{first.batch, first.head / a.group, 0};
  const size_t count = needed_keys(a, first);
  const float* queries[kHeads];
  const float* weights[kHeads];
  float* scores[kHeads];
  float* out[kHeads];
  for (size_t i = 0; i < kHeads; ++i) {
    const size_t index = std::min(i, heads - 1);
    const Query query{first.batch, first.head + index, 0};
    queries[i] = query.in<float>(a.query);
    weights[i] = scores[i] = room + index * stride;
    out[i] = query.in<float>(a.output);
  }
  gemm::dot_rows(queries, shared.in<float>(a.key), a.key.row, count, a.depth, static_cast<float>(a.scale), scores);
  float factors[kHeads];
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < heads; ++i) factors[i] = weigh(a, {first.batch, first.head + i, 0}, scores[i], count);
  gemm::mix_rows(weights, shared.in<float>(a.value), a.value.row, count, a.value_depth, out);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < heads; ++i) scale_row(out[i], out[i], a.value_depth, factors[i]);
}

/// One thread's keys and values, packed, and its scores.
struct Workspace {
  float* keys;
  float* values;
  float* scores;
};

/// Scales the scores of a block, in rows of `stride`. It adds the bias too if nothing comes between the two, and the
/// bias has whole rows that are all the same or lie as the scores do.
gemm::Epilogue score_epilogue(const Attention& a, const Query& first, size_t count, size_t stride) {
  gemm::Epilogue epilogue{.scale = static_cast<float>(a.scale)};
  const bool adds_bias_next = a.bias.data && !a.keep.data && !a.scores.data && !(a.rules.softcap > 0);
  if (!adds_bias_next || a.bias.column == 0 || count != stride) return epilogue;
  if (a.bias.row == 0) epilogue.bias = first.in<float>(a.bias);
  if (a.bias.row == stride) epilogue.residual = first.in<float>(a.bias);
  return epilogue;
}

[[gnu::noinline]] void attend_block(const Attention& a, const Query& first, size_t rows, const Workspace& space) {
  const size_t count = needed_keys(a, {first.batch, first.head, first.row + rows - 1});
  const size_t stride = round_up(count, gemm::kPanelWidth);
  // Whole panels are quicker to store, and the columns beyond `count` are never read.
  const gemm::Epilogue epilogue = score_epilogue(a, first, count, stride);
  gemm::multiply_serially(
      {rows, stride, a.depth, first.in<float>(a.query), a.query.row, space.keys, space.scores, stride, epilogue});
  const bool has_bias = epilogue.bias != nullptr || epilogue.residual != nullptr;
  float factors[kBlockQueries];
  for (size_t i = 0; i < rows; ++i) {
    factors[i] = weigh(a, {first.batch, first.head, first.row + i}, space.scores + i * stride, count, has_bias);
  }
  auto* const out = first.in<float>(a.output);
  // The first rows of a single panel are a packed matrix too.
  const size_t width = count == a.keys ? a.value_depth : gemm::kPanelWidth;
  for (size_t column = 0; column < a.value_depth; column += width) {
    gemm::multiply_serially({rows, std::min(width, a.value_depth - column), count, space.scores, stride,
                             space.values + column * a.keys, out + column, a.output.row});
  }
  for (size_t i = 0; i < rows; ++i)
    scale_row(out + i * a.output.row, out + i * a.output.row, a.value_depth, factors[i]);
}

void attend_packed(const Attention& a) {
  const size_t shared_heads = a.heads / a.group;
  const size_t head_blocks = ceil_div(a.queries, kBlockQueries);
  const size_t blocks = a.group * head_blocks;
  // Each part packs its head anew, so heads are split only as far as it takes to keep the threads busy.
  const size_t wanted_tasks = thread_count() == 1 ? 1 : thread_count() * 6;
  const size_t parts = std::min(ceil_div(wanted_tasks, a.batch * shared_heads), ceil_div<size_t>(blocks, 4));

  Scratch scratch;
  auto* const spaces = scratch.take<Workspace>(thread_count());
  for (size_t i = 0; i < thread_count(); ++i) {
    spaces[i] = {scratch.take<float>(gemm::packed_size(a.depth, a.keys)),
                 scratch.take<float>(gemm::packed_size(a.keys, a.value_depth)),
                 scratch.take<float>(gemm::packed_size(kBlockQueries, a.keys))};
  }
  parallel_for(a.batch * shared_heads * parts, [&](size_t task, size_t thread) {
    const Query shared{task / parts / shared_heads, task / parts % shared_heads, 0};
    const Workspace& space = spaces[thread];
    gemm::pack_matrix(shared.in<float>(a.key), 1, a.key.row, a.depth, a.keys, space.keys);
    gemm::pack_matrix(shared.in<float>(a.value), a.value.row, 1, a.keys, a.value_depth, space.values);
    // Parts take turns, since later blocks of a causal head cost more.
    for (size_t block = task % parts; block < blocks; block += parts) {
      const Query first{shared.batch, shared.head * a.group + block / head_blocks, block % head_blocks * kBlockQueries};
      attend_block(a, first, std::min(kBlockQueries, a.queries - first.row), space);
    }
  });
}

}  // namespace

template <class T>
void attend(const Attention& a) {
  const size_t rows = a.batch * a.heads * a.queries;
  if (rows == 0) return;
  const auto query_at = [&](size_t row) {
    return Query{row / a.queries / a.heads, row / a.queries % a.heads, row % a.queries};
  };
  if (a.keys == 0) {
    // A sum of no values, as in the unfused graph. Keys and values have no memory to point into.
    for (size_t row = 0; row < rows; ++row) {
      std::fill_n(query_at(row).template in<T>(a.output), a.value_depth, T{0});
    }
    return;
  }
  const bool packs = std::is_same_v<T, float> && a.queries >= kFewestPackedQueries;
  note_algorithm(packs ? "query blocks" : "single queries");
  if (packs) return attend_packed(a);
  Scratch scratch;
  const size_t stride = round_up<size_t>(a.keys, 16);
  const size_t most_together = std::is_same_v<T, float> && a.queries == 1 ? gemm::kSharingVectors : 1;
  T* const scores = scratch.take<T>(checked_mul(stride, most_together * thread_count()));
  const auto grain = static_cast<size_t>(kThreadWork / (uint64_t{a.keys} * (a.depth + a.value_depth) + 1));
  parallel_ranges(rows, grain + std::min(most_together, a.group), [&](size_t begin, size_t end, size_t thread) {
    T* const room = scores + thread * most_together * stride;
    for (size_t row = begin; row < end;) {
      const size_t heads = std::min({most_together, end - row, a.group - row % a.group});
      if (heads == 1) {
        attend_in_place(a, query_at(row), room);
      } else if constexpr (std::is_same_v<T, float>) {
        attend_together(a, query_at(row), heads, room, stride);
      }
      row += heads;
    }
  });
}

template void attend<float>(const Attention&);
template void attend<double>(const Attention&);

}  // namespace onnxlens::kernels::sequence
