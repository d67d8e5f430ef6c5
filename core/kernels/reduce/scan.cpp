// What visits elements in order: finding the best, running sums and scattered sums.
#include <algorithm>
#include <array>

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
constexpr size_t kShortestRow = 8;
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
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < view.inner; ++i) {
    T total = to[i];
#pragma clang loop unroll(disable) vectorize(disable)
    for (ptrdiff_t at = 0, end = static_cast<ptrdiff_t>(view.length - 1) * step; at != end; at += step) {
      const T term = (terms + i)[at];
      total = function == ReduceFunction::Prod ? combined(ReduceFunction::Prod, total, term)
                                               : combined(ReduceFunction::Sum, total, term);
      (to + i)[at + step] = total;
    }
  }
}

template <class T, ReduceFunction kFunction>
void scatter_elements(const T* updates, T* to, std::span<const uint32_t> indices) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (const uint32_t index : indices) to[index] = combined(kFunction, to[index], *updates++);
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
  const movement::StridedLoop loop(dims, {&from_strides, &to_strides});
  const ptrdiff_t from_step = loop.step(0), to_step = loop.step(1);
  const auto add_rows = [&]<class T>(T) {
    loop.for_each_row(kGrain, [&](const movement::StridedLoop::Offsets& at, size_t count) {
      const T* terms = static_cast<const T*>(from) + at[0];
      T* sums = static_cast<T*>(to) + at[1];
      if (std::is_same_v<T, float> && from_step == 1 && to_step == 1) {
#pragma clang loop unroll(disable)
        for (; count >= 4; count -= 4, terms += 4, sums += 4)
          wasm_v128_store(sums, wasm_f32x4_add(wasm_v128_load(sums), wasm_v128_load(terms)));
      }
#pragma clang loop unroll(disable) vectorize(disable)
      for (ptrdiff_t term = 0, sum = 0; count > 0; --count, term += from_step, sum += to_step) sums[sum] += terms[term];
    });
  };
  type == ElementType::Float32   ? add_rows(float{})
  : type == ElementType::Float64 ? add_rows(double{})
                                 : add_rows(uint64_t{});
}

void scatter_reduce(ReduceFunction function, ElementType type, const void* from, void* to,
                    std::span<const uint32_t> indices, size_t block) {
  if (block == 1) {
    return with_type(type, [&]<class T>(T) {
      using enum ReduceFunction;
      constexpr std::array kKernels = {scatter_elements<T, Sum>, scatter_elements<T, Sum>, scatter_elements<T, Prod>,
                                       scatter_elements<T, Min>, scatter_elements<T, Max>};
      kKernels[static_cast<size_t>(function)](static_cast<const T*>(from), static_cast<T*>(to), indices);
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
