#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/thin.h"
#include "kernels/gemm/tile.h"
#include "kernels/movement/transpose.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

constexpr size_t kRowPanels = 4;
// So few rows wait for memory, which is fastest when it is read as several long runs.
constexpr size_t kMostStreamedRows = 2;
// The part of B that all rows pass over, sized for the second-level cache.
constexpr size_t kBlockFloats = 32 * 1024;
// Multiply-adds that are worth a task of their own.
constexpr uint64_t kTaskWork = 32 * 1024;

constexpr uint32_t kOnlyTap = 0;

/// A few rows times some of the columns.
struct Strip {
  const float* a[kTileRows];
  float* c[kTileRows];
  const float* b;
  const float* bias;
  size_t columns;
  /// From an element of C to its residual, in bytes.
  uintptr_t residual_distance;
  bool has_residual;
  const uint32_t* taps;
  size_t tap_count;
  size_t tap_depth;
  float scale;
  SplitActivation activation;

  const float* residual_of(const float* output) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): one distance takes the place of a pointer a row.
    return reinterpret_cast<const float*>(reinterpret_cast<uintptr_t>(output) + residual_distance);
  }
};

void finish_sums(const Strip& strip, const float* sums, float* row, size_t column, size_t count) {
  const Epilogue whole{strip.scale, strip.bias, strip.has_residual ? strip.residual_of(row) : nullptr};
  strip.activation.store(sums, whole.from(column, column), row + column, count);
}

[[gnu::always_inline]] inline void finish_tile(Tile& sums, const Strip& strip, size_t column) {
  const v128_t scale = wasm_v128_load32_splat(&strip.scale);
  for (size_t half = 0; half < 2; ++half) {
    const v128_t bias = strip.bias != nullptr ? wasm_v128_load(strip.bias + column + 4 * half) : splat(0);
    for (auto& row : sums) row[half] = multiply_add(row[half], scale, bias);
  }
  if (strip.has_residual) {
    for (size_t row = 0; row < kTileRows; ++row) {
      const float* residual = strip.residual_of(strip.c[row] + column);
      sums[row][0] = wasm_f32x4_add(sums[row][0], wasm_v128_load(residual));
      sums[row][1] = wasm_f32x4_add(sums[row][1], wasm_v128_load(residual + 4));
    }
  }
  const v128_t low = wasm_v128_load32_splat(&strip.activation.low);
  const v128_t high = wasm_v128_load32_splat(&strip.activation.high);
  for (size_t row = 0; row < kTileRows; ++row) {
    float* const out = strip.c[row] + column;
    wasm_v128_store(out, clamp(sums[row][0], low, high));
    wasm_v128_store(out + 4, clamp(sums[row][1], low, high));
  }
}

/// Stores whole panels, and leaves the sums of a last, partial one in `edge`. Missing rows repeat the last one.
[[gnu::noinline]] void multiply_rows(const Strip& strip, float* edge) {
  const float* b = strip.b;
  for (size_t column = 0; column < strip.columns; column += kPanelWidth) {
    Tile sums = {};
    size_t tap = 0;
    do {
      const float* a[kTileRows];
      for (size_t row = 0; row < kTileRows; ++row) a[row] = strip.a[row] + strip.taps[tap];
      accumulate(sums, a, b, strip.tap_depth);
      b += strip.tap_depth * kPanelWidth;
    } while (++tap < strip.tap_count);
    if (column + kPanelWidth > strip.columns) {
      for (size_t i = 0; i < 2 * kTileRows; ++i) wasm_v128_store(edge + 4 * i, sums[i / 2][i % 2]);
      return;
    }
    finish_tile(sums, strip, column);
  }
}

/// One row's sums for panels `spacing` columns apart, from `column` on. Missing panels repeat the last one.
[[gnu::noinline]] void multiply_row(const Strip& strip, const float* row, size_t column, size_t spacing, float* out) {
  const size_t depth = strip.tap_count * strip.tap_depth;
  const size_t last = (strip.columns - 1) / kPanelWidth * kPanelWidth;
  const float* b[kRowPanels];
  for (size_t i = 0; i < kRowPanels; ++i) b[i] = strip.b + std::min(column + i * spacing, last) * depth;
  v128_t sums[kRowPanels][2] = {};
  for (size_t tap = 0; tap < strip.tap_count; ++tap) {
    const float* a = row + strip.taps[tap];
#pragma clang loop unroll(disable)
    for (const float* end = a + strip.tap_depth; a != end; ++a) {
      const v128_t x = wasm_v128_load32_splat(a);
      for (size_t i = 0; i < kRowPanels; ++i) {
        sums[i][0] = multiply_add(x, wasm_v128_load(b[i]), sums[i][0]);
        sums[i][1] = multiply_add(x, wasm_v128_load(b[i] + 4), sums[i][1]);
        b[i] += kPanelWidth;
      }
    }
  }
  for (size_t i = 0; i < 2 * kRowPanels; ++i) wasm_v128_store(out + 4 * i, sums[i / 2][i % 2]);
}

[[gnu::noinline]] void run_strip(const Strip& strip, size_t rows) {
  float sums[std::max(kTileRows, kRowPanels) * kPanelWidth];
  if (rows > kMostStreamedRows && strip.tap_depth > 0) {
    multiply_rows(strip, sums);
    const size_t rest = strip.columns % kPanelWidth;
    for (size_t row = 0; row < rows && rest != 0; ++row) {
      finish_sums(strip, sums + row * kPanelWidth, strip.c[row], strip.columns - rest, rest);
    }
  } else {
    const size_t spacing = round_up(ceil_div(strip.columns, kRowPanels), kPanelWidth);
    for (size_t first = 0; first < spacing; first += kPanelWidth) {
      for (size_t row = 0; row < rows; ++row) {
        multiply_row(strip, strip.a[row], first, spacing, sums);
        const float* panel_sums = sums;
        for (size_t column = first; column < strip.columns; column += spacing, panel_sums += kPanelWidth) {
          finish_sums(strip, panel_sums, strip.c[row], column, std::min(kPanelWidth, strip.columns - column));
        }
      }
    }
  }
  for (size_t row = 0; row < rows; ++row) strip.activation.finish(strip.c[row], strip.columns);
}

