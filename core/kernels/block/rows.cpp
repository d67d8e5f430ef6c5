#include <bit>
#include <cmath>
#include <utility>

#include "kernels/block/layout.h"
#include "kernels/simd/vector_math.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::block {
namespace {

/// The sum of this many 8-bit values fits 16 bits.
constexpr size_t kLongestRun = 256;

/// Copies a row, each value divided by the power of two that its weight is masked out at.
void prepare_float_row(const float* row, const RowLayout& layout, std::byte* prepared) {
  const auto divisor = [&](size_t k) {
    return 1.0F / static_cast<float>(1U << (k % fields_in_place(layout.bits) * layout.bits));
  };
  const v128_t factors = wasm_f32x4_make(divisor(0), divisor(1), divisor(2), divisor(3));
  for (size_t run = 0; run < layout.runs; ++run, prepared += layout.run_bytes) {
    v128_t sum = wasm_f32x4_splat(0);
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < layout.run_depth; k += 4, row += 4) {
      const v128_t x = wasm_v128_load(row);
      sum = wasm_f32x4_add(sum, x);
      wasm_v128_store(prepared + sizeof(RunHeader) + 4 * k, wasm_f32x4_mul(x, factors));
    }
    *reinterpret_cast<RunHeader*>(prepared) = {
        1, std::bit_cast<uint32_t>(static_cast<float>(-layout.zero_point) * lane_sum(sum))};
  }
}

/// The largest magnitude of a multiple of sixteen values; NaN if there is one, since magnitudes order like their bits.
float largest_magnitude(const float* values, size_t count) {
  v128_t most = wasm_i32x4_splat(0);
#pragma clang loop unroll(disable)
  for (const float* end = values + count; values != end; values += int8::kVectorBytes) {
    const auto size = [&](size_t v) { return magnitude(wasm_v128_load(values + 4 * v)); };
    most = wasm_i32x4_max(most, wasm_i32x4_max(wasm_i32x4_max(size(0), size(1)), wasm_i32x4_max(size(2), size(3))));
  }
  most = wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 1, 0, 3, 2)), 0);
}

