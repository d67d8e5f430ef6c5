// Winograd's algorithm along both axes, F(4x4, 3x3): 36 products a tile in place of 144.
// The weights are transformed at every call, a cache-sized piece at a time. Stored, they would take four times the
// memory, and reading them back would take about as long.
#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/conv/conv.h"
#include "kernels/conv/winograd.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/tile.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::conv {
namespace {

using namespace winograd;

constexpr size_t kPoints = kSide * kSide;
/// The most tiles that share one transformation of the weights.
constexpr size_t kChunkTiles = 64;
/// Keeps the size of a chunk's transformed inputs within 32 bits.
constexpr size_t kMostChannels = 1 << 16;
/// Input channels a piece.
constexpr size_t kPiece = 64;
/// Output channels that are finished together: a cache line.
constexpr size_t kColumns = 2 * gemm::kPanelWidth;
constexpr size_t kWeightStride = kPiece * gemm::kPanelWidth + kSkew;
constexpr size_t kSumStride = kChunkTiles * kColumns + kSkew;
constexpr size_t kWeightFloats = kColumns / gemm::kPanelWidth * kPoints * kWeightStride;
constexpr size_t kWorkspaceFloats = kWeightFloats + kPoints * kSumStride;

/// What the tiles of the matrix product cover exactly.
size_t padded_tile_count(size_t tiles) {
  return std::max(round_up<size_t>(tiles, is_tall() ? 2 : gemm::kShortRows), gemm::kShortRows);
}

struct Corner {
  size_t image;
  int32_t y;
  int32_t x;
};

/// Some tiles, with their transformed inputs as [piece][point][tile][channel of the piece].
struct Chunk {
  size_t padded_tiles() const { return padded_tile_count(tiles); }
  size_t point_stride() const { return padded_tiles() * std::min(kPiece, round_up<size_t>(channels, 4)) + kSkew; }
  size_t piece_width(size_t channel) const { return std::min(kPiece, round_up<size_t>(channels, 4) - channel); }
  float* piece(size_t channel) const { return inputs + channel / kPiece * kPoints * point_stride(); }
  size_t floats() const { return ceil_div(channels, kPiece) * kPoints * point_stride(); }

  Corner corner(size_t tile) const {
    const size_t across = ceil_div(columns.output, kOutputSide);
    const size_t down = ceil_div(rows.output, kOutputSide);
    tile += first_tile;
    return {tile / across / down, static_cast<int32_t>(tile / across % down) * kOutputSide,
            static_cast<int32_t>(tile % across) * kOutputSide};
  }

  const Convolution& convolution;
  const window::WindowAxis& rows;
  const window::WindowAxis& columns;
  size_t channels;
  size_t first_tile;
  size_t tiles;
  float* inputs;
};

[[gnu::noinline]] void transform_input(const Chunk& chunk, size_t tile) {
  static constexpr float kZeros[kPiece] = {};
  alignas(32) float half[kSide][kSide][kPiece];
  alignas(32) float ragged[kSide][kPiece];
  // Tiles that only fill the last strip repeat a real one.
  const Corner corner = chunk.corner(std::min(tile, chunk.tiles - 1));
  for (size_t channel = 0; channel < chunk.channels; channel += kPiece) {
    const size_t width = chunk.piece_width(channel);
    const size_t real = std::min(width, chunk.channels - channel);
    const float* lines[kSide];
    for (size_t j = 0; j < kSide; ++j) {
      const int32_t x = chunk.columns.position(corner.x, static_cast<int32_t>(j));
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < kSide; ++i) {
        const int32_t y = chunk.rows.position(corner.y, static_cast<int32_t>(i));
        lines[i] = kZeros;
        if (x < 0 || x >= chunk.columns.input || y < 0 || y >= chunk.rows.input) continue;
        const size_t pixel = (corner.image * chunk.rows.input + y) * chunk.columns.input + x;
        lines[i] = chunk.convolution.input + pixel * chunk.channels + channel;
        if (real == width) continue;
        wasm_v128_store(ragged[i] + width - 4, splat(0));
        std::copy_n(lines[i], real, ragged[i]);
        lines[i] = ragged[i];
      }
      transform_input_lines(lines, width, half[0][j], kSide * kPiece);
    }
    const size_t stride = chunk.point_stride();
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < kSide; ++i) {
      for (size_t j = 0; j < kSide; ++j) lines[j] = half[i][j];
      transform_input_lines(lines, width, chunk.piece(channel) + i * kSide * stride + tile * width, stride);
    }
  }
}

