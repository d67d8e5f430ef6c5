#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr size_t kReduceGrain = size_t{1} << 15;

template <class Visit>
void with_compute_type(ElementType type, Visit visit) {
  switch (type) {
    case ElementType::Float32: return visit(float{});
    case ElementType::Float64: return visit(double{});
    case ElementType::Int64: return visit(int64_t{});
    default: return visit(uint64_t{});
  }
}

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(value);
  return false;
}

template <class T>
T combined(ReduceFunction function, T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (function) {
    case ReduceFunction::Prod: return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
    case ReduceFunction::Min: return b < a || is_nan(b) ? b : a;
    case ReduceFunction::Max: return b > a || is_nan(b) ? b : a;
    default: return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  }
}

/// out = function(a, b). One copy for each type serves all that is not worth a loop of its own.
template <class T>
[[gnu::noinline]] void combine_rows(ReduceFunction function, const T* a, const T* b, T* out, size_t count) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) out[i] = combined(function, a[i], b[i]);
}

template <ReduceFunction kFunction>
v128_t combined_lanes(v128_t a, v128_t b) {
  if constexpr (kFunction == ReduceFunction::Prod) return wasm_f32x4_mul(a, b);
  if constexpr (kFunction == ReduceFunction::Min) return wasm_f32x4_min(a, b);
  if constexpr (kFunction == ReduceFunction::Max) return wasm_f32x4_max(a, b);
  return wasm_f32x4_add(a, b);
}

template <ReduceFunction kFunction>
constexpr float kNeutral = kFunction == ReduceFunction::Prod  ? 1.0F
                           : kFunction == ReduceFunction::Min ? __builtin_inff()
                           : kFunction == ReduceFunction::Max ? -__builtin_inff()
                                                              : -0.0F;

/// Long runs are halved, so that the rounding error of a sum grows with the logarithm of its length.
template <ReduceFunction kFunction>
float reduce_run(const float* in, size_t length) {
  if (length > 2048) {
    const size_t half = length / 32 * 16;
    return combined(kFunction, reduce_run<kFunction>(in, half), reduce_run<kFunction>(in + half, length - half));
  }
  constexpr auto kCombine = combined_lanes<kFunction>;
  std::array<v128_t, 4> lanes;
  lanes.fill(splat(kNeutral<kFunction>));
  for (; length >= 16; length -= 16, in += 16) {
    for (size_t i = 0; i < 4; ++i) lanes[i] = kCombine(lanes[i], wasm_v128_load(in + 4 * i));
  }
  v128_t all = kCombine(kCombine(lanes[0], lanes[1]), kCombine(lanes[2], lanes[3]));
  for (size_t i = 0; i < length; i += 4) all = kCombine(all, load_partial(in + i, length - i, kNeutral<kFunction>));
  all = kCombine(all, wasm_i32x4_shuffle(all, all, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(kCombine(all, wasm_i32x4_shuffle(all, all, 1, 0, 3, 2)), 0);
}

/// Takes the rows in bands, which stay in the cache while their columns pass through registers.
template <ReduceFunction kFunction>
void reduce_columns(const float* in, float* out, size_t rows, size_t columns, size_t stride) {
  constexpr auto kCombine = combined_lanes<kFunction>;
  const size_t band = stride >= 512 ? 8 : 64;
  std::fill_n(out, columns, kNeutral<kFunction>);
  for (size_t first = 0; first < rows; first += band, in += band * stride) {
    const size_t height = std::min(band, rows - first);
    size_t column = 0;
    for (; column + 16 <= columns; column += 16) {
      std::array<v128_t, 4> lanes;
      lanes.fill(splat(kNeutral<kFunction>));
      const float* from = in + column;
#pragma clang loop unroll(disable)
      for (size_t row = 0; row < height; ++row, from += stride) {
        for (size_t i = 0; i < 4; ++i) lanes[i] = kCombine(lanes[i], wasm_v128_load(from + 4 * i));
      }
      for (size_t i = 0; i < 4; ++i)
        wasm_v128_store(out + column + 4 * i, kCombine(lanes[i], wasm_v128_load(out + column + 4 * i)));
    }
    for (; column < columns; column += 4) {
      const size_t width = columns - column;
      v128_t lanes = splat(kNeutral<kFunction>);
#pragma clang loop unroll(disable)
      for (size_t row = 0; row < height; ++row)
        lanes = kCombine(lanes, load_partial(in + row * stride + column, width));
      store_partial(out + column, kCombine(lanes, load_partial(out + column, width)), width);
    }
  }
}

/// How many lines from `line` on lie side by side.
size_t adjacent_lines(const AxisView& view, size_t line, size_t end) {
  return std::min(view.inner - line % view.inner, end - line);
}

template <ReduceFunction kFunction>
void reduce_floats(const float* in, float* out, const AxisView& view, size_t begin, size_t end) {
  const size_t length = view.length;
  if (view.inner > 1) {
    for (size_t columns = 0; begin < end; begin += columns) {
      columns = adjacent_lines(view, begin, end);
      reduce_columns<kFunction>(in + view.line_start(begin), out + begin, length, columns, view.inner);
    }
    return;
  }
  for (size_t line = begin; line < end; ++line) {
    const float* run = in + line * length;
    if (length >= 8) {
      out[line] = reduce_run<kFunction>(run, length);
      continue;
    }
    float result = run[0];
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 1; i < length; ++i) result = combined(kFunction, result, run[i]);
    out[line] = result;
  }
}

template <class T>
void reduce_lines(ReduceFunction function, const T* in, T* out, const AxisView& view, size_t begin, size_t end) {
  if constexpr (std::is_same_v<T, float>) {
    constexpr std::array kKernels = {reduce_floats<ReduceFunction::Sum>, reduce_floats<ReduceFunction::Sum>,
                                     reduce_floats<ReduceFunction::Prod>, reduce_floats<ReduceFunction::Min>,
                                     reduce_floats<ReduceFunction::Max>};
    kKernels[static_cast<size_t>(function)](in, out, view, begin, end);
  } else {
    for (size_t columns = 0; begin < end; begin += columns) {
      columns = adjacent_lines(view, begin, end);
      const T* first = in + view.line_start(begin);
      std::copy_n(first, columns, out + begin);
      for (size_t row = 1; row < view.length; ++row)
        combine_rows(function, out + begin, first + row * view.inner, out + begin, columns);
    }
  }
}

}  // namespace

