// What visits elements in order: finding the best, running sums and scattered sums.
#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/reduce/reduce.h"
#include "kernels/reduce/runs.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr size_t kGrain = size_t{1} << 15;
/// A shorter row is not worth a call to a vector loop.
constexpr size_t kShortestRow = 8;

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
    size_t at = last ? length - 1 : 0;
    if constexpr (std::is_same_v<T, float>) {
      if (inner == 1 && !last) at = skip_others(elements, length, wanted[line]);
    }
    while (elements[at * inner] != wanted[line] && !is_nan(elements[at * inner])) at = last ? at - 1 : at + 1;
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
    for (size_t row = 1; row < view.length; ++row, terms += step, to += step)
      combine_rows(function, type, to, terms, to + step, view.inner);
    return;
  }
  for (size_t i = 0; i < view.inner; ++i) {
    T total = to[i];
#pragma clang loop unroll(disable) vectorize(disable)
    for (ptrdiff_t row = 1; row < static_cast<ptrdiff_t>(view.length); ++row) {
      const T term = (terms + i)[(row - 1) * step];
      total = function == ReduceFunction::Prod ? combined(ReduceFunction::Prod, total, term)
                                               : combined(ReduceFunction::Sum, total, term);
      (to + i)[row * step] = total;
    }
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
  for (size_t outer = 0; outer < view.outer; ++outer) {
    const size_t start = (outer * view.length + (reverse ? view.length - 1 : 0)) * view.inner;
    with_type(type, [&]<class T>(T) {
      accumulate_lines(function, type, static_cast<const T*>(in) + start, static_cast<T*>(out) + start, view, exclusive,
                       step);
    });
  }
}

void scatter_reduce(ReduceFunction function, ElementType type, const void* from, void* to,
                    std::span<const uint32_t> indices, size_t block) {
  with_type(type, [&]<class T>(T) {
    const T* update = static_cast<const T*>(from);
    for (const uint32_t index : indices) {
      T* const place = static_cast<T*>(to) + index * block;
      if (block == 1) {
        *place = combined(function, *place, *update);
      } else {
        combine_rows(function, type, place, update, place, block);
      }
      update += block;
    }
  });
}

}  // namespace onnxlens::kernels::reduce
