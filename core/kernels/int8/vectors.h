#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/int8/quantize.h"
#include "kernels/simd/vector_math.h"

// Vector helpers that the kernels on 8-bit data share.
namespace onnxlens::kernels::int8 {

inline constexpr size_t kVectorBytes = 16;

/// memcpy for short runs: engines leave wasm to execute `memory.copy`.
inline void copy_short(const uint8_t* from, size_t count, uint8_t* to) {
  if (count >= kVectorBytes) {
    const size_t last = count - kVectorBytes;
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < last; at += kVectorBytes) {
      pin(at);
      wasm_v128_store(to + at, wasm_v128_load(from + at));
    }
    wasm_v128_store(to + last, wasm_v128_load(from + last));
  } else if (count >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + count - 8, from + count - 8, 8);
  } else if (count >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + count - 4, from + count - 4, 4);
  } else if (count > 0) {
    to[0] = from[0];
    to[count / 2] = from[count / 2];
    to[count - 1] = from[count - 1];
  }
}

/// Transposes four vectors of four 32-bit words.
inline void transpose_words(v128_t (&v)[4]) {
  const v128_t low01 = wasm_i32x4_shuffle(v[0], v[1], 0, 4, 1, 5), high01 = wasm_i32x4_shuffle(v[0], v[1], 2, 6, 3, 7);
  const v128_t low23 = wasm_i32x4_shuffle(v[2], v[3], 0, 4, 1, 5), high23 = wasm_i32x4_shuffle(v[2], v[3], 2, 6, 3, 7);
  v[0] = wasm_i64x2_shuffle(low01, low23, 0, 2);
  v[1] = wasm_i64x2_shuffle(low01, low23, 1, 3);
  v[2] = wasm_i64x2_shuffle(high01, high23, 0, 2);
  v[3] = wasm_i64x2_shuffle(high01, high23, 1, 3);
}

inline int32_t sum_words(v128_t v) {
  v = wasm_i32x4_add(v, wasm_i32x4_shuffle(v, v, 2, 3, 0, 1));
  return wasm_i32x4_extract_lane(wasm_i32x4_add(v, wasm_i32x4_shuffle(v, v, 1, 0, 3, 2)), 0);
}

/// Turns sixteen floats, already divided by their scale, into codes.
class CodeRounder {
 public:
  explicit CodeRounder(const CodeRange& range)
      : lowest_(held(wasm_f32x4_splat(static_cast<float>(range.lowest - range.zero_point)))),
        most_steps_(held(wasm_u8x16_splat(static_cast<uint8_t>(range.highest - range.lowest)))),
        rounder_(held(wasm_i32x4_splat(kRounderBits))),
        origin_(held(wasm_i32x4_splat(kRounderBits + range.lowest - range.zero_point))),
        first_code_(held(wasm_i8x16_splat(static_cast<int8_t>(range.lowest)))) {}

  v128_t operator()(v128_t a, v128_t b, v128_t c, v128_t d) const {
    const v128_t steps = wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(steps_up(a), steps_up(b)),
                                                 wasm_i16x8_narrow_i32x4(steps_up(c), steps_up(d)));
    return wasm_i8x16_add(wasm_u8x16_min(steps, most_steps_), first_code_);
  }

 private:
  /// 1.5 * 2^23: a sum with it is rounded to an integer, halves to even, and holds that integer in its low bits.
  static constexpr int32_t kRounderBits = 0x4B400000;

  /// Too large a value gives too large an integer, which narrowing saturates.
  v128_t steps_up(v128_t x) const {
    return wasm_i32x4_sub(wasm_f32x4_add(wasm_f32x4_pmax(lowest_, x), rounder_), origin_);
  }

  v128_t lowest_, most_steps_, rounder_, origin_, first_code_;
};

/// Turns sixteen codes into floats that hold their distance from the zero point.
class CodeWidener {
 public:
  explicit CodeWidener(const CodeOrigin& origin)
      : flip_(wasm_u8x16_splat(origin.sign_flip())),
        zero_(wasm_i16x8_splat(static_cast<int16_t>(origin.unsigned_zero_point()))) {}

  void operator()(v128_t codes, v128_t (&floats)[4]) const {
    codes = wasm_v128_xor(codes, flip_);
    const v128_t low = wasm_i16x8_sub(wasm_u16x8_extend_low_u8x16(codes), zero_);
    const v128_t high = wasm_i16x8_sub(wasm_u16x8_extend_high_u8x16(codes), zero_);
    floats[0] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(low));
    floats[1] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_high_i16x8(low));
    floats[2] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_low_i16x8(high));
    floats[3] = wasm_f32x4_convert_i32x4(wasm_i32x4_extend_high_i16x8(high));
  }

 private:
  v128_t flip_, zero_;
};

}  // namespace onnxlens::kernels::int8
