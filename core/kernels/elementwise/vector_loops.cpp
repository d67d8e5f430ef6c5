#include "kernels/elementwise/vector_loops.h"

#include <bit>
#include <cmath>

#include "kernels/elementwise/double_math.h"
#include "kernels/elementwise/extremes.h"
#include "kernels/elementwise/scalar_rows.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum BinaryFunction;
using enum ElementType;

template <class Function>
[[gnu::noinline]] void loop(VectorRow a, VectorRow b, std::byte* out, size_t vectors) {
#pragma clang loop unroll(disable)
  for (const std::byte* end = out + vectors * kVectorSize; out != end; out += kVectorSize) {
    wasm_v128_store(out, Function()(wasm_v128_load(a.data), wasm_v128_load(b.data)));
    a.data += a.step;
    b.data += b.step;
  }
}

template <class Function>
VectorLoop loop_of(Function /*function*/) {
  return loop<Function>;
}

// The loop that computes an expression of the vectors `a` and `b`.
#define LOOP(expression) loop_of([](v128_t a, v128_t b) { return expression; })

v128_t as_flags(v128_t bytes) { return wasm_u8x16_min(bytes, held(wasm_i8x16_splat(1))); }

/// The lanes that `vector_power` does not cover go through libm.
[[gnu::noinline]] v128_t mend_powers(v128_t base, v128_t exponent, v128_t power, v128_t is_covered) {
  float bases[4], exponents[4], powers[4];
  wasm_v128_store(bases, base);
  wasm_v128_store(exponents, exponent);
  wasm_v128_store(powers, power);
  for (uint32_t left = wasm_i32x4_bitmask(wasm_v128_not(is_covered)); left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    powers[lane] = std::pow(bases[lane], exponents[lane]);
  }
  return wasm_v128_load(powers);
}

v128_t any_power(v128_t base, v128_t exponent) {
  // Zeros are too common, as the black of a picture, to be left to libm.
  const v128_t gives_zero = wasm_v128_and(wasm_i32x4_eq(base, splat(0)), wasm_f32x4_gt(exponent, splat(0)));
  const v128_t is_covered = wasm_v128_or(covers_power(base, exponent), gives_zero);
  const v128_t power = wasm_v128_andnot(vector_power(base, exponent), gives_zero);
  return wasm_i32x4_all_true(is_covered) ? power : mend_powers(base, exponent, power, is_covered);
}

v128_t whole_power(v128_t base, int32_t exponent) {
  const v128_t one = both(1);
  v128_t squares[] = {base, high_lanes(base)}, powers[] = {one, one};
  for (v128_t& square : squares) square = wasm_f64x2_promote_low_f32x4(square);
  for (int32_t bits = std::abs(exponent); bits != 0; bits >>= 1) {
    for (size_t i = 0; i < 2; ++i) {
      if ((bits & 1) != 0) powers[i] = wasm_f64x2_mul(powers[i], squares[i]);
      squares[i] = wasm_f64x2_mul(squares[i], squares[i]);
    }
  }
  for (v128_t& power : powers) power = wasm_f32x4_demote_f64x2_zero(exponent < 0 ? wasm_f64x2_div(one, power) : power);
  return wasm_i64x2_shuffle(powers[0], powers[1], 0, 2);
}

v128_t multiply_bytes(v128_t a, v128_t b) {
  const v128_t high = held(wasm_i16x8_splat(-0x100));
  return wasm_v128_bitselect(wasm_i16x8_mul(wasm_u16x8_shr(a, 8), wasm_v128_and(b, high)), wasm_i16x8_mul(a, b), high);
}