/// Shuffles sixteen values into the order that the fields of words of weights come out in.
v128_t field_order(size_t bits, size_t value_bits) {
  const size_t word_depth = 32 / bits, fields = value_bits / bits;
  const v128_t places = wasm_i8x16_make(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  // Within a word, a place is a field's number and then a lane's. Its value's depth has the two the other way round.
  const v128_t within = wasm_v128_and(places, wasm_u8x16_splat(word_depth - 1));
  const v128_t lane = wasm_v128_and(places, wasm_u8x16_splat(32 / value_bits - 1));
  const v128_t depth = wasm_v128_or(wasm_i8x16_shl(lane, std::countr_zero(fields)),
                                    wasm_u8x16_shr(within, std::countr_zero(32 / value_bits)));
  return wasm_v128_or(wasm_v128_xor(places, within), depth);
}

/// Rounds a row to 8 bits, in that order.
void prepare_integer_row(const float* row, const RowLayout& layout, std::byte* prepared) {
  const size_t value_bits = row_bits(layout.dot);
  const bool repeats_pairs = layout.repeats_pairs;
  const v128_t order = field_order(layout.bits, value_bits);
  const int8::CodeRounder round({0, -127, 127});
  float scale = 0;
  v128_t inverse = wasm_f32x4_splat(0);
  for (size_t run = 0, next_block = 0; run < layout.runs; ++run, prepared += layout.run_bytes) {
    if (run == next_block) {
      next_block += layout.runs_per_block;
      const float most = largest_magnitude(row, layout.run_depth * layout.runs_per_block);
      scale = most / 127;
      inverse = wasm_f32x4_splat(std::isnormal(scale) ? 127 / most : 0);
    }
    v128_t sum = wasm_i16x8_splat(0);
    std::byte* to = prepared + sizeof(RunHeader);
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < layout.run_depth; k += int8::kVectorBytes, row += int8::kVectorBytes) {
      const auto part = [&](int i) { return wasm_f32x4_mul(wasm_v128_load(row + 4 * i), inverse); };
      const v128_t codes = pick_bytes(round(part(0), part(1), part(2), part(3)), order);
      sum = wasm_i16x8_add(sum, wasm_i16x8_extadd_pairwise_i8x16(codes));
      const auto append = [&](v128_t values) { wasm_v128_store(std::exchange(to, to + int8::kVectorBytes), values); };
      if (value_bits == 16) {
        append(wasm_i16x8_extend_low_i8x16(codes));
        append(wasm_i16x8_extend_high_i8x16(codes));
      } else if (repeats_pairs) {
        append(wasm_i16x8_shuffle(codes, codes, 0, 0, 1, 1, 2, 2, 3, 3));
        append(wasm_i16x8_shuffle(codes, codes, 4, 4, 5, 5, 6, 6, 7, 7));
      } else {
        append(codes);
      }
    }
    sum = wasm_i16x8_add(sum, wasm_i32x4_shuffle(sum, sum, 2, 3, 0, 1));
    sum = wasm_i16x8_add(sum, wasm_i32x4_shuffle(sum, sum, 1, 0, 3, 2));
    const auto low = static_cast<uint32_t>(-layout.zero_point * wasm_i16x8_extract_lane(sum, 0));
    const auto high = static_cast<uint32_t>(-layout.zero_point * wasm_i16x8_extract_lane(sum, 1));
    const auto halves = [](uint32_t first, uint32_t second) { return (first & 0xFFFF) | second << 16; };
    *reinterpret_cast<RunHeader*>(prepared) =
        repeats_pairs ? RunHeader{scale / kLaneRowDivisor, halves(low + high, low + high)}
                      : RunHeader{scale, layout.dot == Dot::BytePairs ? halves(low, high) : low + high};
  }
}

Dot dot_for(const BlockProduct& product) {
  if (!product.rounds_rows) return Dot::Floats;
#ifdef ONNXLENS_RELAXED_SIMD
  if (has_byte_rows(product.shape.bits)) return prefers_byte_dots() ? Dot::ByteQuads : Dot::BytePairs;
#endif
  return Dot::SixteenBit;
}

int32_t zero_point_for(const BlockShape& shape, size_t rows) {
  if (!shape.has_zero_points) return 1 << (shape.bits - 1);
  return rows > kMostLoneRows ? (1 << shape.bits) - 1 : 1;
}

/// A whole run's sum fits one 16-bit lane only if the zero point is in the middle. A wide vector would hold a whole
/// panel of such lanes, which makes too narrow a tile, and older engines would spill.
bool suits_lane_tiles(const BlockShape& shape, size_t rows, Dot dot, size_t run_depth) {
  return dot == Dot::BytePairs && shape.bits == 4 && !shape.has_zero_points && run_depth == kLongestByteRun &&
         rows > kMostLoneRows && is_tall() && !is_wide();
}

}  // namespace

RowLayout::RowLayout(const BlockProduct& product, size_t rows)
    : bits(product.shape.bits),
      dot(dot_for(product)),
      zero_point(zero_point_for(product.shape, rows)),
      run_depth(row_bits(dot) == 8 ? kLongestByteRun : kLongestRun) {
  const BlockShape& shape = product.shape;
  while (shape.block_size % run_depth != 0) run_depth /= 2;
  runs_per_block = shape.block_size / run_depth;
  runs = shape.blocks() * runs_per_block;
  repeats_pairs = suits_lane_tiles(shape, rows, dot, run_depth);
  run_bytes = sizeof(RunHeader) + (repeats_pairs ? 2 : 1) * run_depth * row_bits(dot) / 8;
}

void RowLayout::prepare(const float* row, std::byte* prepared) const {
  (dot == Dot::Floats ? prepare_float_row : prepare_integer_row)(row, *this, prepared);
}

}  // namespace onnxlens::kernels::block