/// From part of a panel, whose taps are `tap_stride` apart, to [point][channel][8].
template <class F>
[[gnu::noinline]] void transform_weights(const float* panel, size_t tap_stride, size_t channels, float* out) {
  constexpr size_t kRow = kSide * kWeightStride;
#pragma clang loop unroll(disable)
  for (const float* end = panel + channels * gemm::kPanelWidth; panel != end; panel += F::kLanes, out += F::kLanes) {
    F g[3][3];
    for (size_t i = 0; i < 9; ++i) g[i / 3][i % 3] = F::load(panel + i * tap_stride);
    const auto evaluate_row = [&](size_t row, auto combine) {
      evaluate_filter(combine(0), combine(1), combine(2), out + row * kRow, kWeightStride);
    };
    evaluate_row(0, [&](size_t j) { return g[0][j]; });
    evaluate_row(5, [&](size_t j) { return g[2][j]; });
    evaluate_row(1, [&](size_t j) { return g[0][j].plus(kNearSquared, g[2][j]).plus(kNear, g[1][j]); });
    evaluate_row(2, [&](size_t j) { return g[0][j].plus(kNearSquared, g[2][j]).minus(kNear, g[1][j]); });
    evaluate_row(3, [&](size_t j) { return g[0][j].plus(kFarSquared, g[2][j]).plus(kFar, g[1][j]); });
    evaluate_row(4, [&](size_t j) { return g[0][j].plus(kFarSquared, g[2][j]).minus(kFar, g[1][j]); });
  }
}

template <class Tile>
[[gnu::always_inline]] inline void multiply_tile(const float* inputs, size_t width, size_t depth, const float* weights,
                                                 float* out, bool first_piece) {
  Tile tile;
  if (!first_piece) tile.load(out, kColumns);
  const float* a[Tile::kRows];
  const float* b[Tile::kPanels];
  for (size_t row = 0; row < Tile::kRows; ++row) a[row] = inputs + row * width;
  for (size_t panel = 0; panel < Tile::kPanels; ++panel) b[panel] = weights + panel * kPoints * kWeightStride;
  tile.accumulate(a, b, depth);
  tile.store(out, kColumns);
}

/// One point's sums for some panels: [tiles, depth] times [depth, 8] each, into rows `kColumns` apart.
template <size_t kPanels>
[[gnu::noinline]] void multiply_point(const float* inputs, size_t width, size_t depth, size_t tiles,
                                      const float* weights, float* out, bool first_piece) {
  while (tiles > 0) {
    const size_t rows = gemm::next_tile_rows(tiles);
    if (gemm::kTallRows > gemm::kShortRows && rows == gemm::kTallRows) {
      multiply_tile<gemm::Tile<gemm::kTallRows, kPanels>>(inputs, width, depth, weights, out, first_piece);
    } else {
      multiply_tile<gemm::Tile<gemm::kShortRows, kPanels>>(inputs, width, depth, weights, out, first_piece);
    }
    tiles -= rows;
    inputs += rows * width;
    out += rows * kColumns;
  }
}

template <class F>
[[gnu::noinline]] void transform_output(const float* sums, float* pixels) {
  alignas(32) float half[kOutputSide][kSide][kColumns];
#pragma clang loop unroll(disable)
  for (size_t j = 0; j < kSide; ++j) {
    transform_output_lines<F>(sums + j * kSumStride, kSide * kSumStride, kColumns, half[0][j], kSide * kColumns);
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < kOutputSide; ++i) {
    transform_output_lines<F>(half[i][0], kColumns, kColumns, pixels + i * kOutputSide * kColumns, kColumns);
  }
}

[[gnu::noinline]] void store_tile(const Chunk& chunk, size_t tile, size_t column, const float* pixels) {
  const Convolution& convolution = chunk.convolution;
  const size_t outputs = convolution.filter.group_outputs;
  const size_t count = std::min(kColumns, outputs - column);
  const gemm::SplitActivation activation(convolution.epilogue.activation);
  const Corner corner = chunk.corner(tile);
  const int32_t height = std::min(kOutputSide, chunk.rows.output - corner.y);
  const int32_t width = std::min(kOutputSide, chunk.columns.output - corner.x);
  for (int32_t y = 0; y < height; ++y) {
    const size_t start =
        ((corner.image * chunk.rows.output + corner.y + y) * chunk.columns.output + corner.x) * outputs + column;
    const gemm::Epilogue epilogue = convolution.epilogue.from(column, start);
    activation.store_rows(pixels + y * kOutputSide * kColumns, kColumns, epilogue, convolution.output + start, outputs,
                          width, count);
  }
}

