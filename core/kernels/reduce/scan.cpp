// What visits elements in order: finding the best, running sums and scattered sums.
#include <algorithm>
#include <array>
#include <utility>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/movement/strided.h"
#include "kernels/reduce/reduce.h"
#include "kernels/reduce/runs.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr size_t kGrain = size_t{1} << 15;
/// A shorter row is not worth a call to a vector loop.
constexpr size_t kShortestRow = 32;
/// Shorter ones are summed a column at a time, in bands of this many rows, which stay in the cache.
constexpr size_t kBandRows = 128;
/// Up to here, reading a whole line costs less than the mispredicted branch that would leave it early.
constexpr size_t kLongestUnbranched = 12;

/// How many elements at the start of a run are plainly neither `target` nor NaN.
size_t skip_others(const float* run, size_t length, float target) {
  size_t at = 0;
#pragma clang loop unroll(disable)
  for (; at + 4 <= length; at += 4) {
    const v128_t x = wasm_v128_load(run + at);
    if (wasm_v128_any_true(wasm_v128_or(wasm_f32x4_eq(x, splat(target)), wasm_f32x4_ne(x, x)))) break;
  }
  return at;
}

template <class T>
void find_in_lines(const T* in, const T* wanted, int64_t* out, const AxisView& view, bool last, size_t begin,
                   size_t end) {
  const size_t inner = view.inner, length = view.length;
  const T* elements = in + view.line_start(begin);
  for (size_t line = begin, column = begin % inner; line < end; ++line) {
    const T target = wanted[line];
    size_t at = last ? length - 1 : 0;
    if (length <= kLongestUnbranched && !last && !is_nan(target)) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = length; i-- > 0;) at = elements[i * inner] == target ? i : at;
    } else {
      if constexpr (std::is_same_v<T, float>) {
        if (inner == 1 && !last) at = skip_others(elements, length, target);
      }
      while (elements[at * inner] != target && !is_nan(elements[at * inner])) at = last ? at - 1 : at + 1;
    }
    out[line] = static_cast<int64_t>(at);
    column = column + 1 == inner ? 0 : column + 1;
    elements += column == 0 ? (length - 1) * inner + 1 : 1;
  }
}

template <class T>
void accumulate_lines(ReduceFunction function, ElementType type, const T* from, T* to, const AxisView& view,
                      bool exclusive, ptrdiff_t step) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < view.inner; ++i)
    to[i] = exclusive ? static_cast<T>(function == ReduceFunction::Prod) : from[i];
  const T* terms = exclusive ? from : from + step;
  if (view.inner >= kShortestRow) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t row = 1; row < view.length; ++row, terms += step, to += step)
      combine_rows(function, type, to, terms, to + step, view.inner);
    return;
  }
  for (size_t left = view.length - 1; left > 0;) {
    const size_t rows = std::min(left, kBandRows);
    const ptrdiff_t end = static_cast<ptrdiff_t>(rows) * step;
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < view.inner; ++i) {
      T total = to[i];
#pragma clang loop unroll(disable) vectorize(disable)
      for (ptrdiff_t at = 0; at != end; at += step) {
        const T term = (terms + i)[at];
        total = function == ReduceFunction::Prod ? combined(ReduceFunction::Prod, total, term)
                                                 : combined(ReduceFunction::Sum, total, term);
        (to + i)[at + step] = total;
      }
    }
    left -= rows;
    if (left == 0) return;
    terms += end;
    to += end;
  }
}

template <class T>
void add_row(const T* terms, ptrdiff_t term_step, T* sums, ptrdiff_t sum_step, size_t count) {
  if (std::is_same_v<T, float> && term_step == 1 && sum_step == 1) {
#pragma clang loop unroll(disable)
    for (; count >= 4; count -= 4, terms += 4, sums += 4)
      wasm_v128_store(sums, wasm_f32x4_add(wasm_v128_load(sums), wasm_v128_load(terms)));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (ptrdiff_t term = 0, sum = 0; count > 0; --count, term += term_step, sum += sum_step) sums[sum] += terms[term];
}

template <class T, ReduceFunction kFunction>
void scatter_elements(const T* updates, T* to, std::span<const uint32_t> indices, size_t block) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (const uint32_t index : indices) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (T& element : std::span(to + index * block, block)) element = combined(kFunction, element, *updates++);
  }
}

}  // namespace

void find_along(ElementType type, const void* in, const void* wanted, int64_t* out, const AxisView& view, bool last) {
  parallel_ranges(view.lines(), ceil_div(kGrain, view.length), [&](size_t begin, size_t end, size_t) {
    with_type(type, [&]<class T>(T) {
      find_in_lines(static_cast<const T*>(in), static_cast<const T*>(wanted), out, view, last, begin, end);
    });
  });
}

void accumulate(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view,
                bool exclusive, bool reverse) {
  const auto step = static_cast<ptrdiff_t>(view.inner) * (reverse ? -1 : 1);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t outer = 0; outer < view.outer; ++outer) {
    const size_t start = (outer * view.length + (reverse ? view.length - 1 : 0)) * view.inner;
    with_type(type, [&]<class T>(T) {
      accumulate_lines(function, type, static_cast<const T*>(in) + start, static_cast<T*>(out) + start, view, exclusive,
                       step);
    });
  }
}

void add_strided(ElementType type, const void* from, const Dims& from_strides, void* to, const Dims& to_strides,
                 const Dims& dims) {
  // Rows may be short, so the loop leaves out the last axis, and each of its calls adds several.
  const size_t last = dims.size() - 1;
  Dims row_starts = dims;
  const auto length = static_cast<size_t>(std::exchange(row_starts[last], 1));
  if (length == 0) return;
  const movement::StridedLoop loop(row_starts, {&from_strides, &to_strides});
  const auto from_step = static_cast<ptrdiff_t>(from_strides[last]), to_step = static_cast<ptrdiff_t>(to_strides[last]);
  const auto add_rows = [&]<class T>(T) {
    loop.for_each_row(ceil_div(kGrain, length), [&](const movement::StridedLoop::Offsets& at, size_t rows) {
#pragma clang loop unroll(disable)
      for (ptrdiff_t row = 0; row < static_cast<ptrdiff_t>(rows); ++row) {
        add_row(static_cast<const T*>(from) + at[0] + row * loop.step(0), from_step,
                static_cast<T*>(to) + at[1] + row * loop.step(1), to_step, length);
      }
    });
  };
  type == ElementType::Float32   ? add_rows(float{})
  : type == ElementType::Float64 ? add_rows(double{})
                                 : add_rows(uint64_t{});
}

void scatter_reduce(ReduceFunction function, ElementType type, const void* from, void* to,
                    std::span<const uint32_t> indices, size_t block) {
  if (block < kShortestRow) {
    return with_type(type, [&]<class T>(T) {
      using enum ReduceFunction;
      constexpr std::array kKernels = {scatter_elements<T, Sum>, scatter_elements<T, Sum>, scatter_elements<T, Prod>,
                                       scatter_elements<T, Min>, scatter_elements<T, Max>};
      kKernels[static_cast<size_t>(function)](static_cast<const T*>(from), static_cast<T*>(to), indices, block);
    });
  }
  const size_t bytes = block * element_size(type);
  const auto* update = static_cast<const std::byte*>(from);
  for (const uint32_t index : indices) {
    std::byte* const place = static_cast<std::byte*>(to) + index * bytes;
    combine_rows(function, type, place, update, place, block);
    update += bytes;
  }
}

}  // namespace onnxlens::kernels::reduce
