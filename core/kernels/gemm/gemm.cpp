#include "kernels/gemm/gemm.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/read_ahead.h"
#include "kernels/gemm/sparse_rows.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/thin.h"
#include "kernels/gemm/tile.h"
#include "kernels/gemm/width_trial.h"
#include "kernels/movement/transpose.h"
#include "kernels/simd/vector_math.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::gemm {
namespace {

constexpr size_t kRowPanels = 4;
// So few rows wait for memory, which is fastest when it is read as several long runs.
constexpr size_t kMostStreamedRows = 2;
// The part of B that all rows pass over, sized for the second-level cache.
constexpr size_t kBlockFloats = 32 * 1024;

constexpr uint32_t kOnlyTap = 0;

/// A few rows times some of the columns.
struct Strip {
  const float* a[kTallRows];
  float* c[kTallRows];
  const float* b;
  const float* bias;
  size_t columns;
  /// From an element of C to its residual, in bytes.
  uintptr_t residual_distance;
  bool has_residual;
  bool is_affine;
  bool is_bounded;
  const uint32_t* taps;
  size_t tap_count;
  size_t tap_depth;
  float scale;
  SplitActivation activation;
  mutable ReadAhead ahead;

  const float* residual_of(const float* output) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): one distance takes the place of a pointer a row.
    return reinterpret_cast<const float*>(reinterpret_cast<uintptr_t>(output) + residual_distance);
  }
};

/// Stores `count` columns from `column` on, of the strip's rows from `first` on. Their sums are `stride` apart.
void finish_sums(const Strip& strip, const float* sums, size_t stride, size_t first, size_t rows, size_t column,
                 size_t count) {
  float* const row = strip.c[first];
  const Epilogue whole{strip.scale, strip.bias, strip.has_residual ? strip.residual_of(row) : nullptr};
  strip.activation.store_bounded(sums, stride, whole.from(column, column), row + column, strip.c[1] - strip.c[0], rows,
                                 count);
}

template <class Tile>
[[gnu::always_inline]] inline void finish_tile(Tile& tile, const Strip& strip, size_t column) {
  if (strip.is_affine) {
    const v128_t scale = wasm_v128_load32_splat(&strip.scale);
    static constexpr float kZeros[Tile::kColumns] = {};
    const float* const bias = opaque(strip.bias != nullptr ? strip.bias + column : kZeros);
    for (size_t v = 0; v < Tile::kVectors; ++v) {
      const v128_t addend = load_in_order(bias + 4 * v);
      for (auto& row : tile.sums) row[v] = multiply_add(row[v], scale, addend);
    }
  }
  if (strip.has_residual) {
    for (size_t row = 0; row < Tile::kRows; ++row) {
      const float* residual = opaque(strip.residual_of(strip.c[row] + column));
      for (size_t v = 0; v < Tile::kVectors; ++v)
        tile.sums[row][v] = wasm_f32x4_add(tile.sums[row][v], load_in_order(residual + 4 * v));
    }
  }
  if (strip.is_bounded) {
    const v128_t low = wasm_v128_load32_splat(&strip.activation.low);
    const v128_t high = wasm_v128_load32_splat(&strip.activation.high);
    for (auto& row : tile.sums) {
      for (v128_t& sum : row) sum = clamp(sum, low, high);
    }
  }
  for (size_t row = 0; row < Tile::kRows; ++row) {
    float* const out = opaque(strip.c[row] + column);
    for (size_t v = Tile::kVectors; v-- > 0;) store_in_order(out + 4 * v, tile.sums[row][v]);
  }
}

/// Stores whole tiles, and leaves the sums of a last, partial one in `edge`. Missing rows repeat the last one.
template <class Tile>
[[gnu::noinline]] void multiply_tiles(const Strip& strip, size_t begin, size_t end, float* edge) {
  const size_t panel_floats = strip.tap_count * strip.tap_depth * kPanelWidth;
  const float* weights = strip.b + begin / kPanelWidth * panel_floats;
  for (size_t column = begin; column < end; column += Tile::kColumns) {
    Tile tile;
    ReadAhead ahead = strip.ahead;
    size_t tap = 0;
    do {
      const float* a[Tile::kRows];
      const float* b[Tile::kPanels];
      for (size_t row = 0; row < Tile::kRows; ++row) a[row] = strip.a[row] + strip.taps[tap];
      for (size_t panel = 0; panel < Tile::kPanels; ++panel) b[panel] = weights + panel * panel_floats;
      tile.accumulate(a, b, strip.tap_depth, &ahead);
      weights += strip.tap_depth * kPanelWidth;
    } while (++tap < strip.tap_count);
    strip.ahead = ahead;
    weights += (Tile::kPanels - 1) * panel_floats;
    if (column + Tile::kColumns > end) return tile.store(edge, Tile::kColumns);
    finish_tile(tile, strip, column);
  }
}

/// Columns [begin, end) of up to a tall tile of rows.
template <size_t kPanels>
void multiply_rows(const Strip& strip, size_t rows, size_t begin, size_t end) {
  constexpr size_t kColumns = kPanels * kPanelWidth;
  float edge[kTallRows * kColumns];
  if (rows > kShortRows) {
    multiply_tiles<Tile<kTallRows, kPanels>>(strip, begin, end, edge);
  } else {
    multiply_tiles<Tile<kShortRows, kPanels>>(strip, begin, end, edge);
  }
  const size_t rest = (end - begin) % kColumns;
  if (rest != 0) finish_sums(strip, edge, kColumns, 0, rows, end - rest, rest);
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
  for (size_t i = 2 * kRowPanels; i-- > 0;) store_in_order(out + 4 * i, sums[i / 2][i % 2]);
}

