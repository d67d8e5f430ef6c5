#include "kernels/block_tiles.h"

namespace onnxlens::kernels {
namespace {

/// The relaxed byte product needs weights of at most seven bits.
constexpr size_t integer_row_bits([[maybe_unused]] size_t bits) {
#ifdef __wasm_relaxed_simd__
  if (bits < 8) return 8;
#endif
  return 16;
}

/// Sums of bytes times 4-bit weights fit 16 bits for this depth.
constexpr size_t kLongestByteRun = 32;
constexpr size_t kLongestRun = 256;

template <size_t kRowBits>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
#ifdef __wasm_relaxed_simd__
  if (kRowBits == 8) return wasm_i16x8_add(sum, wasm_i16x8_relaxed_dot_i8x16_i7x16(values, weights));
#endif
  if (kRowBits == 16) return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(values, weights));
  return multiply_add(values, weights, sum);
}

/// Seeing that the lanes are not negative, the compiler would pick the unsigned conversion, which x86 lacks.
v128_t field_as_float(v128_t field) {
  pin(field);
  return wasm_f32x4_convert_i32x4(field);
}

template <size_t kRowBits>
v128_t sum_as_float(v128_t sum) {
  if (kRowBits == 32) return sum;
  return wasm_f32x4_convert_i32x4(kRowBits == 8 ? wasm_i32x4_extadd_pairwise_i16x8(sum) : sum);
}

/// Multiplies `kRows` rows by `kVectors` vectors of a panel's columns, from `column` on.
template <size_t kBits, size_t kRowBits, size_t kRows, size_t kVectors>
[[gnu::noinline]] void multiply_tile(const BlockTiles& tiles, const std::byte* first_row, const std::byte* panel,
                                     size_t column, float* totals) {
  // Each round takes `kMasks` fields from every lane of a word, then shifts them out.
  constexpr size_t kMasks = kRowBits == 32 ? fields_in_place(kBits) : 1, kRounds = kRowBits / kBits / kMasks;
  constexpr uint32_t kField = ((1U << kBits) - 1) * (kRowBits == 32 ? 1 : kRowBits == 16 ? 0x00010001 : 0x01010101);
  v128_t masks[kMasks];
  for (size_t m = 0; m < kMasks; ++m) {
    masks[m] = wasm_u32x4_splat(kField << (m * kBits));
    pin(masks[m]);
  }
  const std::byte* rows[kRows];
  for (size_t r = 0; r < kRows; ++r) {
    rows[r] = first_row + r * tiles.runs * tiles.run_bytes;
    for (size_t v = 0; v < kVectors; ++v) wasm_v128_store(totals + r * kBlockColumns + 4 * v, wasm_f32x4_splat(0));
  }
  const size_t run_bytes = tiles.run_depth * kBits / 8 * kBlockColumns, runs_per_block = tiles.runs_per_block;
  const size_t values_bytes = tiles.run_bytes;
  const std::byte *header = nullptr, *codes = panel + 4 * column;
  for (size_t runs = tiles.runs, left_in_block = 0; runs > 0; --runs, --left_in_block) {
    if (left_in_block == 0) {
      left_in_block = runs_per_block;
      header = codes;
      codes += sizeof(BlockHeader);
    }
    v128_t sums[kRows][kVectors];
    for (auto& row : sums) {
      for (v128_t& sum : row) sum = wasm_i32x4_splat(0);
    }
    const std::byte* end = codes + run_bytes;
#pragma clang loop unroll(disable)
    do {
      pin(codes);
      for (auto& row : rows) pin(row);
      v128_t words[kVectors];
      for (size_t v = 0; v < kVectors; ++v) words[v] = wasm_v128_load(codes + v * kVectorBytes);
#pragma clang loop unroll(full)
      for (size_t step = 0; step < kRounds * kMasks; ++step) {
        v128_t weights[kVectors];
        for (size_t v = 0; v < kVectors; ++v) {
          if (step > 0 && step % kMasks == 0) words[v] = wasm_u32x4_shr(words[v], kMasks * kBits);
          weights[v] = wasm_v128_and(words[v], masks[step % kMasks]);
          if (kRowBits == 32) weights[v] = field_as_float(weights[v]);
        }
        for (size_t r = 0; r < kRows; ++r) {
          const v128_t values = wasm_v128_load32_splat(rows[r] + sizeof(RunHeader) + 4 * step);
          for (size_t v = 0; v < kVectors; ++v) {
            sums[r][v] = accumulate<kRowBits>(sums[r][v], values, weights[v]);
            pin(sums[r][v]);
          }
        }
      }
      for (auto& row : rows) row += 4 * kRounds * kMasks;
      codes += 4 * kBlockColumns;
    } while (codes != end);
    for (auto& row : rows) row += sizeof(RunHeader);
    pin(totals);
    for (size_t v = 0; v < kVectors; ++v) {
      const v128_t scales = wasm_v128_load(header + v * kVectorBytes);
      const v128_t zero_bytes = wasm_v128_load32_zero(header + offsetof(BlockHeader, zero_points) - 3 * column + 4 * v);
      const v128_t zeros = field_as_float(wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(zero_bytes)));
      for (size_t r = 0; r < kRows; ++r) {
        const auto* run = reinterpret_cast<const RunHeader*>(rows[r] - values_bytes);
        v128_t sum = multiply_add(zeros, wasm_v128_load32_splat(&run->negated_sum), sum_as_float<kRowBits>(sums[r][v]));
        if (kRowBits != 32) sum = wasm_f32x4_mul(sum, wasm_v128_load32_splat(&run->scale));
        float* total = totals + r * kBlockColumns + 4 * v;
        wasm_v128_store(total, multiply_add(sum, scales, wasm_v128_load(total)));
      }
    }
  }
}

using Tile = void (*)(const BlockTiles&, const std::byte*, const std::byte*, size_t, float*);

template <size_t kBits>
Tile select_tile(bool is_float, bool is_whole) {
  constexpr size_t kIntegerBits = integer_row_bits(kBits);
  const Tile one_row = is_float ? multiply_tile<kBits, 32, 1, 4> : multiply_tile<kBits, kIntegerBits, 1, 4>;
  const Tile whole =
      is_float ? multiply_tile<kBits, 32, kBlockTileRows, 2> : multiply_tile<kBits, kIntegerBits, kBlockTileRows, 2>;
  return is_whole ? whole : one_row;
}

}  // namespace

BlockTiles::BlockTiles(const BlockShape& shape, bool rounds_rows)
    : bits(shape.bits),
      row_bits(rounds_rows ? integer_row_bits(bits) : 32),
      run_depth(row_bits == 8 ? kLongestByteRun : kLongestRun) {
  while (shape.block_size % run_depth != 0) run_depth /= 2;
  runs_per_block = shape.block_size / run_depth;
  runs = shape.blocks() * runs_per_block;
  run_bytes = sizeof(RunHeader) + run_depth * row_bits / 8;
}

void BlockTiles::multiply(const std::byte* rows, size_t count, const std::byte* panel, BlockTotals& totals) const {
  const auto select = bits == 2 ? select_tile<2> : bits == 4 ? select_tile<4> : select_tile<8>;
  const Tile tile = select(row_bits == 32, count == kBlockTileRows);
  if (count == kBlockTileRows) {
    for (size_t column = 0; column < kBlockColumns; column += 8)
      tile(*this, rows, panel, column, totals.rows[0] + column);
  } else {
    for (size_t r = 0; r < count; ++r) tile(*this, rows + r * runs * run_bytes, panel, 0, totals.rows[r]);
  }
}

}  // namespace onnxlens::kernels
