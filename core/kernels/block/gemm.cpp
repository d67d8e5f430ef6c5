#include "kernels/block/gemm.h"

#include <algorithm>
#include <cmath>

#include "base/algorithm.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/block/tiles.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::block {
namespace {

/// Prepared rows of this size stay in the second-level cache while the weights pass by.
constexpr size_t kRowBlockBytes = 128 * 1024;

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
      auto& header = *reinterpret_cast<BlockHeader*>(to);
      header.scales[lane] = scales[column * blocks + block];
      header.zero_points[lane] =
          zero_points
              ? (zero_points[column * zero_point_bytes + block * bits / 8] >> (block * bits % 8)) & ((1U << bits) - 1)
              : 1U << (bits - 1);
      to += sizeof(BlockHeader);
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t word = 0; word < words; ++word, from += 4, to += 4 * kPanelColumns)
        std::memcpy(to + 4 * lane, from, 4);
    }
  }
}

/// Copies a row, each value divided by the power of two that its weight is masked out at.
void prepare_float_row(const float* row, const Tiles& tiles, std::byte* prepared) {
  const auto divisor = [&](size_t k) {
    return 1.0F / static_cast<float>(1U << (k % fields_in_place(tiles.bits) * tiles.bits));
  };
  const v128_t factors = wasm_f32x4_make(divisor(0), divisor(1), divisor(2), divisor(3));
  for (size_t run = 0; run < tiles.runs; ++run, prepared += tiles.run_bytes) {
    v128_t sum = wasm_f32x4_splat(0);
    for (size_t k = 0; k < tiles.run_depth; k += 4, row += 4) {
      const v128_t x = wasm_v128_load(row);
      sum = wasm_f32x4_add(sum, x);
      wasm_v128_store(prepared + sizeof(RunHeader) + 4 * k, wasm_f32x4_mul(x, factors));
    }
    *reinterpret_cast<RunHeader*>(prepared) = {1, -lane_sum(sum)};
  }
}

/// The largest magnitude; NaN if there is one, since magnitudes order like their bits.
float largest_magnitude(const float* values, size_t count) {
  v128_t most = wasm_i32x4_splat(0);
  for (size_t k = 0; k < count; k += 4) most = wasm_i32x4_max(most, wasm_f32x4_abs(wasm_v128_load(values + k)));
  most = wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 1, 0, 3, 2)), 0);
}

/// Rounds a row to 8 bits, in the order that the fields of a word of weights come out in.
void prepare_integer_row(const float* row, const Tiles& tiles, std::byte* prepared) {
  const size_t word_depth = 32 / tiles.bits, lanes = 32 / tiles.row_bits;
  uint8_t order[int8::kVectorBytes];
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < int8::kVectorBytes; ++at) {
    const size_t within = at % word_depth;
    order[at] = at - within + within % lanes * (word_depth / lanes) + within / lanes;
  }
  const int8::CodeRounder round({0, -127, 127});
  float scale = 0;
  v128_t inverse = wasm_f32x4_splat(0);
  for (size_t run = 0; run < tiles.runs; ++run, prepared += tiles.run_bytes) {
    if (run % tiles.runs_per_block == 0) {
      const float most = largest_magnitude(row, tiles.run_depth * tiles.runs_per_block);
      scale = most / 127;
      inverse = wasm_f32x4_splat(std::isnormal(scale) ? 127 / most : 0);
    }
    v128_t sum = wasm_i16x8_splat(0);
    std::byte* to = prepared + sizeof(RunHeader);
    for (size_t k = 0; k < tiles.run_depth;
         k += int8::kVectorBytes, row += int8::kVectorBytes, to += 2 * tiles.row_bits) {
      const auto part = [&](int i) { return wasm_f32x4_mul(wasm_v128_load(row + 4 * i), inverse); };
      const v128_t codes = wasm_i8x16_swizzle(round(part(0), part(1), part(2), part(3)), wasm_v128_load(order));
      sum = wasm_i16x8_add(sum, wasm_i16x8_extadd_pairwise_i8x16(codes));
      wasm_v128_store(to, tiles.row_bits == 8 ? codes : wasm_i16x8_extend_low_i8x16(codes));
      if (tiles.row_bits == 16) wasm_v128_store(to + int8::kVectorBytes, wasm_i16x8_extend_high_i8x16(codes));
    }
    *reinterpret_cast<RunHeader*>(prepared) = {
        scale, -static_cast<float>(int8::sum_words(wasm_i32x4_extadd_pairwise_i16x8(sum)))};
  }
}

