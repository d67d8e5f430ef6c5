#include "kernels/reduce/ranking.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/parallel.h"
#include "base/scratch.h"
#include "base/work.h"
#include "kernels/movement/gather.h"
#include "kernels/simd/vector_math.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

uint64_t real_key(double value) {
  if (__builtin_isnan(value)) return UINT64_MAX;
  // Adding zero makes -0 equal to 0.
  const auto bits = std::bit_cast<uint64_t>(value + 0.0);
  return bits ^ (static_cast<uint64_t>(static_cast<int64_t>(bits) >> 63) | kSignBit);
}

uint64_t order_key(ElementType type, const void* elements, size_t index) {
  switch (type) {
    case ElementType::Float32: return real_key(static_cast<const float*>(elements)[index]);
    case ElementType::Float64: return real_key(static_cast<const double*>(elements)[index]);
    default: return static_cast<const uint64_t*>(elements)[index] ^ (type == ElementType::Int64 ? kSignBit : 0);
  }
}

/// The smaller is the better.
struct Ranked {
  bool operator<(const Ranked& other) const { return key < other.key || (key == other.key && index < other.index); }

  uint64_t key;
  uint32_t index;
};

/// Puts `entry` in place of the top of a heap that has its largest on top.
[[gnu::noinline]] void replace_top(Ranked* heap, size_t size, size_t top, Ranked entry) {
  for (size_t child = 2 * top + 1; child < size; top = child, child = 2 * top + 1) {
    child += static_cast<size_t>(child + 1 < size && heap[child] < heap[child + 1]);
    if (!(entry < heap[child])) break;
    heap[top] = heap[child];
  }
  heap[top] = entry;
}

void build_heap(Ranked* heap, size_t size) {
  for (size_t top = size / 2; top-- > 0;) replace_top(heap, size, top, heap[top]);
}

Ranked pop_top(Ranked* heap, size_t& size) {
  const Ranked top = heap[0];
  --size;
  replace_top(heap, size, 0, heap[size]);
  return top;
}

constexpr size_t kRankingChunk = 32;

/// A bit for each element of a chunk that may rank before `worst`.
uint32_t contenders(ElementType type, const std::byte* chunk, const std::byte* worst, bool largest) {
  // Flipping the bits of `reversing` reverses the order.
  const auto not_losing = [&](size_t size, v128_t bar, v128_t reversing, auto is_at_most) {
    const v128_t flip = largest ? splat(0) : reversing;
    const auto losers_at = [&](size_t index) {
      return is_at_most(wasm_v128_xor(wasm_v128_load(chunk + index * size), flip), wasm_v128_xor(bar, flip));
    };
    const size_t lanes = sizeof(v128_t) / size;
    uint32_t losers = 0;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < kRankingChunk; i += 2 * lanes) {
      const v128_t first = losers_at(i), second = losers_at(i + lanes);
      losers |= static_cast<uint32_t>(size == 4 ? wasm_i16x8_bitmask(wasm_i16x8_narrow_i32x4(first, second))
                                                : wasm_i32x4_bitmask(wasm_i32x4_shuffle(first, second, 0, 2, 4, 6)))
                << i;
    }
    return ~losers;
  };
  switch (type) {
    case ElementType::Float32:
      return not_losing(4, wasm_v128_load32_splat(worst), splat(-0.0F),
                        [](v128_t a, v128_t b) { return wasm_f32x4_le(a, b); });
    case ElementType::Float64:
      return not_losing(8, wasm_v128_load64_splat(worst), wasm_f64x2_splat(-0.0),
                        [](v128_t a, v128_t b) { return wasm_f64x2_le(a, b); });
    case ElementType::Int64:
      return not_losing(8, wasm_v128_load64_splat(worst), wasm_i32x4_splat(-1),
                        [](v128_t a, v128_t b) { return wasm_i64x2_le(a, b); });
    default: return UINT32_MAX;
  }
}

/// Leaves the best `k` of a line in a heap with the worst of them on top, which most elements need only be compared to.
void keep_best(ElementType type, const std::byte* line, const AxisView& view, size_t k, bool largest, Ranked* heap) {
  const uint64_t flip = largest ? UINT64_MAX : 0;
  const size_t size = element_size(type);
  std::array<uint64_t, kRankingChunk> gathered;
  std::array<uint32_t, kRankingChunk> offsets;
  offsets[0] = 0;
  if (view.inner > 1) window::add_axis(offsets.data(), 1, offsets.size(), static_cast<uint32_t>(view.inner));
  for (size_t first = 0; first < view.length; first += kRankingChunk) {
    const size_t count = std::min(kRankingChunk, view.length - first);
    const std::byte* chunk = line + first * view.inner * size;
    if (view.inner > 1) {
      auto* const copy = reinterpret_cast<std::byte*>(gathered.data());
      movement::gather_row(chunk, copy, {offsets.data(), count}, size);
      chunk = copy;
    }
    uint32_t left = UINT32_MAX >> (kRankingChunk - count);
    if (first >= k && count == kRankingChunk)
      left = contenders(type, chunk, line + heap[0].index * view.inner * size, largest);
    for (; left != 0; left &= left - 1) {
      const size_t i = std::countr_zero(left);
      const Ranked entry = {order_key(type, chunk, i) ^ flip, static_cast<uint32_t>(first + i)};
      if (entry.index < k) {
        heap[entry.index] = entry;
        if (entry.index + 1 == k) build_heap(heap, k);
      } else if (entry.key < heap[0].key) {
        replace_top(heap, k, 0, entry);
      }
    }
  }
}