[[gnu::noinline]] void run_block(const Gemm& product, size_t first_row, size_t end_row, size_t column, size_t columns) {
  const Epilogue& epilogue = product.epilogue;
  const Windows& windows = product.windows;
  Strip strip{
      .b = product.packed_b + column * product.depth,
      .bias = epilogue.bias != nullptr ? epilogue.bias + column : nullptr,
      .columns = std::min(columns, product.columns - column),
      .residual_distance = reinterpret_cast<uintptr_t>(epilogue.residual) - reinterpret_cast<uintptr_t>(product.c),
      .has_residual = epilogue.residual != nullptr,
      .taps = windows.taps != nullptr ? windows.taps : &kOnlyTap,
      .tap_count = windows.tap_count,
      .tap_depth = product.depth / windows.tap_count,
      .scale = epilogue.scale,
      .activation = SplitActivation(epilogue.activation),
  };
  for (size_t first = first_row; first < end_row; first += kTileRows) {
    for (size_t i = 0; i < kTileRows; ++i) {
      const size_t row = std::min(first + i, end_row - 1);
      strip.a[i] = product.row_of_a(row);
      strip.c[i] = product.c + row * product.c_stride + column;
    }
    run_strip(strip, std::min(kTileRows, end_row - first));
  }
}

size_t block_columns(const Gemm& product) {
  if (product.rows <= kMostStreamedRows) return std::max<size_t>(product.columns, 1);
  constexpr size_t kWidth = kRowPanels * kPanelWidth;
  return std::max<size_t>(kBlockFloats / std::max<size_t>(product.depth, 1) / kWidth, 1) * kWidth;
}

/// Rows of B become rows of panels. A few at a time, so that both sides move whole cache lines.
[[gnu::noinline]] void pack_rows(const float* b, size_t stride, size_t rows, size_t columns, size_t depth, float* to) {
  for (size_t column = 0; column < columns; column += kPanelWidth, to += depth * kPanelWidth) {
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < rows; ++k) {
      wasm_v128_store(to + k * kPanelWidth, wasm_v128_load(b + k * stride + column));
      wasm_v128_store(to + k * kPanelWidth + 4, wasm_v128_load(b + k * stride + column + 4));
    }
  }
}

}  // namespace

size_t packed_size(size_t depth, size_t columns) {
  return checked_size(checked_mul(static_cast<int64_t>(depth), round_up<int64_t>(columns, kPanelWidth)));
}

void pack_matrix(const float* b, size_t depth_stride, size_t column_stride, size_t depth, size_t columns,
                 float* packed) {
  size_t column = 0;
  if (column_stride == 1) {
    constexpr size_t kRows = 16;
    column = columns - columns % kPanelWidth;
    for (size_t k = 0; k < depth; k += kRows) {
      pack_rows(b + k * depth_stride, depth_stride, std::min(kRows, depth - k), column, depth,
                packed + k * kPanelWidth);
    }
  }
  for (; column < columns; column += kPanelWidth) {
    const size_t width = std::min(kPanelWidth, columns - column);
    const float* from = b + column * column_stride;
    float* const panel = packed + column * depth;
    if (width < kPanelWidth) std::fill_n(panel, depth * kPanelWidth, 0.0F);
    if (depth_stride == 1) {
      movement::transpose_2d(from, column_stride, panel, kPanelWidth, width, depth, sizeof(float));
      continue;
    }
    for (size_t n = 0; n < width; ++n) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t k = 0; k < depth; ++k) panel[k * kPanelWidth + n] = from[k * depth_stride + n * column_stride];
    }
  }
}

void multiply_serially(const Gemm& product) {
  const size_t columns = block_columns(product);
  for (size_t column = 0; column < product.columns; column += columns) {
    run_block(product, 0, product.rows, column, columns);
  }
}

void multiply(const Gemm& product) {
  const bool has_long_rows = product.rows >= 16 && product.depth >= 16 * product.windows.tap_count;
  if (has_long_rows && product.columns <= kThin && product.c_stride == product.columns) {
    note_algorithm("thin");
    return multiply_few_columns(product);
  }
  note_algorithm("panels");

  const uint64_t work = uint64_t{product.rows} * product.columns * product.depth;
  const size_t most_tasks = thread_count() * (product.rows <= kMostStreamedRows ? 2 : 8);
  const auto tasks = static_cast<size_t>(std::min<uint64_t>(work / kTaskWork, most_tasks));
  if (thread_count() == 1 || tasks < 2) return multiply_serially(product);

  // Threads share out the larger operand, so that each byte of it is fetched by one core alone.
  size_t columns = block_columns(product);
  if (product.columns > product.rows) {
    columns = std::min(columns, round_up(ceil_div(product.columns, tasks), kRowPanels * kPanelWidth));
  }
  const size_t column_blocks = ceil_div(product.columns, columns);
  const size_t rows = round_up(ceil_div(product.rows, ceil_div(tasks, column_blocks)), kTileRows);
  parallel_for(column_blocks * ceil_div(product.rows, rows), [&](size_t task, size_t) {
    const size_t row = task / column_blocks * rows;
    run_block(product, row, std::min(row + rows, product.rows), task % column_blocks * columns, columns);
  });
}

}  // namespace onnxlens::kernels::gemm
