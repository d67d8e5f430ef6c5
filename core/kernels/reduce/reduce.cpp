#include "kernels/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "base/checked.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/rows.h"
#include "kernels/movement/strided.h"
#include "kernels/reduce/runs.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr size_t kReduceGrain = size_t{1} << 15;
/// In bytes.
constexpr size_t kLongestBandedRow = 384;
/// In elements. The rows of blocks up to this size are first laid side by side, so that one call takes them all.
constexpr size_t kLargestRegroupedBlock = 64;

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
[[gnu::noinline]] float reduce_run(const float* in, size_t length) {
  if (length > 2048) {
    const size_t half = length / 32 * 16;
    return combined(kFunction, reduce_run<kFunction>(in, half), reduce_run<kFunction>(in + half, length - half));
  }
  constexpr auto kCombine = combined_lanes<kFunction>;
  std::array<v128_t, 4> lanes;
  lanes.fill(splat(kNeutral<kFunction>));
#pragma clang loop unroll(disable)
  for (; length >= 16; length -= 16, in += 16) {
    for (size_t i = 0; i < 4; ++i) lanes[i] = kCombine(lanes[i], wasm_v128_load(in + 4 * i));
  }
  v128_t all = kCombine(kCombine(lanes[0], lanes[1]), kCombine(lanes[2], lanes[3]));
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < length; i += 4) all = kCombine(all, load_partial(in + i, length - i, kNeutral<kFunction>));
  all = kCombine(all, wasm_i32x4_shuffle(all, all, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(kCombine(all, wasm_i32x4_shuffle(all, all, 1, 0, 3, 2)), 0);
}

/// Takes the rows in bands, which stay in the cache while their columns pass through registers.
template <ReduceFunction kFunction>
void reduce_columns(const float* in, float* out, size_t rows, size_t columns, size_t stride) {
  constexpr auto kCombine = combined_lanes<kFunction>;
  const size_t band = stride >= 512 ? 8 : 64;
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t column = 0; column < columns; ++column) out[column] = kNeutral<kFunction>;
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
      // Lanes past the last column are dropped, so only the end of the last row needs care.
      const size_t width = columns - column, end = (rows - first - 1) * stride + columns;
      v128_t lanes = splat(kNeutral<kFunction>);
#pragma clang loop unroll(disable)
      for (size_t row = 0, at = column; row < height; ++row, at += stride)
        lanes = kCombine(lanes, load_partial(in + at, end - at));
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
  if (length >= 16) {
#pragma clang loop unroll(disable)
    for (size_t line = begin; line < end; ++line) out[line] = reduce_run<kFunction>(in + line * length, length);
    return;
  }
  // Short runs go four at a time, one in each lane.
  for (size_t line = begin; line < end; line += 4) {
    const auto run = [&](size_t lane) { return in + std::min(line + lane, end - 1) * length; };
    const float *a = run(0), *b = run(1), *c = run(2), *d = run(3);
    v128_t results = splat(kNeutral<kFunction>);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < length; ++i)
      results = combined_lanes<kFunction>(results, wasm_f32x4_make(a[i], b[i], c[i], d[i]));
    store_partial(out + line, results, end - line);
  }
}

/// The compiler turns the loops over integers into vector ones. Four totals keep those over doubles from waiting.
template <class T, ReduceFunction kFunction>
[[gnu::noinline]] void reduce_runs(const T* in, T* out, size_t length, size_t count) {
  constexpr size_t kTotals = std::is_floating_point_v<T> ? 4 : 1;
#pragma clang loop unroll(disable) vectorize(disable)
  for (; count > 0; --count, in += length) {
    T total = in[0];
    size_t done = 1;
    if (kTotals > 1 && length >= 2 * kTotals) {
      std::array<T, kTotals> totals;
      std::copy_n(in, kTotals, totals.begin());
#pragma clang loop unroll(disable)
      for (done = kTotals; done + kTotals <= length; done += kTotals) {
        for (size_t i = 0; i < kTotals; ++i) totals[i] = combined(kFunction, totals[i], in[done + i]);
      }
      total = totals[0];
      for (size_t i = 1; i < kTotals; ++i) total = combined(kFunction, total, totals[i]);
    }
#pragma clang loop unroll(disable) interleave(disable)
    for (; done < length; ++done) total = combined(kFunction, total, in[done]);
    *out++ = total;
  }
}

