// Many rows, rounded to 8 bits, against weights that are unpacked to the width of the rows' values.
#include <algorithm>

#include "base/checked.h"
#include "kernels/block/dot.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::block {
namespace {

size_t steps_of(const RowLayout& layout) { return layout.run_depth * row_bits(layout.dot) / 32; }

/// Each run becomes its scales, and then a word of each column for each word of a row's run. Weights that have zero
/// points of their own are moved to the one that the rows were prepared for.
[[gnu::noinline]] void unpack_panel(const Job& job, const std::byte* panel, std::byte* out) {
  const RowLayout& layout = job.layout;
  const size_t bits = layout.bits, value_bits = row_bits(layout.dot), words = layout.run_depth * bits / 32;
  const v128_t mask = wasm_u32x4_splat(field_mask(bits, value_bits));
  const v128_t each_value = wasm_u32x4_splat(field_mask(1, value_bits));
  const std::byte* header = nullptr;
  v128_t shifts[kPanelVectors] = {};
  for (size_t run = 0; run < layout.runs; ++run) {
    if (run % layout.runs_per_block == 0) {
      header = panel;
      panel += header_bytes(job.product.shape);
      for (size_t v = 0; job.product.shape.has_zero_points && v < kPanelVectors; ++v) {
        const v128_t zeros = wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(header + kScaleBytes + 4 * v));
        shifts[v] = wasm_i32x4_sub(mask, wasm_i32x4_mul(wasm_u32x4_extend_low_u16x8(zeros), each_value));
      }
    }
    Floats<kPanelVectors>::load(reinterpret_cast<const float*>(header)).store(reinterpret_cast<float*>(out));
    out += kScaleBytes;
#pragma clang loop unroll(disable)
    for (size_t word = 0; word < words; ++word, panel += kWordRowBytes) {
      v128_t codes[kPanelVectors];
      for (size_t v = 0; v < kPanelVectors; ++v) codes[v] = load_in_order(opaque(panel) + 16 * v);
#pragma clang loop unroll(disable)
      for (size_t shift = 0; shift < value_bits; shift += bits, out += kWordRowBytes) {
        std::byte* const to = opaque(out);
        for (size_t v = kPanelVectors; v-- > 0;)
          store_in_order(to + 16 * v, wasm_i32x4_add(wasm_v128_and(wasm_u32x4_shr(codes[v], shift), mask), shifts[v]));
      }
    }
  }
}

/// For `kVectors` vectors of columns. `kSteps` is the length of a run of byte pairs, or zero for any run.
template <Dot kDot, size_t kSteps, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const RowLayout& layout, const std::byte* const* first_rows,
                                     const std::byte* weights, float* totals) {
  const size_t steps = kSteps > 0 ? kSteps : steps_of(layout);
  const v128_t ones = held(wasm_i16x8_splat(1));
  const std::byte* rows[kTileRows];
  for (size_t r = 0; r < kTileRows; ++r) {
    rows[r] = first_rows[r];
    Floats<kVectors>::all(splat(0)).store(totals + r * kStripColumns);
  }
#pragma clang loop unroll(disable)
  for (const std::byte* end = rows[0] + layout.row_bytes(); rows[0] != end;) {
    v128_t sums[kTileRows][kVectors];
    weights = opaque(weights);
    for (size_t r = 0; r < kTileRows; ++r) {
      rows[r] = opaque(rows[r]);
      const v128_t start = wasm_v128_load32_splat(rows[r] + offsetof(RunHeader, start));
      for (v128_t& sum : sums[r]) sum = start;
    }
    if constexpr (kSteps > 0) {
      add_byte_run<kSteps, kWordRowBytes>(sums, rows, weights + kScaleBytes);
    } else {
      size_t step = 0;
#pragma clang loop unroll(disable)
      do add_tile_step<kDot>(sums, rows, step, weights + kScaleBytes + step * kWordRowBytes);
      while (++step != steps);
    }
    float* const out = opaque(totals);
    v128_t scales[kVectors];
    for (size_t v = 0; v < kVectors; ++v) scales[v] = load_in_order(weights + 16 * v);
    for (size_t r = 0; r < kTileRows; ++r) {
      const v128_t row_scale = wasm_v128_load32_splat(rows[r] + offsetof(RunHeader, scale));
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t sum = scaled_sums<kDot>(sums[r][v], ones, scales[v]);
        sums[r][v] = multiply_add(sum, row_scale, load_in_order(out + r * kStripColumns + 4 * v));
      }
      for (size_t v = kVectors; v-- > 0;) store_in_order(out + r * kStripColumns + 4 * v, sums[r][v]);
      rows[r] += sizeof(RunHeader) + 4 * steps;
    }
    weights += kScaleBytes + steps * kWordRowBytes;
  }
}

/// The usual run of bytes is unrolled. Older engines would spill if it were.
template <size_t kVectors>
TileFunction* tile_for([[maybe_unused]] const RowLayout& layout) {
  if constexpr (kIsRelaxed) {
    constexpr size_t kSteps = kLongestByteRun / 4;
    if (layout.dot == Dot::ByteQuads) return multiply_tile<Dot::ByteQuads, 0, kVectors>;
    if (layout.dot == Dot::BytePairs && steps_of(layout) == kSteps && is_tall())
      return multiply_tile<Dot::BytePairs, kSteps, kVectors>;
    if (layout.dot == Dot::BytePairs) return multiply_tile<Dot::BytePairs, 0, kVectors>;
  }
  return multiply_tile<Dot::SixteenBit, 0, kVectors>;
}

TileFunction* unpack(const Job& job, const std::byte* panel, std::byte* out) {
  if constexpr (kIsRelaxed) {
    if (job.layout.repeats_pairs) return unpack_for_lanes(job, panel, out);
  }
  unpack_panel(job, panel, out);
  return is_wide() ? tile_for<4>(job.layout) : tile_for<2>(job.layout);
}

}  // namespace

int64_t unpacked_panel_bytes(const RowLayout& layout) {
  return checked_mul(layout.runs, kScaleBytes + steps_of(layout) * kWordRowBytes) + kScaleBytes;
}

void multiply_tiles(const Job& job, std::byte* unpacked_panel, float* totals) {
  const gemm::Block& block = job.block;
  const gemm::Epilogue& epilogue = job.product.epilogue;
  const gemm::SplitActivation activation(epilogue.activation);
  const size_t stride = job.product.shape.columns, panel_size = panel_bytes(job.product.shape);
  const size_t tile_columns = is_wide() || job.layout.repeats_pairs ? kPanelColumns : kPanelColumns / 2;
  for (size_t first = block.first_column; first < block.end_column(); first += kStripColumns) {
    const size_t columns = std::min(kStripColumns, block.end_column() - first);
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      TileFunction* const multiply =
          unpack(job, job.product.packed + (first + column) / kPanelColumns * panel_size, unpacked_panel);
      for (size_t row = 0; row < block.rows; row += kTileRows) {
        // Missing rows repeat the last one.
        const std::byte* rows[kTileRows];
        for (size_t r = 0; r < kTileRows; ++r)
          rows[r] = job.rows + std::min(row + r, block.rows - 1) * job.layout.row_bytes();
#pragma clang loop unroll(disable)
        for (size_t part = 0; part < kPanelColumns; part += tile_columns)
          multiply(job.layout, rows, unpacked_panel + 4 * part, totals + row * kStripColumns + column + part);
      }
    }
    const size_t element = block.first_row * stride + first;
    activation.store_rows(totals, kStripColumns, epilogue.from(first, element), job.output + element, stride,
                          block.rows, columns);
  }
}

}  // namespace onnxlens::kernels::block