/// For a line of at most a chunk: finds the best that is left, `k` times, with no branch that depends on the data.
void pick_best(ElementType type, const std::byte* line, const AxisView& view, size_t k, bool largest, int64_t* out) {
  const uint64_t flip = largest ? UINT64_MAX : 0;
  std::array<uint64_t, kRankingChunk> keys;
  order_keys(type, line, view.inner, view.length, keys.data());
  for (uint32_t taken = 0; k > 0; --k, out += view.inner) {
    uint64_t best_key = UINT64_MAX;
    size_t best = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < view.length; ++i) {
      best = (keys[i] ^ flip) < best_key ? i : best;
      best_key = std::min(keys[i] ^ flip, best_key);
    }
    // What is taken gets the worst key, which an element may also have of itself.
    if (best_key == UINT64_MAX) best = std::countr_one(taken);
    keys[best] = ~flip;
    taken |= 1U << best;
    *out = static_cast<int64_t>(best);
  }
}

/// A key that somewhat more than `k` elements of a line are likely to be within, judged by a sample.
uint64_t likely_bar(ElementType type, const std::byte* line, const AxisView& view, size_t k, bool largest,
                    Ranked* heap) {
  constexpr size_t kGap = 16, kSpare = 8;
  AxisView sample = view;
  sample.length /= kGap;
  sample.inner *= kGap;
  const size_t kept = (k + k / 4) / kGap + kSpare;
  if (2 * kept > sample.length) return UINT64_MAX;
  keep_best(type, line, sample, kept, largest, heap);
  return heap[0].key;
}

/// Lists the elements of a line whose keys are at most `bar`, and returns how many they are.
[[gnu::noinline]] size_t list_within(uint64_t bar, ElementType type, const std::byte* line, const AxisView& view,
                                     bool largest, Ranked* list) {
  const uint64_t flip = largest ? UINT64_MAX : 0;
  size_t count = 0;
  for (uint32_t i = 0; i < view.length; ++i) {
    list[count] = {order_key(type, line, i * view.inner) ^ flip, i};
    count += static_cast<size_t>(list[count].key <= bar);
  }
  return count;
}

/// Sorts at least the best `k` of a line, a byte of their keys at a time, lowest first, which keeps ties in order.
/// `room` holds two lines.
const Ranked* sort_best(ElementType type, const std::byte* line, const AxisView& view, size_t k, bool largest,
                        Ranked* room) {
  size_t count = list_within(likely_bar(type, line, view, k, largest, room), type, line, view, largest, room);
  if (count < k) count = list_within(UINT64_MAX, type, line, view, largest, room);
  const std::span<Ranked> lines[] = {{room, count}, {room + count, count}};
  uint64_t varying = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (const Ranked& entry : lines[0]) varying |= entry.key ^ room[0].key;
  // A float32 fills none of the low 29 bits of a double's mantissa, so in its key they only repeat the sign.
  size_t from = 0;
  for (int shift = type == ElementType::Float32 ? 29 : 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xff) == 0) continue;
    std::array<uint32_t, 256> starts = {};
#pragma clang loop unroll(disable)
    for (const Ranked& entry : lines[from]) ++starts[entry.key >> shift & 0xff];
    uint32_t total = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (uint32_t& start : starts) start = std::exchange(total, total + start);
#pragma clang loop unroll(disable)
    for (const Ranked& entry : lines[from]) lines[1 - from][starts[entry.key >> shift & 0xff]++] = entry;
    from = 1 - from;
  }
  return lines[from].data();
}

/// Four boxes side by side. A lane that is all zero overlaps nothing.
struct BoxLanes {
  static constexpr size_t kLow = 0;
  static constexpr size_t kHigh = 2;
  static constexpr size_t kArea = 4;
  using Box = std::array<float, 5>;