[[gnu::noinline]] void run_strip(const Strip& strip, size_t rows) {
  if (rows > kMostStreamedRows && strip.tap_depth > 0) {
    const size_t paired =
        is_wide() ? std::min(ceil_div(strip.columns, kPanelWidth) / 2 * 2 * kPanelWidth, strip.columns) : 0;
    if (paired > 0) multiply_rows<2>(strip, rows, 0, paired);
    if (paired < strip.columns) multiply_rows<1>(strip, rows, paired, strip.columns);
  } else {
    float sums[kRowPanels * kPanelWidth];
    const size_t spacing = round_up(ceil_div(strip.columns, kRowPanels), kPanelWidth);
    for (size_t first = 0; first < spacing; first += kPanelWidth) {
      for (size_t row = 0; row < rows; ++row) {
        multiply_row(strip, strip.a[row], first, spacing, sums);
        const float* panel_sums = sums;
        for (size_t column = first; column < strip.columns; column += spacing, panel_sums += kPanelWidth) {
          finish_sums(strip, panel_sums, 0, row, 1, column, std::min(kPanelWidth, strip.columns - column));
        }
      }
    }
  }
}

/// Spreads the weights of the block that this thread is likely to take next over the turns that this block takes.
ReadAhead plan_read_ahead(const Gemm& product, const Block& block, size_t threads) {
  const auto* const weights = reinterpret_cast<const std::byte*>(product.packed_b);
  const uint64_t next = block.first_column + uint64_t{threads} * block.columns;
  if (next >= product.columns) return {weights, 0, 0};
  const size_t column_bytes = product.depth * sizeof(float), taps = product.windows.tap_count;
  const uint64_t turns = uint64_t{ceil_div(block.rows, most_tile_rows())} *
                         ceil_div(block.columns, (is_wide() ? 2 : 1) * kPanelWidth) * taps *
                         ceil_div(product.depth / taps, kUnroll);
  const uint64_t bytes = std::min<uint64_t>(block.columns, product.columns - next) * column_bytes;
  return {weights + next * column_bytes, bytes, turns};
}

[[gnu::noinline]] void run_block(const Gemm& product, const Block& block, size_t threads) {
  const size_t column = block.first_column;
  const size_t end_row = block.end_row();
  const Epilogue& epilogue = product.epilogue;
  const window::Table& windows = product.windows;
  const SplitActivation activation(epilogue.activation);
  Strip strip{
      .b = product.packed_b + column * product.depth,
      .bias = epilogue.bias != nullptr ? epilogue.bias + column : nullptr,
      .columns = block.columns,
      .residual_distance = reinterpret_cast<uintptr_t>(epilogue.residual) - reinterpret_cast<uintptr_t>(product.c),
      .has_residual = epilogue.residual != nullptr,
      .is_affine = epilogue.bias != nullptr || epilogue.scale != 1,
      .is_bounded = activation.low != -INFINITY || activation.high != INFINITY,
      .taps = windows.taps != nullptr ? windows.taps : &kOnlyTap,
      .tap_count = windows.tap_count,
      .tap_depth = product.depth / windows.tap_count,
      .scale = epilogue.scale,
      .activation = activation,
      .ahead = plan_read_ahead(product, block, threads),
  };
  for (size_t first = block.first_row; first < end_row;) {
    const size_t rows = next_tile_rows(end_row - first);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < kTallRows; ++i) {
      const size_t row = first + std::min(i, rows - 1);
      strip.a[i] = product.row_of_a(row);
      strip.c[i] = product.c + row * product.c_stride + column;
    }
    run_strip(strip, rows);
    activation.finish_rows(strip.c[0], product.c_stride, rows, block.columns);
    first += rows;
  }
}

void multiply_on(size_t threads, const Gemm& product) {
  Blocking blocking{.row_step = most_tile_rows(), .column_step = kRowPanels * kPanelWidth};
  if (product.rows > kMostStreamedRows) blocking.most_columns = kBlockFloats / (product.depth + 1) + 1;
  Partition(product.rows, product.columns, product.depth, blocking, threads)
      .for_each_block([&](const Block& block, size_t) { run_block(product, block, threads); });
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

Gemm Gemm::part(const Block& block) const {
  const size_t element = block.first_row * c_stride + block.first_column;
  Gemm result = *this;
  result.rows = block.rows;
  result.columns = block.columns;
  if (windows.rows != nullptr) {
    result.windows.rows += block.first_row;
  } else {
    result.a += block.first_row * a_stride;
  }
  result.packed_b += block.first_column * depth;
  result.c += element;
  result.epilogue = epilogue.from(block.first_column, element);
  return result;
}

void multiply_serially(const Gemm& product) { multiply_on(1, product); }

void multiply_densely(const Gemm& product) {
  const bool has_long_rows = product.rows >= 16 && product.depth >= 16 * product.windows.tap_count;
  if (has_long_rows && product.columns <= kThin && product.c_stride == product.columns) {
    note_algorithm("thin");
    return multiply_few_columns(product);
  }
  note_algorithm("panels");
  consider_wide_tiles(uint64_t{product.rows} * product.columns * product.depth);
  multiply_on(thread_count(), product);
}

void multiply(const Gemm& product) {
  const bool is_matrix = product.windows.rows == nullptr && product.a_stride == product.depth;
  const std::span values(product.a, is_matrix ? product.rows * product.depth : 0);
  const bool is_sparse = prefers_sparse_rows(sparse_cost(product.rows, product.columns, product.depth, values));
  is_sparse ? multiply_sparse_rows(product) : multiply_densely(product);
}

}  // namespace onnxlens::kernels::gemm
