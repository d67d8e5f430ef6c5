#include "kernels/block/gemm.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/block/layout.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/width_trial.h"

namespace onnxlens::kernels::block {
namespace {

/// Prepared rows of this size stay in the second-level cache while the weights pass by.
constexpr size_t kRowBlockBytes = 384 * 1024;
constexpr size_t kMostBlockRows = 256;

void pack_panel(const BlockShape& shape, size_t first_column, const uint8_t* codes, const float* scales,
                const uint8_t* zero_points, std::byte* packed) {
  const size_t blocks = shape.blocks(), words = shape.block_bytes() / 4, bits = shape.bits;
  const size_t zero_point_bytes = ceil_div(blocks * bits, size_t{8});
#pragma clang loop unroll(disable)
  for (size_t lane = 0; lane < kPanelColumns; ++lane) {
    // The last column fills the panel up; those results are dropped.
    const size_t column = std::min(first_column + lane, shape.columns - 1);
    const uint8_t* from = codes + column * blocks * shape.block_bytes();
    std::byte* to = packed;
    for (size_t block = 0; block < blocks; ++block) {
      reinterpret_cast<float*>(to)[lane] = scales[column * blocks + block];
      if (shape.has_zero_points) {
        const uint8_t fields = zero_points[column * zero_point_bytes + block * bits / 8];
        to[kScaleBytes + lane] = static_cast<std::byte>((fields >> (block * bits % 8)) & ((1U << bits) - 1));
      }
      to += header_bytes(shape);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t word = 0; word < words; ++word, from += 4, to += 4 * kPanelColumns)
        std::memcpy(to + 4 * lane, from, 4);
    }
  }
}

/// One thread's prepared rows.
struct Workspace {
  size_t first_row;
  std::byte* rows;
  /// Room for a row that is padded to whole blocks.
  float* padded_row;
  std::byte* unpacked_panel;
  float* totals;
};

void prepare_rows(const float* input, size_t depth, const RowLayout& layout, const gemm::Block& block,
                  Workspace& space) {
  const size_t padded = layout.padded_depth();
  space.first_row = block.first_row;
  for (size_t row = 0; row < block.rows; ++row) {
    const float* values = input + (block.first_row + row) * depth;
    if (padded != depth) {
      std::fill(std::copy_n(values, depth, space.padded_row), space.padded_row + padded, 0.0F);
      values = space.padded_row;
    }
    layout.prepare(values, space.rows + row * layout.row_bytes());
  }
}

}  // namespace

int64_t BlockShape::packed_bytes() const {
  const int64_t block = checked_add(header_bytes(*this), checked_mul(block_bytes(), kPanelColumns));
  return checked_mul(checked_mul(block, blocks()), ceil_div(columns, kPanelColumns));
}

void pack_weights(const BlockShape& shape, const uint8_t* codes, const float* scales, const uint8_t* zero_points,
                  std::byte* packed) {
  parallel_for(ceil_div(shape.columns, kPanelColumns), [&](size_t panel, size_t) {
    pack_panel(shape, panel * kPanelColumns, codes, scales, zero_points, packed + panel * panel_bytes(shape));
  });
}

void multiply(const float* input, size_t rows, const BlockProduct& product, float* output) {
  const BlockShape& shape = product.shape;
  if (rows == 0 || shape.columns == 0) return;
  note_algorithm(product.rounds_rows ? "blocks, 8-bit rows" : "blocks, float rows");
  gemm::consider_wide_tiles(uint64_t{rows} * shape.columns * shape.depth);
  const bool has_tiles = rows > kMostLoneRows;
  if (has_tiles && !product.rounds_rows) return multiply_dequantized(input, rows, product, output);
  const RowLayout layout(product, rows);
  const size_t row_bytes = checked_size(checked_mul(layout.runs, layout.run_bytes)), padded = layout.padded_depth();
  const gemm::Blocking blocking{
      .row_step = kTileRows,
      .column_step = 4 * kPanelColumns,
      .most_rows = std::min(round_up(kRowBlockBytes / (row_bytes + 1) + 1, 4 * kTileRows), kMostBlockRows),
      .prepared = gemm::Prepared::Rows,
  };
  const gemm::Partition partition(rows, shape.columns, padded, blocking, thread_count());
  Scratch scratch;
  auto* const spaces = scratch.take<Workspace>(thread_count());
  for (size_t thread = 0; thread < thread_count(); ++thread) {
    spaces[thread] = {SIZE_MAX, scratch.take<std::byte>(checked_mul(std::min(rows, partition.block_rows()), row_bytes)),
                      scratch.take<float>(padded == shape.depth ? 0 : padded),
                      scratch.take<std::byte>(has_tiles ? unpacked_panel_bytes(layout) : 0),
                      scratch.take<float>(has_tiles ? partition.block_rows() * kStripColumns : 0)};
  }
  partition.for_each_block([&](const gemm::Block& block, size_t thread) {
    Workspace& space = spaces[thread];
    if (space.first_row != block.first_row) prepare_rows(input, shape.depth, layout, block, space);
    const Job job{product, layout, block, space.rows, output};
    has_tiles ? multiply_tiles(job, space.unpacked_panel, space.totals) : multiply_lone_rows(job);
  });
}

}  // namespace onnxlens::kernels::block
