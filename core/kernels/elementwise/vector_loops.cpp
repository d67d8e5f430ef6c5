#include "kernels/elementwise/vector_loops.h"

#include <cmath>

#include "kernels/simd/power.h"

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
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < 4; ++i) powers[i] = std::pow(bases[i], exponents[i]);
  return wasm_v128_bitselect(power, wasm_v128_load(powers), is_covered);
}

v128_t any_power(v128_t base, v128_t exponent) {
  const v128_t is_covered = covers_power(base, exponent), power = vector_power(base, exponent);
  return wasm_i32x4_all_true(is_covered) ? power : mend_powers(base, exponent, power, is_covered);
}

/// Doubles hold int32 exactly, and their quotient cannot round up to the next whole number.
v128_t divide_words(v128_t a, v128_t b) {
  const auto low_quotients = [](v128_t x, v128_t y) {
    const v128_t quotient = wasm_f64x2_div(wasm_f64x2_convert_low_i32x4(x), wasm_f64x2_convert_low_i32x4(y));
    // Adding this leaves the integer in the low word, wrapped. An infinity leaves zero there.
    return wasm_f64x2_add(wasm_f64x2_trunc(quotient), held(wasm_f64x2_splat(0x1.8p52)));
  };
  const auto high = [](v128_t x) { return wasm_i32x4_shuffle(x, x, 2, 3, 2, 3); };
  return wasm_i32x4_shuffle(low_quotients(a, b), low_quotients(high(a), high(b)), 0, 2, 4, 6);
}

/// With the divisor's sign.
v128_t words_modulo(v128_t a, v128_t b) {
  const v128_t rest = wasm_i32x4_sub(a, wasm_i32x4_mul(divide_words(a, b), b));
  const v128_t has_other_sign =
      wasm_v128_andnot(wasm_i32x4_shr(wasm_v128_xor(rest, b), 31), wasm_i32x4_eq(rest, splat(0)));
  return wasm_i32x4_add(rest, wasm_v128_and(b, has_other_sign));
}

VectorLoop for_floats(BinaryFunction function) {
  switch (function) {
    case Add: return LOOP(wasm_f32x4_add(a, b));
    case Sub: return LOOP(wasm_f32x4_sub(a, b));
    case Mul: return LOOP(wasm_f32x4_mul(a, b));
    case Div: return LOOP(wasm_f32x4_div(a, b));
    case Min: return LOOP(wasm_f32x4_min(a, b));
    case Max: return LOOP(wasm_f32x4_max(a, b));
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
    case Min: return LOOP(wasm_f64x2_min(a, b));
    case Max: return LOOP(wasm_f64x2_max(a, b));
    case Equal: return LOOP(wasm_f64x2_eq(a, b));
    case Less: return LOOP(wasm_f64x2_lt(a, b));
    case LessOrEqual: return LOOP(wasm_f64x2_le(a, b));
    default: return nullptr;
  }
}

/// These give the same bits whether the integers are signed or not.
VectorLoop for_any_integers(BinaryFunction function, size_t size) {
  const auto by_size = [size](VectorLoop bytes, VectorLoop words, VectorLoop longs) {
    return size == 1 ? bytes : size == 4 ? words : size == 8 ? longs : nullptr;
  };
  switch (function) {
    case Add: return by_size(LOOP(wasm_i8x16_add(a, b)), LOOP(wasm_i32x4_add(a, b)), LOOP(wasm_i64x2_add(a, b)));
    case Sub: return by_size(LOOP(wasm_i8x16_sub(a, b)), LOOP(wasm_i32x4_sub(a, b)), LOOP(wasm_i64x2_sub(a, b)));
    case Mul: return by_size(nullptr, LOOP(wasm_i32x4_mul(a, b)), LOOP(wasm_i64x2_mul(a, b)));
    case Equal: return by_size(LOOP(wasm_i8x16_eq(a, b)), LOOP(wasm_i32x4_eq(a, b)), LOOP(wasm_i64x2_eq(a, b)));
    case BitwiseAnd: return LOOP(wasm_v128_and(a, b));
    case BitwiseOr: return LOOP(wasm_v128_or(a, b));
    case BitwiseXor: return LOOP(wasm_v128_xor(a, b));
    default: return nullptr;
  }
}

VectorLoop for_ordered_integers(BinaryFunction function, ElementType type) {
  const auto by_type = [type](VectorLoop bytes, VectorLoop words, VectorLoop longs) {
    return type == Uint8 ? bytes : type == Int32 ? words : type == Int64 ? longs : nullptr;
  };
  switch (function) {
    case Div: return by_type(nullptr, LOOP(divide_words(a, b)), nullptr);
    case Mod: return by_type(nullptr, LOOP(words_modulo(a, b)), nullptr);
    case Min:
      return by_type(LOOP(wasm_u8x16_min(a, b)), LOOP(wasm_i32x4_min(a, b)),
                     LOOP(wasm_v128_bitselect(b, a, wasm_i64x2_gt(a, b))));
    case Max:
      return by_type(LOOP(wasm_u8x16_max(a, b)), LOOP(wasm_i32x4_max(a, b)),
                     LOOP(wasm_v128_bitselect(a, b, wasm_i64x2_gt(a, b))));
    case Less: return by_type(LOOP(wasm_u8x16_lt(a, b)), LOOP(wasm_i32x4_lt(a, b)), LOOP(wasm_i64x2_lt(a, b)));
    case LessOrEqual: return by_type(LOOP(wasm_u8x16_le(a, b)), LOOP(wasm_i32x4_le(a, b)), LOOP(wasm_i64x2_le(a, b)));
    default: return nullptr;
  }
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

#undef LOOP

}  // namespace onnxlens::kernels::elementwise