[[gnu::noinline]] void compute_columns(const Chunk& chunk, size_t column, float* workspace) {
  float* const sums = workspace + kWeightFloats;
  const size_t panels =
      ceil_div(std::min(kColumns, chunk.convolution.filter.group_outputs - column), gemm::kPanelWidth);
  const size_t tap_stride = chunk.channels * gemm::kPanelWidth;
  const size_t point_stride = chunk.point_stride();
  const size_t tiles = chunk.padded_tiles();
  for (size_t channel = 0; channel < chunk.channels; channel += kPiece) {
    const size_t depth = std::min(kPiece, chunk.channels - channel);
    const size_t width = chunk.piece_width(channel);
    for (size_t panel = 0; panel < panels; ++panel) {
      const float* weights = chunk.convolution.packed_weights + (column / gemm::kPanelWidth + panel) * 9 * tap_stride;
      (is_wide() ? transform_weights<Floats<2>>
                 : transform_weights<Floats<1>>)(weights + channel * gemm::kPanelWidth, tap_stride, depth,
                                                 workspace + panel * kPoints * kWeightStride);
    }
    const float* inputs = chunk.piece(channel);
    for (size_t point = 0; point < kPoints; ++point, inputs += point_stride) {
      if (is_wide() && panels == 2) {
        multiply_point<2>(inputs, width, depth, tiles, workspace + point * kWeightStride, sums + point * kSumStride,
                          channel == 0);
        continue;
      }
      for (size_t panel = 0; panel < panels; ++panel) {
        multiply_point<1>(inputs, width, depth, tiles, workspace + (panel * kPoints + point) * kWeightStride,
                          sums + point * kSumStride + panel * gemm::kPanelWidth, channel == 0);
      }
    }
  }
  for (size_t tile = 0; tile < chunk.tiles; ++tile) {
    alignas(32) float pixels[kColumns * kOutputSide * kOutputSide];
    (is_wide() ? transform_output<Floats<2>> : transform_output<Floats<1>>)(sums + tile * kColumns, pixels);
    store_tile(chunk, tile, column, pixels);
  }
}

size_t tile_count(const Convolution& convolution) {
  const auto axes = convolution.window.axes;
  return convolution.batch * ceil_div(axes[0].output, kOutputSide) * ceil_div(axes[1].output, kOutputSide);
}

}  // namespace

float winograd_cost(const Convolution& convolution) {
  const Filter& filter = convolution.filter;
  if (convolution.window.axes.size() != 2 || filter.groups != 1 || filter.group_inputs > kMostChannels) return 1;
  for (const window::WindowAxis& axis : convolution.window.axes) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1) return 1;
  }
  // In multiply-adds a pair of channels. Transforming the weights costs about three tiles, and transforming a tile's
  // inputs or outputs about twenty channels.
  const auto tiles = static_cast<float>(padded_tile_count(tile_count(convolution)) + 3);
  const float transforms =
      20.F / static_cast<float>(filter.group_inputs) + 20.F / static_cast<float>(filter.group_outputs);
  const auto direct = 9 * static_cast<float>(convolution.batch * convolution.window.output_pixels());
  return kPoints * tiles * (1 + transforms) / direct;
}

void convolve_winograd(const Convolution& convolution) {
  const size_t tiles = tile_count(convolution);
  const size_t threads = thread_count();
  const size_t outputs = convolution.filter.group_outputs;
  // With enough chunks each thread has its own, and nothing passes between cores.
  size_t chunks = ceil_div(tiles, kChunkTiles);
  const bool by_chunk = chunks >= threads;
  if (by_chunk) chunks = round_up(chunks, threads);
  const size_t chunk_tiles = padded_tile_count(ceil_div(tiles, chunks));
  chunks = ceil_div(tiles, chunk_tiles);

  const auto axes = convolution.window.axes;
  const Chunk largest{convolution, axes[0], axes[1], convolution.filter.group_inputs, 0, chunk_tiles};
  Scratch scratch;
  auto* const inputs = scratch.take<float>(checked_mul(largest.floats(), by_chunk ? threads : 1));
  auto* const workspaces = scratch.take<float>(kWorkspaceFloats * threads);
  const auto chunk_at = [&](size_t index, size_t thread) {
    Chunk chunk = largest;
    chunk.first_tile = index * chunk_tiles;
    chunk.tiles = std::min(chunk_tiles, tiles - chunk.first_tile);
    chunk.inputs = inputs + thread * largest.floats();
    return chunk;
  };

  if (by_chunk) {
    return parallel_for(chunks, [&](size_t index, size_t thread) {
      const Chunk chunk = chunk_at(index, thread);
      for (size_t tile = 0; tile < chunk.padded_tiles(); ++tile) transform_input(chunk, tile);
      for (size_t column = 0; column < outputs; column += kColumns) {
        compute_columns(chunk, column, workspaces + thread * kWorkspaceFloats);
      }
    });
  }
  for (size_t index = 0; index < chunks; ++index) {
    const Chunk chunk = chunk_at(index, 0);
    parallel_for(chunk.padded_tiles(), [&](size_t tile, size_t) { transform_input(chunk, tile); });
    parallel_for(ceil_div(outputs, kColumns), [&](size_t task, size_t thread) {
      compute_columns(chunk, task * kColumns, workspaces + thread * kWorkspaceFloats);
    });
  }
}

}  // namespace onnxlens::kernels::conv