/// Doubles hold 32-bit integers exactly, and their quotient cannot round up to the next whole number.
template <bool kIsSigned = true>
v128_t divide_words(v128_t a, v128_t b) {
  const auto low_quotients = [](v128_t x, v128_t y) {
    const auto doubles = [](v128_t words) {
      return kIsSigned ? wasm_f64x2_convert_low_i32x4(words) : wasm_f64x2_convert_low_u32x4(words);
    };
    const v128_t quotient = wasm_f64x2_div(doubles(x), doubles(y));
    // Adding this leaves the integer in the low word, wrapped. An infinity leaves zero there.
    return wasm_f64x2_add(wasm_f64x2_trunc(quotient), both(kWholeBias));
  };
  return wasm_i32x4_shuffle(low_quotients(a, b), low_quotients(high_lanes(a), high_lanes(b)), 0, 2, 4, 6);
}

template <bool kIsSigned = true>
v128_t words_remainder(v128_t a, v128_t b) {
  return wasm_i32x4_sub(a, wasm_i32x4_mul(divide_words<kIsSigned>(a, b), b));
}

/// With the divisor's sign.
v128_t words_modulo(v128_t a, v128_t b) {
  const v128_t rest = words_remainder(a, b);
  const v128_t has_other_sign =
      wasm_v128_andnot(wasm_i32x4_shr(wasm_v128_xor(rest, b), 31), wasm_i32x4_eq(rest, splat(0)));
  return wasm_i32x4_add(rest, wasm_v128_and(b, has_other_sign));
}

/// Div or Mod of int64, in doubles until it meets a number too large for them.
template <BinaryFunction kFunction>
[[gnu::noinline]] void divide_longs(VectorRow a, VectorRow b, std::byte* out, size_t vectors) {
  const v128_t bias = both(kWholeBias), limit = held(wasm_i64x2_splat(int64_t{1} << 50));
#pragma clang loop unroll(disable)
  for (; vectors > 0; --vectors, a.data += a.step, b.data += b.step, out += kVectorSize) {
    v128_t x = wasm_v128_load(a.data), y = wasm_v128_load(b.data);
    if (wasm_v128_any_true(wasm_u64x2_shr(wasm_v128_or(wasm_i64x2_add(x, limit), wasm_i64x2_add(y, limit)), 51))) break;
    x = wasm_f64x2_sub(wasm_i64x2_add(x, bias), bias);
    y = wasm_f64x2_sub(wasm_i64x2_add(y, bias), bias);
    const v128_t quotient = wasm_f64x2_div(x, y);
    const v128_t result = kFunction == Div ? wasm_f64x2_trunc(quotient)
                                           : wasm_f64x2_sub(x, wasm_f64x2_mul(wasm_f64x2_floor(quotient), y));
    wasm_v128_store(out, wasm_i64x2_sub(wasm_f64x2_add(result, bias), bias));
  }
  // A lone vector has two different elements even if its step is 0.
  const auto rest_of = [vectors](VectorRow row) { return Row{row.data, Int64, row.step == 0 && vectors > 1}; };
  scalar_row(kFunction, rest_of(a), rest_of(b), out, 2 * vectors);
}

/// No instruction shifts each lane by its own count.
template <class T, BinaryFunction kFunction>
[[gnu::noinline]] void shift_lanes(VectorRow a, VectorRow b, std::byte* out, size_t vectors) {
  for (; vectors > 0; --vectors, a.data += a.step, b.data += b.step, out += kVectorSize) {
    const auto *values = reinterpret_cast<const T*>(a.data), *counts = reinterpret_cast<const T*>(b.data);
#pragma clang loop unroll_count(4) vectorize(disable)
    for (size_t i = 0; i < kVectorSize / sizeof(T); ++i) {
      const uint32_t value = values[i], count = counts[i];
      reinterpret_cast<T*>(out)[i] = count >= 32 ? 0 : kFunction == ShiftLeft ? value << count : value >> count;
    }
  }
}

template <BinaryFunction kFunction>
VectorLoop shift_loop(ElementType type) {
  return type == Uint8 ? shift_lanes<uint8_t, kFunction> : type == Uint32 ? shift_lanes<uint32_t, kFunction> : nullptr;
}