void finish_row(const float* totals, const BlockProduct& product, size_t row, size_t column, float* output) {
  const size_t count = std::min(kPanelColumns, product.shape.columns - column),
               element = row * product.shape.columns + column;
  const gemm::SplitActivation activation(product.epilogue.activation);
  activation.store(totals, product.epilogue.from(column, element), output + element, count);
  activation.finish(output + element, count);
}

size_t panel_bytes(const BlockShape& shape) {
  return shape.blocks() * (sizeof(BlockHeader) + shape.block_bytes() * kPanelColumns);
}

/// One thread's prepared rows.
struct Workspace {
  size_t first_row;
  std::byte* rows;
  /// Room for a row that is padded to whole blocks.
  float* padded_row;
};

void prepare_rows(const float* input, const BlockProduct& product, const Tiles& tiles, const gemm::Block& block,
                  Workspace& space) {
  const size_t depth = product.shape.depth;
  const size_t padded = tiles.runs * tiles.run_depth;
  space.first_row = block.first_row;
  for (size_t row = 0; row < block.rows; ++row) {
    const float* values = input + (block.first_row + row) * depth;
    if (padded != depth) {
      std::fill(std::copy_n(values, depth, space.padded_row), space.padded_row + padded, 0.0F);
      values = space.padded_row;
    }
    (product.rounds_rows ? prepare_integer_row : prepare_float_row)(values, tiles,
                                                                    space.rows + row * tiles.runs * tiles.run_bytes);
  }
}

void multiply_block(const std::byte* prepared, const BlockProduct& product, const Tiles& tiles,
                    const gemm::Block& block, float* output) {
  const size_t row_bytes = tiles.runs * tiles.run_bytes;
  const size_t stride = panel_bytes(product.shape);
  const size_t begin = block.first_column / kPanelColumns;
  const size_t end = ceil_div(block.end_column(), kPanelColumns);
  const size_t tiled = block.rows - block.rows % kTileRows;
  for (size_t panel = begin; panel < end; ++panel) {
    for (size_t row = 0; row < tiled; row += kTileRows) {
      Totals totals;
      tiles.multiply(prepared + row * row_bytes, product.packed + panel * stride, totals);
      for (size_t r = 0; r < kTileRows; ++r)
        finish_row(totals.rows[r], product, block.first_row + row + r, panel * kPanelColumns, output);
    }
  }
  const size_t gap = ceil_div(end - begin, kTileRows);
  for (size_t panel = begin; panel < begin + gap; ++panel) {
    const size_t streams = ceil_div(end - panel, gap);
    for (size_t row = tiled; row < block.rows; ++row) {
      Totals totals;
      tiles.multiply_streams(prepared + row * row_bytes, product.packed + panel * stride, streams, gap * stride,
                             totals);
      for (size_t s = 0; s < streams; ++s)
        finish_row(totals.rows[s], product, block.first_row + row, (panel + s * gap) * kPanelColumns, output);
    }
  }
}

}  // namespace

int64_t BlockShape::packed_bytes() const {
  const int64_t block = checked_add(sizeof(BlockHeader), checked_mul(block_bytes(), kPanelColumns));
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
  const Tiles tiles(shape, product.rounds_rows);
  const size_t row_bytes = checked_size(checked_mul(tiles.runs, tiles.run_bytes)),
               padded = tiles.runs * tiles.run_depth;
  const gemm::Blocking blocking{
      .row_step = kTileRows,
      .column_step = kTileRows * kPanelColumns,
      .most_rows = round_up(kRowBlockBytes / (row_bytes + 1) + 1, 4 * kTileRows),
      .prepared = gemm::Prepared::Rows,
  };
  const gemm::Partition partition(rows, shape.columns, padded, blocking, thread_count());
  Scratch scratch;
  auto* const spaces = scratch.take<Workspace>(thread_count());
  for (size_t thread = 0; thread < thread_count(); ++thread) {
    spaces[thread] = {SIZE_MAX, scratch.take<std::byte>(checked_mul(std::min(rows, partition.block_rows()), row_bytes)),
                      scratch.take<float>(padded == shape.depth ? 0 : padded)};
  }
  partition.for_each_block([&](const gemm::Block& block, size_t thread) {
    Workspace& space = spaces[thread];
    if (space.first_row != block.first_row) prepare_rows(input, product, tiles, block, space);
    multiply_block(space.rows, product, tiles, block, output);
  });
}

}  // namespace onnxlens::kernels::block
