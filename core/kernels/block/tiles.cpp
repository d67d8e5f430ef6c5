#include "kernels/block/tiles.h"

#include <iterator>

namespace onnxlens::kernels::block {
namespace {

/// The relaxed byte product needs weights of at most seven bits.
constexpr size_t integer_row_bits([[maybe_unused]] size_t bits) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (bits < 8) return 8;
#endif
  return 16;
}

/// How many fields are taken from every lane of a word before they are shifted out.
constexpr size_t mask_count(size_t bits, size_t row_bits) { return row_bits == 32 ? fields_in_place(bits) : 1; }

/// Sums of bytes times 4-bit weights fit 16 bits for this depth.
constexpr size_t kLongestByteRun = 32;
constexpr size_t kLongestRun = 256;

template <size_t kRowBits>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (kRowBits == 8) return wasm_i16x8_add(sum, dot_byte_pairs(values, weights));
#endif
  if (kRowBits == 16) return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(values, weights));
  return multiply_add(values, weights, sum);
}

/// Seeing that the lanes are not negative, the compiler would pick the unsigned conversion, which x86 lacks.
v128_t field_as_float(v128_t field) {
  int8::pin(field);
  return wasm_f32x4_convert_i32x4(field);
}

template <size_t kRowBits>
v128_t sum_as_float(v128_t sum) {
  if (kRowBits == 32) return sum;
  return wasm_f32x4_convert_i32x4(kRowBits == 8 ? wasm_i32x4_extadd_pairwise_i16x8(sum) : sum);
}

/// Which part of the weights a tile reads: some columns of a panel and, for one row, of others `gap` bytes apart.
struct TileWeights {
  const std::byte* panel;
  size_t column = 0;
  size_t streams = 1;
  size_t gap = 0;
};

/// Sums one run of `kRows` rows, `stride` bytes apart, with `kVectors` vectors of columns.
template <size_t kBits, size_t kRowBits, size_t kRows, size_t kVectors>
[[gnu::always_inline]] inline void sum_run(const std::byte* first_row, size_t stride, const std::byte* codes,
                                           const std::byte* end, const v128_t* masks, v128_t (&sums)[kRows][kVectors]) {
  constexpr size_t kMasks = mask_count(kBits, kRowBits), kSteps = kRowBits / kBits;
  const std::byte* rows[kRows];
  for (size_t r = 0; r < kRows; ++r) rows[r] = first_row + r * stride + sizeof(RunHeader);
#pragma clang loop unroll(disable)
  do {
    v128_t words[kVectors];
    for (size_t v = 0; v < kVectors; ++v) words[v] = wasm_v128_load(codes + v * int8::kVectorBytes);
#pragma clang loop unroll(full)
    for (size_t step = 0; step < kSteps; ++step) {
      v128_t weights[kVectors];
      for (size_t v = 0; v < kVectors; ++v) {
        if (step > 0 && step % kMasks == 0) words[v] = wasm_u32x4_shr(words[v], kMasks * kBits);
        weights[v] = wasm_v128_and(words[v], masks[step % kMasks]);
        if (kRowBits == 32) weights[v] = field_as_float(weights[v]);
      }
      for (size_t r = 0; r < kRows; ++r) {
        const v128_t values = wasm_v128_load32_splat(rows[r] + 4 * step);
        for (size_t v = 0; v < kVectors; ++v) {
          sums[r][v] = accumulate<kRowBits>(sums[r][v], values, weights[v]);
          int8::pin(sums[r][v]);
        }
      }
    }
    for (auto& row : rows) row += 4 * kSteps;
    codes += 4 * kPanelColumns;
  } while (codes != end);
}

