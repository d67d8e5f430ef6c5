// Many rows, rounded to 8 bits, against weights that are unpacked to the width of the rows' values.
#include <algorithm>

#include "base/checked.h"
#include "kernels/block/layout.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::block {
namespace {

/// Starts one run of an unpacked panel. A word of each column follows, for each word of a row's run.
struct UnpackedHeader {
  float scales[kPanelColumns];
  /// In both halves of each word.
  uint32_t zero_points[kPanelColumns];
};

/// What is multiplied, and how wide its sums are.
enum class Dot : uint8_t { BytePairs, ByteQuads, SixteenBit };

/// Rows whose totals wait for the epilogue together.
constexpr size_t kBatchRows = 8 * kTileRows;
constexpr size_t kPanelVectors = kPanelColumns / 4;

size_t steps_of(const RowLayout& layout) { return layout.run_depth * layout.row_bits / 32; }

[[gnu::noinline]] void unpack_panel(const RowLayout& layout, const std::byte* panel, std::byte* out) {
  const size_t bits = layout.bits, fields = layout.row_bits / bits, words = steps_of(layout) / fields;
  const v128_t mask = wasm_u32x4_splat(field_mask(bits, layout.row_bits));
  const BlockHeader* header = nullptr;
  for (size_t run = 0; run < layout.runs; ++run) {
    if (run % layout.runs_per_block == 0) {
      header = reinterpret_cast<const BlockHeader*>(panel);
      panel += sizeof(BlockHeader);
    }
    auto& unpacked = *reinterpret_cast<UnpackedHeader*>(out);
    for (size_t column = 0; column < kPanelColumns; column += 4) {
      const v128_t zeros = wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(header->zero_points + column));
      store_in_order(unpacked.zero_points + column, wasm_i16x8_shuffle(zeros, zeros, 0, 0, 1, 1, 2, 2, 3, 3));
      store_in_order(unpacked.scales + column, load_in_order(header->scales + column));
    }
    out += sizeof(UnpackedHeader);
#pragma clang loop unroll(disable)
    for (size_t word = 0; word < words; ++word, panel += kWordRowBytes) {
      v128_t codes[kPanelVectors];
      for (size_t v = 0; v < kPanelVectors; ++v) codes[v] = load_in_order(opaque(panel) + 16 * v);
#pragma clang loop unroll(disable)
      for (size_t shift = 0; shift < layout.row_bits; shift += bits, out += kWordRowBytes) {
        std::byte* const to = opaque(out);
        for (size_t v = kPanelVectors; v-- > 0;)
          store_in_order(to + 16 * v, wasm_v128_and(wasm_u32x4_shr(codes[v], shift), mask));
      }
    }
  }
}

template <Dot kDot>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (kDot == Dot::BytePairs) return wasm_i16x8_add(sum, dot_byte_pairs(values, weights));
  if (kDot == Dot::ByteQuads) return add_byte_dots(values, weights, sum);
#endif
  return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(values, weights));
}