  bool overlaps(const Box& box, float threshold) const {
    const auto shared = [&](size_t axis) {
      const v128_t low = wasm_f32x4_pmax(wasm_v128_load(fields[kLow + axis].data()), splat(box[kLow + axis]));
      const v128_t high = wasm_f32x4_pmin(wasm_v128_load(fields[kHigh + axis].data()), splat(box[kHigh + axis]));
      return wasm_f32x4_pmax(wasm_f32x4_sub(high, low), splat(0));
    };
    const v128_t both = wasm_f32x4_mul(shared(0), shared(1));
    const v128_t either = wasm_f32x4_sub(wasm_f32x4_add(wasm_v128_load(fields[kArea].data()), splat(box[kArea])), both);
    return wasm_v128_any_true(wasm_f32x4_gt(wasm_f32x4_div(both, either), splat(threshold)));
  }

  static Box box_of(const float* given, bool centred) {
    Box box;
    for (size_t axis = 0; axis < 2; ++axis) {
      const float a = given[axis];
      const float b = given[axis + 2];
      box[kLow + axis] = centred ? a - b / 2 : std::min(a, b);
      box[kHigh + axis] = centred ? a + b / 2 : std::max(a, b);
    }
    box[kArea] = (box[kHigh] - box[kLow]) * (box[kHigh + 1] - box[kLow + 1]);
    return box;
  }

  std::array<std::array<float, 4>, 5> fields;
};

}  // namespace

[[gnu::noinline]] void order_keys(ElementType type, const void* in, size_t stride, size_t count, uint64_t* keys) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) keys[i] = order_key(type, in, i * stride);
}

void top_k(ElementType type, const void* in, const AxisView& view, size_t k, bool largest, int64_t* positions) {
  Scratch scratch;
  if (k == 1 && largest && view.lines() > 0) {
    auto* const maxima = scratch.take<uint64_t>(static_cast<int64_t>(view.lines()));
    reduce_along(ReduceFunction::Max, type, in, maxima, view);
    return find_along(type, in, maxima, positions, view, false);
  }
  // A heap wins while most elements need only be compared with its top.
  const bool sorts = k >= 64 && k >= view.length / 128;
  const size_t room = sorts ? 2 * view.length : k;
  auto* heaps = scratch.take<Ranked>(checked_mul(room, thread_count()));
  AxisView best = view;
  best.length = k;
  parallel_ranges(view.lines(), ceil_div(size_t{1} << 13, view.length), [&](size_t begin, size_t end, size_t thread) {
    Ranked* heap = heaps + thread * room;
    for (size_t line = begin; line < end; ++line) {
      const std::byte* elements = static_cast<const std::byte*>(in) + view.line_start(line) * element_size(type);
      int64_t* out = positions + best.line_start(line);
      if (view.length <= kRankingChunk && k <= 8) {
        pick_best(type, elements, view, k, largest, out);
        continue;
      }
      if (sorts) {
        const Ranked* sorted = sort_best(type, elements, view, k, largest, heap);
#pragma clang loop unroll(disable) vectorize(disable)
        for (size_t i = 0; i < k; ++i) out[i * view.inner] = sorted[i].index;
        continue;
      }
      keep_best(type, elements, view, k, largest, heap);
      for (size_t left = k; left > 0;) {
        const Ranked worst = pop_top(heap, left);
        out[left * view.inner] = worst.index;
      }
    }
  });
}

std::vector<uint32_t> suppress_overlaps(const Suppression& suppression) {
  // A heap, not a sort, since few of the candidates may be looked at. Its top is the highest score at the first index.
  Scratch scratch;
  auto* heap = scratch.take<Ranked>(static_cast<int64_t>(suppression.count));
  size_t left = 0;
  for (uint32_t i = 0; i < suppression.count; ++i) {
    const float score = suppression.scores[i];
    if (!suppression.score_threshold || score > *suppression.score_threshold) heap[left++] = {real_key(score), ~i};
  }
  build_heap(heap, left);

  auto* lanes = scratch.take<BoxLanes>(static_cast<int64_t>(ceil_div<size_t>(std::min(left, suppression.most), 4)));
  std::vector<uint32_t> kept;
  while (left > 0 && kept.size() < suppression.most) {
    const uint32_t index = ~pop_top(heap, left).index;
    const BoxLanes::Box box = BoxLanes::box_of(suppression.boxes + size_t{4} * index, suppression.centred);
    const auto overlaps = [&](const BoxLanes& others) { return others.overlaps(box, suppression.overlap_threshold); };
    spend_work(kScalarStep * static_cast<double>(kept.size()));
    if (std::any_of(lanes, lanes + ceil_div<size_t>(kept.size(), 4), overlaps)) continue;
    BoxLanes& last = lanes[kept.size() / 4];
    if (kept.size() % 4 == 0) last = {};
    for (size_t field = 0; field < box.size(); ++field) last.fields[field][kept.size() % 4] = box[field];
    kept.push_back(index);
  }
  return kept;
}

}  // namespace onnxlens::kernels::reduce