VectorLoop for_floats(BinaryFunction function) {
  switch (function) {
    case Add: return LOOP(wasm_f32x4_add(a, b));
    case Sub: return LOOP(wasm_f32x4_sub(a, b));
    case Mul: return LOOP(wasm_f32x4_mul(a, b));
    case Div: return LOOP(wasm_f32x4_div(a, b));
    case Min: return LOOP(FloatExtremes::min(a, b));
    case Max: return LOOP(FloatExtremes::max(a, b));
    case Pow: return LOOP(any_power(a, b));
    case PRelu: return LOOP(wasm_v128_bitselect(wasm_f32x4_mul(a, b), a, wasm_f32x4_lt(a, splat(0))));
    case Equal: return LOOP(wasm_f32x4_eq(a, b));
    case Less: return LOOP(wasm_f32x4_lt(a, b));
    case LessOrEqual: return LOOP(wasm_f32x4_le(a, b));
    default: return nullptr;
  }
}

VectorLoop for_doubles(BinaryFunction function) {
  switch (function) {
    case Add: return LOOP(wasm_f64x2_add(a, b));
    case Sub: return LOOP(wasm_f64x2_sub(a, b));
    case Mul: return LOOP(wasm_f64x2_mul(a, b));
    case Div: return LOOP(wasm_f64x2_div(a, b));
    case Min: return LOOP(DoubleExtremes::min(a, b));
    case Max: return LOOP(DoubleExtremes::max(a, b));
    case Equal: return LOOP(wasm_f64x2_eq(a, b));
    case Less: return LOOP(wasm_f64x2_lt(a, b));
    case LessOrEqual: return LOOP(wasm_f64x2_le(a, b));
    default: return nullptr;
  }
}