/// Adds the products of a tile of rows and `kVectors` vectors of columns to totals that are a panel's width apart.
template <Dot kDot, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const RowLayout& layout, const std::byte* const* first_rows,
                                     const std::byte* weights, float* totals) {
  // Runs of bytes have four or eight steps. Those of the plain build are a loop, since older engines gather the loads
  // of unrolled steps and spill.
  constexpr size_t kUnroll = kDot == Dot::SixteenBit ? 1 : 8;
  const size_t steps = steps_of(layout);
  const v128_t ones = held(wasm_i16x8_splat(1));
  const std::byte* rows[kTileRows];
  for (size_t r = 0; r < kTileRows; ++r) rows[r] = first_rows[r];
#pragma clang loop unroll(disable)
  for (const std::byte* end = rows[0] + layout.row_bytes(); rows[0] != end;) {
    // Sums start from minus the zero point's share, so 16-bit ones may wrap on the way but end on a true sum.
    v128_t sums[kTileRows][kVectors];
    weights = opaque(weights);
    for (size_t r = 0; r < kTileRows; ++r) {
      rows[r] = opaque(rows[r]);
      const v128_t half_sums = wasm_v128_load32_splat(rows[r] + offsetof(RunHeader, negated_half_sums));
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t zeros = load_in_order(weights + offsetof(UnpackedHeader, zero_points) + 16 * v);
        sums[r][v] = kDot == Dot::BytePairs ? wasm_i16x8_mul(zeros, half_sums) : wasm_i32x4_dot_i16x8(zeros, half_sums);
      }
    }
    size_t done = 0;
#pragma clang loop unroll(disable)
    do {
      const std::byte* const codes = opaque(weights + done * kWordRowBytes);
      const std::byte* values[kTileRows];
      for (size_t r = 0; r < kTileRows; ++r) values[r] = opaque(rows[r] + 4 * done);
#pragma clang loop unroll(full)
      for (size_t step = 0; step < kUnroll; ++step) {
        v128_t columns[kVectors];
        for (size_t v = 0; v < kVectors; ++v)
          columns[v] = load_in_order(codes + sizeof(UnpackedHeader) + step * kWordRowBytes + 16 * v);
        for (size_t r = 0; r < kTileRows; ++r) {
          const v128_t x = wasm_v128_load32_splat(values[r] + sizeof(RunHeader) + 4 * step);
          for (size_t v = 0; v < kVectors; ++v) {
            sums[r][v] = accumulate<kDot>(sums[r][v], x, columns[v]);
            int8::pin(sums[r][v]);
          }
        }
        if (kDot != Dot::SixteenBit && step == 3 && steps == 4) break;
      }
      done += kUnroll;
    } while (kDot == Dot::SixteenBit && done != steps);
    float* const out = opaque(totals);
    v128_t scales[kVectors];
    for (size_t v = 0; v < kVectors; ++v) scales[v] = load_in_order(weights + 16 * v);
    for (size_t r = 0; r < kTileRows; ++r) {
      const v128_t row_scale = wasm_v128_load32_splat(rows[r]);
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t words = kDot == Dot::BytePairs ? wasm_i32x4_dot_i16x8(sums[r][v], ones) : sums[r][v];
        const v128_t scaled = wasm_f32x4_mul(wasm_f32x4_convert_i32x4(words), row_scale);
        sums[r][v] = multiply_add(scaled, scales[v], load_in_order(out + r * kPanelColumns + 4 * v));
      }
      for (size_t v = kVectors; v-- > 0;) store_in_order(out + r * kPanelColumns + 4 * v, sums[r][v]);
      rows[r] += sizeof(RunHeader) + 4 * steps;
    }
    weights += sizeof(UnpackedHeader) + steps * kWordRowBytes;
  }
}

template <size_t kVectors>
auto tile_for([[maybe_unused]] const RowLayout& layout) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (layout.row_bits == 8)
    return prefers_byte_dots() ? multiply_tile<Dot::ByteQuads, kVectors> : multiply_tile<Dot::BytePairs, kVectors>;
#endif
  return multiply_tile<Dot::SixteenBit, kVectors>;
}

}  // namespace

int64_t unpacked_panel_bytes(const RowLayout& layout) {
  return checked_mul(layout.runs, sizeof(UnpackedHeader) + steps_of(layout) * kWordRowBytes);
}

void multiply_tiles(const Job& job, std::byte* room) {
  const gemm::Block& block = job.block;
  const gemm::Epilogue& epilogue = job.product.epilogue;
  const gemm::SplitActivation activation(epilogue.activation);
  const size_t stride = job.product.shape.columns;
  const size_t tile_columns = is_wide() ? kPanelColumns : kPanelColumns / 2;
  const auto multiply = is_wide() ? tile_for<4>(job.layout) : tile_for<2>(job.layout);
  for (size_t column = block.first_column; column < block.end_column(); column += kPanelColumns) {
    unpack_panel(job.layout, job.product.packed + column / kPanelColumns * panel_bytes(job.product.shape), room);
    for (size_t first = 0; first < block.rows; first += kBatchRows) {
      const size_t count = std::min(kBatchRows, block.rows - first);
      alignas(32) float totals[kBatchRows][kPanelColumns] = {};
      for (size_t row = 0; row < count; row += kTileRows) {
        // Missing rows repeat the last one.
        const std::byte* rows[kTileRows];
        for (size_t r = 0; r < kTileRows; ++r)
          rows[r] = job.rows + (first + std::min(row + r, count - 1)) * job.layout.row_bytes();
#pragma clang loop unroll(disable)
        for (size_t part = 0; part < kPanelColumns; part += tile_columns)
          multiply(job.layout, rows, room + 4 * part, totals[row] + part);
      }
      const size_t element = (block.first_row + first) * stride + column;
      activation.store_rows(totals[0], kPanelColumns, epilogue.from(column, element), job.output + element, stride,
                            count, std::min(kPanelColumns, block.end_column() - column));
    }
  }
}

}  // namespace onnxlens::kernels::block