void reduce_along(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view) {
  const size_t grain = std::max<size_t>(kReduceGrain / view.length, view.inner > 1 ? 64 : 1);
  parallel_ranges(view.lines(), grain, [&](size_t begin, size_t end, size_t) {
    with_compute_type(type, [&]<class T>(T) {
      reduce_lines(function, static_cast<const T*>(in), static_cast<T*>(out), view, begin, end);
    });
  });
}

void find_along(ElementType type, const void* in, const void* wanted, int64_t* out, const AxisView& view, bool last) {
  parallel_ranges(view.lines(), ceil_div(kReduceGrain, view.length), [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) {
      with_compute_type(type, [&]<class T>(T) {
        const T* elements = static_cast<const T*>(in) + view.line_start(line);
        const T target = static_cast<const T*>(wanted)[line];
        size_t at = last ? view.length - 1 : 0;
        while (elements[at * view.inner] != target && !is_nan(elements[at * view.inner])) at = last ? at - 1 : at + 1;
        out[line] = static_cast<int64_t>(at);
      });
    }
  });
}

void accumulate(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view,
                bool exclusive, bool reverse) {
  const auto step = static_cast<ptrdiff_t>(view.inner) * (reverse ? -1 : 1);
  for (size_t outer = 0; outer < view.outer; ++outer) {
    const size_t start = (outer * view.length + (reverse ? view.length - 1 : 0)) * view.inner;
    with_compute_type(type, [&]<class T>(T) {
      const T* from = static_cast<const T*>(in) + start;
      T* to = static_cast<T*>(out) + start;
      for (size_t i = 0; i < view.inner; ++i)
        to[i] = exclusive ? static_cast<T>(function == ReduceFunction::Prod) : from[i];
      for (size_t row = 1; row < view.length; ++row, from += step, to += step) {
        const T* terms = exclusive ? from : from + step;
        if (view.inner == 1) {
          to[step] = combined(function, *to, *terms);
        } else {
          combine_rows(function, to, terms, to + step, view.inner);
        }
      }
    });
  }
}

void scatter_reduce(ReduceFunction function, ElementType type, const void* from, void* to,
                    std::span<const uint32_t> indices, size_t block) {
  with_compute_type(type, [&]<class T>(T) {
    for (size_t i = 0; i < indices.size(); ++i) {
      T* place = static_cast<T*>(to) + indices[i] * block;
      combine_rows(function, place, static_cast<const T*>(from) + i * block, place, block);
    }
  });
}

}  // namespace onnxlens::kernels::reduce
