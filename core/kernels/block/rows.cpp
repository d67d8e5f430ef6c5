#include <bit>
#include <cmath>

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

/// The largest magnitude; NaN if there is one, since magnitudes order like their bits.
float largest_magnitude(const float* values, size_t count) {
  v128_t most = wasm_i32x4_splat(0);
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < count; k += 4) most = wasm_i32x4_max(most, wasm_f32x4_abs(wasm_v128_load(values + k)));
  most = wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 2, 3, 0, 1));
  return wasm_f32x4_extract_lane(wasm_i32x4_max(most, wasm_i32x4_shuffle(most, most, 1, 0, 3, 2)), 0);
}

/// Rounds a row to 8 bits, in the order that the fields of a word of weights come out in.
void prepare_integer_row(const float* row, const RowLayout& layout, std::byte* prepared) {
  const size_t word_depth = 32 / layout.bits, value_bits = row_bits(layout.dot), lanes = 32 / value_bits;
  uint8_t order[int8::kVectorBytes];
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < int8::kVectorBytes; ++at) {
    const size_t within = at % word_depth;
    order[at] = at - within + within % lanes * (word_depth / lanes) + within / lanes;
  }
  const int8::CodeRounder round({0, -127, 127});
  float scale = 0;
  v128_t inverse = wasm_f32x4_splat(0);
  const size_t run_bytes = layout.run_bytes / layout.copies;
  for (size_t run = 0; run < layout.runs; ++run, prepared += run_bytes) {
    if (run % layout.runs_per_block == 0) {
      const float most = largest_magnitude(row, layout.run_depth * layout.runs_per_block);
      scale = most / 127;
      inverse = wasm_f32x4_splat(std::isnormal(scale) ? 127 / most : 0);
    }
    v128_t sum = wasm_i16x8_splat(0);
    std::byte* to = prepared + sizeof(RunHeader);
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < layout.run_depth; k += int8::kVectorBytes, row += int8::kVectorBytes, to += 2 * value_bits) {
      const auto part = [&](int i) { return wasm_f32x4_mul(wasm_v128_load(row + 4 * i), inverse); };
      const v128_t codes = wasm_i8x16_swizzle(round(part(0), part(1), part(2), part(3)), wasm_v128_load(order));
      sum = wasm_i16x8_add(sum, wasm_i16x8_extadd_pairwise_i8x16(codes));
      wasm_v128_store(to, value_bits == 8 ? codes : wasm_i16x8_extend_low_i8x16(codes));
      if (value_bits == 16) wasm_v128_store(to + int8::kVectorBytes, wasm_i16x8_extend_high_i8x16(codes));
    }
    sum = wasm_i16x8_add(sum, wasm_i32x4_shuffle(sum, sum, 2, 3, 0, 1));
    sum = wasm_i16x8_add(sum, wasm_i32x4_shuffle(sum, sum, 1, 0, 3, 2));
    const auto low = static_cast<uint32_t>(-layout.zero_point * wasm_i16x8_extract_lane(sum, 0));
    const auto high = static_cast<uint32_t>(-layout.zero_point * wasm_i16x8_extract_lane(sum, 1));
    *reinterpret_cast<RunHeader*>(prepared) = {scale,
                                               layout.dot == Dot::BytePairs ? (low & 0xFFFF) | high << 16 : low + high};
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

}  // namespace

RowLayout::RowLayout(const BlockProduct& product, size_t rows)
    : bits(product.shape.bits),
      dot(dot_for(product)),
      zero_point(zero_point_for(product.shape, rows)),
      copies(rows <= kMostLoneRows && is_spread(dot) ? 4 : 1),
      run_depth(row_bits(dot) == 8 ? kLongestByteRun : kLongestRun) {
  const BlockShape& shape = product.shape;
  while (shape.block_size % run_depth != 0) run_depth /= 2;
  runs_per_block = shape.block_size / run_depth;
  runs = shape.blocks() * runs_per_block;
  run_bytes = copies * (sizeof(RunHeader) + run_depth * row_bits(dot) / 8);
}

void RowLayout::prepare(const float* row, std::byte* prepared) const {
  (dot == Dot::Floats ? prepare_float_row : prepare_integer_row)(row, *this, prepared);
#pragma clang loop unroll(disable)
  for (size_t word = copies > 1 ? row_bytes() / 16 : 0; word-- > 0;)
    wasm_v128_store(prepared + 16 * word, wasm_v128_load32_splat(prepared + 4 * word));
}

}  // namespace onnxlens::kernels::block