/// As `reduce_columns`, for any type.
[[gnu::noinline]] void reduce_rows(ReduceFunction function, ElementType type, const std::byte* in, std::byte* out,
                                   size_t rows, size_t columns, size_t stride) {
  const size_t size = element_size(type), row_bytes = stride * size;
  // A call costs as much as a long row, so short rows are taken many at a time, as if they were one.
  const auto combine = [&](std::byte* into, const std::byte* more, size_t count) {
    combine_rows(function, type, into, more, into, (count - 1) * stride + columns);
  };
  alignas(16) std::array<std::byte, 4096> band;
  const bool is_banded = row_bytes <= kLongestBandedRow && rows > 2;
  size_t height = is_banded ? std::min(band.size() / row_bytes, rows) : 1;
  std::byte* const totals = is_banded ? band.data() : out;
  movement::copy_bytes(in, totals, ((height - 1) * stride + columns) * size);
#pragma clang loop unroll(disable)
  for (size_t row = height; row < rows; row += height)
    combine(totals, in + row * row_bytes, std::min(height, rows - row));
  // The band is folded in half until one row is left.
  while (height > 1) {
    const size_t folded = height / 2;
    height -= folded;
    combine(totals, totals + height * row_bytes, folded);
  }
  if (is_banded) movement::copy_bytes(totals, out, columns * size);
}

template <class T>
void reduce_lines(ReduceFunction function, ElementType type, const T* in, T* out, const AxisView& view, size_t begin,
                  size_t end) {
  using enum ReduceFunction;
  const auto index = static_cast<size_t>(function);
  if constexpr (std::is_same_v<T, float>) {
    constexpr std::array kKernels = {reduce_floats<Sum>, reduce_floats<Sum>, reduce_floats<Prod>, reduce_floats<Min>,
                                     reduce_floats<Max>};
    kKernels[index](in, out, view, begin, end);
  } else if (view.inner == 1) {
    constexpr std::array kKernels = {reduce_runs<T, Sum>, reduce_runs<T, Sum>, reduce_runs<T, Prod>,
                                     reduce_runs<T, Min>, reduce_runs<T, Max>};
    kKernels[index](in + begin * view.length, out + begin, view.length, end - begin);
  } else {
    for (size_t columns = 0; begin < end; begin += columns) {
      columns = adjacent_lines(view, begin, end);
      reduce_rows(function, type, reinterpret_cast<const std::byte*>(in + view.line_start(begin)),
                  reinterpret_cast<std::byte*>(out + begin), view.length, columns, view.inner);
    }
  }
}

}  // namespace

ElementType working_type(ReduceFunction function, ElementType type) {
  if (is_float(type) || function == ReduceFunction::Mean) return compute_type(type);
  if (type == ElementType::Uint8 || type == ElementType::Int32) return type;
  // The sum of bools must not wrap to false.
  const bool is_order = function == ReduceFunction::Min || function == ReduceFunction::Max;
  if (type == ElementType::Bool) return is_order ? ElementType::Uint8 : compute_type(type);
  return element_size(type) < sizeof(int32_t) ? ElementType::Int32 : compute_type(type);
}

void combine_rows(ReduceFunction function, ElementType type, const void* a, const void* b, void* out, size_t count) {
  using enum BinaryFunction;
  constexpr std::array kSteps = {Add, Add, Mul, Min, Max};
  elementwise::binary_row(kSteps[static_cast<size_t>(function)], compute_type(type),
                          {static_cast<const std::byte*>(a), type}, {static_cast<const std::byte*>(b), type},
                          static_cast<std::byte*>(out), type, count);
}

void reduce_along(ReduceFunction function, ElementType type, const void* in, void* out, const AxisView& view) {
  const size_t block = view.length * view.inner;
  if (type != ElementType::Float32 && view.inner > 1 && view.outer > 1 && block <= kLargestRegroupedBlock) {
    const auto length = static_cast<int64_t>(view.length), inner = static_cast<int64_t>(view.inner);
    const Dims dims = {length, static_cast<int64_t>(view.outer), inner};
    Scratch scratch;
    auto* const rows = scratch.take<std::byte>(checked_mul(element_count(dims), element_size(type)));
    movement::copy_strided(in, {inner, length * inner, 1}, rows, strides_of(dims), dims, element_size(type));
    return reduce_along(function, type, rows, out, AxisView(dims, 0));
  }
  const size_t grain = std::max<size_t>(kReduceGrain / view.length, view.inner > 1 ? 64 : 1);
  parallel_ranges(view.lines(), grain, [&](size_t begin, size_t end, size_t) {
    with_type(type, [&]<class T>(T) {
      reduce_lines(function, type, static_cast<const T*>(in), static_cast<T*>(out), view, begin, end);
    });
  });
}

}  // namespace onnxlens::kernels::reduce