template <size_t kBits, size_t kRowBits, size_t kRows, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const Tiles& tiles, const std::byte* row, const TileWeights& weights,
                                     Totals& totals) {
  constexpr uint32_t kField = ((1U << kBits) - 1) * (kRowBits == 32 ? 1 : kRowBits == 16 ? 0x00010001 : 0x01010101);
  v128_t masks[mask_count(kBits, kRowBits)];
  for (size_t m = 0; m < std::size(masks); ++m) {
    masks[m] = wasm_u32x4_splat(kField << (m * kBits));
    int8::pin(masks[m]);
  }
  const size_t code_bytes = tiles.run_depth * kBits / 8 * kPanelColumns, runs_per_block = tiles.runs_per_block;
  const size_t run_bytes = tiles.run_bytes, stride = tiles.runs * run_bytes;
  const size_t column = weights.column, streams = kRows == 1 ? weights.streams : 1, gap = weights.gap;
  const std::byte *header = nullptr, *codes = weights.panel;
  for (size_t runs = tiles.runs, left_in_block = 0; runs > 0;
       --runs, --left_in_block, row += run_bytes, codes += code_bytes) {
    if (left_in_block == 0) {
      left_in_block = runs_per_block;
      header = codes;
      codes += sizeof(BlockHeader);
    }
#pragma clang loop unroll(disable)
    for (size_t stream = 0; stream < streams; ++stream) {
      v128_t sums[kRows][kVectors] = {};
      const std::byte* first_code = codes + stream * gap + 4 * column;
      sum_run<kBits, kRowBits>(row, stride, first_code, first_code + code_bytes, masks, sums);
      const auto& block = *reinterpret_cast<const BlockHeader*>(header + stream * gap);
      const float* scales = block.scales + column;
      const uint8_t* zero_points = block.zero_points + column;
      float* first_total = totals.rows[stream] + column;
      int8::pin(first_total);
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t scale = wasm_v128_load(scales + 4 * v), zero_halves = wasm_u16x8_load8x8(zero_points + v / 2 * 8);
        const v128_t zeros = field_as_float(v % 2 == 0 ? wasm_u32x4_extend_low_u16x8(zero_halves)
                                                       : wasm_u32x4_extend_high_u16x8(zero_halves));
        for (size_t r = 0; r < kRows; ++r) {
          const auto* run = reinterpret_cast<const RunHeader*>(row + r * stride);
          v128_t sum =
              multiply_add(zeros, wasm_v128_load32_splat(&run->negated_sum), sum_as_float<kRowBits>(sums[r][v]));
          if (kRowBits != 32) sum = wasm_f32x4_mul(sum, wasm_v128_load32_splat(&run->scale));
          float* total = first_total + r * kPanelColumns + 4 * v;
          wasm_v128_store(total, multiply_add(sum, scale, wasm_v128_load(total)));
        }
      }
    }
  }
}

using Tile = void (*)(const Tiles&, const std::byte*, const TileWeights&, Totals&);

template <size_t kBits>
Tile tile_for_width(bool is_float, bool is_whole) {
  constexpr size_t kIntegerBits = integer_row_bits(kBits);
  const Tile one_row = is_float ? multiply_tile<kBits, 32, 1, 4> : multiply_tile<kBits, kIntegerBits, 1, 4>;
  const Tile whole =
      is_float ? multiply_tile<kBits, 32, kTileRows, 2> : multiply_tile<kBits, kIntegerBits, kTileRows, 2>;
  return is_whole ? whole : one_row;
}

Tile select_tile(const Tiles& tiles, bool is_whole) {
  const auto select = tiles.bits == 2 ? tile_for_width<2> : tiles.bits == 4 ? tile_for_width<4> : tile_for_width<8>;
  return select(tiles.row_bits == 32, is_whole);
}

}  // namespace

Tiles::Tiles(const BlockShape& shape, bool rounds_rows)
    : bits(shape.bits),
      row_bits(rounds_rows ? integer_row_bits(bits) : 32),
      run_depth(row_bits == 8 ? kLongestByteRun : kLongestRun) {
  while (shape.block_size % run_depth != 0) run_depth /= 2;
  runs_per_block = shape.block_size / run_depth;
  runs = shape.blocks() * runs_per_block;
  run_bytes = sizeof(RunHeader) + run_depth * row_bits / 8;
}

void Tiles::multiply(const std::byte* rows, const std::byte* panel, Totals& totals) const {
  for (size_t column = 0; column < kPanelColumns; column += 8)
    select_tile(*this, true)(*this, rows, {panel, column}, totals);
}

void Tiles::multiply_streams(const std::byte* row, const std::byte* panel, size_t streams, size_t gap,
                             Totals& totals) const {
  select_tile(*this, false)(*this, row, {panel, 0, streams, gap}, totals);
}

}  // namespace onnxlens::kernels::block