/// These give the same bits whether the integers are signed or not.
VectorLoop for_any_integers(BinaryFunction function, size_t size) {
  const auto by_size = [size](VectorLoop bytes, VectorLoop shorts, VectorLoop words, VectorLoop longs) {
    return size == 1 ? bytes : size == 2 ? shorts : size == 4 ? words : longs;
  };
#define LOOPS(name)                                                                                    \
  by_size(LOOP(wasm_i8x16_##name(a, b)), LOOP(wasm_i16x8_##name(a, b)), LOOP(wasm_i32x4_##name(a, b)), \
          LOOP(wasm_i64x2_##name(a, b)))
  switch (function) {
    case Add: return LOOPS(add);
    case Sub: return LOOPS(sub);
    case Mul:
      return by_size(LOOP(multiply_bytes(a, b)), LOOP(wasm_i16x8_mul(a, b)), LOOP(wasm_i32x4_mul(a, b)),
                     LOOP(wasm_i64x2_mul(a, b)));
    case Equal: return LOOPS(eq);
    case BitwiseAnd: return LOOP(wasm_v128_and(a, b));
    case BitwiseOr: return LOOP(wasm_v128_or(a, b));
    case BitwiseXor: return LOOP(wasm_v128_xor(a, b));
    default: return nullptr;
  }
#undef LOOPS
}

VectorLoop for_ordered_integers(BinaryFunction function, ElementType type) {
#define LOOPS(name, longs)                         \
  type == Uint8    ? LOOP(wasm_u8x16_##name(a, b)) \
  : type == Int8   ? LOOP(wasm_i8x16_##name(a, b)) \
  : type == Uint16 ? LOOP(wasm_u16x8_##name(a, b)) \
  : type == Int16  ? LOOP(wasm_i16x8_##name(a, b)) \
  : type == Int32  ? LOOP(wasm_i32x4_##name(a, b)) \
  : type == Uint32 ? LOOP(wasm_u32x4_##name(a, b)) \
  : type == Int64  ? LOOP(longs)                   \
                   : nullptr
  switch (function) {
    case Div:
      if (type == Uint32) return LOOP(divide_words<false>(a, b));
      return type == Int32 ? LOOP(divide_words(a, b)) : type == Int64 ? divide_longs<Div> : nullptr;
    case Mod:
      if (type == Uint32) return LOOP(words_remainder<false>(a, b));
      return type == Int32 ? LOOP(words_modulo(a, b)) : type == Int64 ? divide_longs<Mod> : nullptr;
    case ShiftLeft: return shift_loop<ShiftLeft>(type);
    case ShiftRight: return shift_loop<ShiftRight>(type);
    case Min: return LOOPS(min, LongExtremes::min(a, b));
    case Max: return LOOPS(max, LongExtremes::max(a, b));
    case Less: return LOOPS(lt, wasm_i64x2_lt(a, b));
    case LessOrEqual: return LOOPS(le, wasm_i64x2_le(a, b));
    default: return nullptr;
  }
#undef LOOPS
}

/// NaN equals nothing, and the two zeros are equal.
v128_t float16_equal(v128_t a, v128_t b) {
  const v128_t sizes = wasm_v128_and(wasm_v128_or(a, b), held(wasm_i16x8_splat(INT16_MAX)));
  const v128_t is_same = wasm_v128_andnot(wasm_i16x8_eq(a, b), wasm_i16x8_gt(sizes, held(wasm_i16x8_splat(0x7c00))));
  return wasm_v128_or(is_same, wasm_i16x8_eq(sizes, splat(0)));
}

/// Zeros and NaN stay as they are.
template <uint16_t kOne, uint16_t kInfinity>
v128_t half_sign(v128_t x, v128_t sign_bit) {
  const v128_t size = wasm_v128_andnot(x, sign_bit);
  const v128_t changes =
      wasm_v128_andnot(wasm_i16x8_gt(size, splat(0)), wasm_i16x8_gt(size, held(wasm_u16x8_splat(kInfinity))));
  return wasm_v128_xor(x, wasm_v128_and(changes, wasm_v128_xor(size, held(wasm_u16x8_splat(kOne)))));
}

VectorLoop for_bools(BinaryFunction function) {
  switch (function) {
    case And: return LOOP(as_flags(wasm_u8x16_min(a, b)));
    case Or: return LOOP(as_flags(wasm_v128_or(a, b)));
    case Xor: return LOOP(wasm_v128_xor(as_flags(a), as_flags(b)));
    default: return function == Equal ? for_any_integers(Equal, 1) : nullptr;
  }
}

}  // namespace

VectorLoop vector_loop(BinaryFunction function, ElementType type) {
  if (type == Float32) return for_floats(function);
  if (type == Float64) return for_doubles(function);
  if (type == Float16 && function == Equal) return LOOP(float16_equal(a, b));
  if (type == Bool) return for_bools(function);
  // An integer of 4 or 2 bits wraps sooner than its byte.
  if (!is_integer(type) || traits(type).bits < 8) return nullptr;
  const VectorLoop unordered = for_any_integers(function, element_size(type));
  return unordered != nullptr ? unordered : for_ordered_integers(function, type);
}

VectorLoop uniform_shift_loop(BinaryFunction function, ElementType type) {
  const auto by_type = [type](VectorLoop bytes, VectorLoop words) {
    return type == Uint8 ? bytes : type == Uint32 ? words : nullptr;
  };
  if (function == ShiftLeft)
    return by_type(LOOP(wasm_i8x16_shl(a, wasm_u8x16_extract_lane(b, 0))),
                   LOOP(wasm_i32x4_shl(a, wasm_u32x4_extract_lane(b, 0))));
  return by_type(LOOP(wasm_u8x16_shr(a, wasm_u8x16_extract_lane(b, 0))),
                 LOOP(wasm_u32x4_shr(a, wasm_u32x4_extract_lane(b, 0))));
}

VectorLoop half_sign_loop(ElementType type) {
  return type == Float16 ? LOOP((half_sign<0x3c00, 0x7c00>(a, b))) : LOOP((half_sign<0x3f80, 0x7f80>(a, b)));
}

VectorLoop whole_power_loop() { return LOOP(whole_power(a, wasm_i32x4_extract_lane(b, 0))); }

#undef LOOP

}  // namespace onnxlens::kernels::elementwise
