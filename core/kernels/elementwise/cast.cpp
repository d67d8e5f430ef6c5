#include "kernels/elementwise/cast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/elementwise/double_math.h"
#include "kernels/elementwise/minifloat.h"
#include "kernels/movement/strided.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum ElementType;

v128_t words(uint32_t value) { return held(wasm_u32x4_splat(value)); }
v128_t shorts(uint16_t value) { return held(wasm_u16x8_splat(value)); }

/// From the low half of a vector.
v128_t float16_to_floats(v128_t halves) {
  const v128_t bits = wasm_i32x4_extend_low_i16x8(halves), rebias = words(112U << 23), least = words(113U << 23);
  const v128_t shifted = wasm_u32x4_shr(wasm_i32x4_shl(bits, 17), 4);
  const v128_t is_special = wasm_i32x4_gt(shifted, words((0x7c00U << 13) - 1));
  const v128_t normal = wasm_i32x4_add(wasm_i32x4_add(shifted, rebias), wasm_v128_and(is_special, rebias));
  const v128_t subnormal = wasm_f32x4_sub(wasm_i32x4_add(shifted, least), least);
  return wasm_v128_or(wasm_v128_bitselect(subnormal, normal, wasm_i32x4_gt(least, normal)),
                      wasm_v128_and(bits, words(1U << 31)));
}

/// Into the low half of a vector.
v128_t floats_to_float16(v128_t values) {
  const v128_t bits = wasm_v128_and(values, words(0x7fffffff)), half = splat(0.5F);
  const v128_t is_odd = wasm_u32x4_shr(wasm_i32x4_shl(bits, 18), 31);
  const v128_t normal = wasm_u32x4_shr(wasm_i32x4_add(wasm_i32x4_sub(bits, words((112U << 23) - 0xfff)), is_odd), 13);
  // Adding a half leaves the subnormal's rounded mantissa in the low bits.
  const v128_t subnormal = wasm_i32x4_sub(wasm_f32x4_add(bits, half), half);
  const v128_t finite =
      wasm_v128_bitselect(subnormal, wasm_u32x4_min(normal, words(0x7c00)), wasm_i32x4_gt(words(113U << 23), bits));
  const v128_t nan = wasm_v128_and(wasm_f32x4_ne(bits, bits), words(0x7e00));
  const v128_t codes = wasm_v128_or(wasm_v128_or(finite, nan), wasm_u32x4_shr(wasm_v128_xor(values, bits), 16));
  return wasm_u16x8_narrow_i32x4(codes, codes);
}

v128_t bytes_to_bools(v128_t bytes) { return wasm_u8x16_min(bytes, words(0x01010101)); }

/// Each `kFrom` bytes at the start of a vector become `kTo`. `bytes` counts those of `from`.
template <size_t kFrom, size_t kTo, v128_t (*kConvert)(v128_t)>
[[gnu::noinline]] void map_vectors(const void* from, void* to, size_t bytes) {
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
#pragma clang loop unroll(disable)
  for (; bytes >= kFrom; bytes -= kFrom, source += kFrom, target += kTo) {
    const v128_t result = kConvert(kFrom == 8 ? wasm_v128_load64_zero(source) : wasm_v128_load(source));
    std::memcpy(target, &result, kTo);
  }
  if (bytes == 0) return;
  std::array<std::byte, 16> last = {};
  movement::copy_bytes(source, last.data(), bytes);
  map_vectors<kFrom, kTo, kConvert>(last.data(), last.data(), kFrom);
  movement::copy_bytes(last.data(), target, bytes * kTo / kFrom);
}

/// Eight at a time, by building the two halves of each float. A vector with a subnormal number takes the longer way.
[[gnu::noinline]] void load_float16(const uint16_t* from, float* to, size_t count) {
  const auto load_any = map_vectors<8, 16, float16_to_floats>;
#pragma clang loop unroll(disable)
  for (; count >= 8; count -= 8, from += 8, to += 8) {
    const v128_t bits = wasm_v128_load(from), size = wasm_v128_and(bits, shorts(0x7fff));
    const v128_t is_normal = wasm_i16x8_gt(size, shorts(0x3ff)), is_special = wasm_i16x8_gt(size, shorts(0x7bff));
    if (wasm_v128_any_true(wasm_v128_andnot(size, is_normal))) {
      load_any(from, to, sizeof(bits));
      continue;
    }
    const v128_t rebias = shorts(112 << 7);
    const v128_t raised = wasm_i16x8_add(wasm_v128_and(is_normal, rebias), wasm_v128_and(is_special, rebias));
    const v128_t high = wasm_v128_or(wasm_i16x8_add(wasm_u16x8_shr(size, 3), raised), wasm_v128_xor(bits, size));
    const v128_t low = wasm_i16x8_shl(bits, 13);
    wasm_v128_store(to, wasm_i16x8_shuffle(low, high, 0, 8, 1, 9, 2, 10, 3, 11));
    wasm_v128_store(to + 4, wasm_i16x8_shuffle(low, high, 4, 12, 5, 13, 6, 14, 7, 15));
  }
  load_any(from, to, count * sizeof(uint16_t));
}

/// Eight at a time. From the first result that is neither zero nor normal, the rest take the longer way.
[[gnu::noinline]] void store_float16(const float* from, uint16_t* to, size_t count) {
  const auto rounded = [](v128_t x) {
    const v128_t size = wasm_f32x4_abs(x), is_odd = wasm_u32x4_shr(wasm_i32x4_shl(x, 18), 31);
    return wasm_i32x4_shr(wasm_i32x4_add(wasm_i32x4_sub(size, words((112U << 23) - 0xfff)), is_odd), 13);
  };
#pragma clang loop unroll(disable)
  for (; count >= 8; count -= 8, from += 8, to += 8) {
    const v128_t low = wasm_v128_load(from), high = wasm_v128_load(from + 4);
    // Narrowing saturates, so what is far too small for a subnormal float16 becomes the lowest number.
    const v128_t sizes = wasm_i16x8_narrow_i32x4(rounded(low), rounded(high));
    const v128_t is_nonzero = wasm_i16x8_gt(sizes, shorts(0x8000));
    const v128_t is_normal =
        wasm_v128_andnot(wasm_i16x8_gt(sizes, shorts(0x400)), wasm_i16x8_gt(sizes, shorts(0x7c00)));
    if (wasm_v128_any_true(wasm_v128_andnot(is_nonzero, is_normal))) break;
    const v128_t signs = wasm_v128_and(wasm_i16x8_narrow_i32x4(low, high), shorts(0x8000));
    wasm_v128_store(to, wasm_v128_or(wasm_v128_and(sizes, is_nonzero), signs));
  }
  map_vectors<16, 8, floats_to_float16>(from, to, count * sizeof(float));
}

uint16_t float_to_bfloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return static_cast<uint16_t>(std::isnan(value) ? (bits >> 16) | 0x40 : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

/// The bits of the integer part, for a signed or an unsigned result.
int64_t truncate(double value, bool is_uint64) {
  if (std::isnan(value)) return 0;
  if (value <= -0x1p63) return std::numeric_limits<int64_t>::min();
  if (value < 0x1p63) return static_cast<int64_t>(value);
  if (!is_uint64) return std::numeric_limits<int64_t>::max();
  return value < 0x1p64 ? static_cast<int64_t>(static_cast<uint64_t>(value)) : -1;
}

template <class From, class To, class Convert>
void map(const void* from, void* to, size_t count, Convert convert) {
  const auto* source = static_cast<const From*>(from);
  auto* target = static_cast<To*>(to);
#pragma clang loop interleave(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) target[i] = static_cast<To>(convert(source[i]));
}

template <class From, class To>
void copy_as(const void* from, void* to, size_t count) {
  map<From, To>(from, to, count, [](From value) { return value; });
}

/// Whether every value of the type is a float32.
bool fits_float(ElementType type) { return type == Float32 || traits(type).bits <= 16; }

template <class To>
void load_short_integers(const void* from, ElementType type, To* to, size_t count) {
  if (type == Int16) return copy_as<int16_t, To>(from, to, count);
  if (type == Uint16) return copy_as<uint16_t, To>(from, to, count);
  if (traits(type).kind == ElementKind::Signed) return copy_as<int8_t, To>(from, to, count);
  copy_as<uint8_t, To>(from, to, count);
}

void load_floats(const void* from, ElementType type, float* to, size_t count) {
  switch (type) {
    case Float16: return load_float16(static_cast<const uint16_t*>(from), to, count);
    case Bfloat16: return map<uint16_t, uint32_t>(from, to, count, [](uint32_t bits) { return bits << 16; });
    case Float64: return copy_as<double, float>(from, to, count);
    case Int32: return copy_as<int32_t, float>(from, to, count);
    case Uint32: return copy_as<uint32_t, float>(from, to, count);
    case Int64: return copy_as<int64_t, float>(from, to, count);
    case Uint64: return copy_as<uint64_t, float>(from, to, count);
    default: break;
  }
  if (!is_float(type)) return load_short_integers(from, type, to, count);
  map<uint8_t, float>(from, to, count, [&](uint8_t bits) { return decode_minifloat(type, bits); });
}

/// For types narrower than 64 bits.
void load_integers(const void* from, ElementType type, int64_t* to, size_t count) {
  if (type == Int32) return copy_as<int32_t, int64_t>(from, to, count);
  if (type == Uint32) return copy_as<uint32_t, int64_t>(from, to, count);
  load_short_integers(from, type, to, count);
}

void store_integers(const int64_t* from, void* to, ElementType type, size_t count) {
  if (type == Bool) return map<int64_t, uint8_t>(from, to, count, [](int64_t value) { return value != 0; });
  const int bits = traits(type).bits;
  if (bits == 64) return copy_as<int64_t, int64_t>(from, to, count);
  if (bits == 32) return copy_as<int64_t, uint32_t>(from, to, count);
  if (bits == 16) return copy_as<int64_t, uint16_t>(from, to, count);
  const int sign = traits(type).kind == ElementKind::Signed ? 1 << (bits - 1) : 0;
  map<int64_t, uint8_t>(from, to, count, [&](int64_t value) { return ((value & ((1 << bits) - 1)) ^ sign) - sign; });
}

constexpr size_t kChunk = 256;

/// Rounds toward zero, and sets the last bit if that was not exact. Rounding this to float16 is then as rounding once.
float rounded_to_odd(double value) {
  constexpr uint64_t kDropped = (uint64_t{1} << 29) - 1;
  const auto bits = std::bit_cast<uint64_t>(value);
  return static_cast<float>(std::bit_cast<double>((bits | ((bits & kDropped) + kDropped)) & ~kDropped));
}

/// Returns how many it did: pairs, up to the first that holds a very large number or NaN.
size_t truncate_pairs(const double* from, int64_t* to, size_t count) {
  const v128_t bias = both(kWholeBias), limit = both(0x1p51);
  size_t done = 0;
#pragma clang loop unroll(disable)
  for (; done + 2 <= count; done += 2) {
    const v128_t x = wasm_v128_load(from + done);
    if (!wasm_i64x2_all_true(wasm_f64x2_lt(wasm_f64x2_abs(x), limit))) break;
    wasm_v128_store(to + done, wasm_i64x2_sub(wasm_f64x2_add(wasm_f64x2_trunc(x), bias), bias));
  }
  return done;
}

/// For any type but float64.
void store_doubles(const double* from, void* to, ElementType type, size_t count, CastOptions options) {
  if (type == Bool) return map<double, uint8_t>(from, to, count, [](double value) { return value != 0; });
  if (type == Float16) {
    std::array<float, kChunk> floats;
    map<double, float>(from, floats.data(), count, [](double value) { return rounded_to_odd(value); });
    return cast(floats.data(), Float32, to, type, count);
  }
  if (is_float(type)) {
    const auto encode = [&](double value) { return encode_minifloat(type, value, options); };
    if (element_size(type) == 2) return map<double, uint16_t>(from, to, count, encode);
    return map<double, uint8_t>(from, to, count, encode);
  }
  std::array<int64_t, kChunk> integers;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = truncate_pairs(from, integers.data(), count); i < count; ++i)
    integers[i] = truncate(from[i], type == Uint64);
  store_integers(integers.data(), to, type, count);
}

/// Types of whole bytes that a vector of int32 can be loaded from or stored to.
bool passes_through_words(ElementType type) { return type == Bool || (is_integer(type) && traits(type).bits >= 8); }

void store_words(const int32_t* from, void* to, ElementType type, size_t count) {
  if (type == Bool) return map<int32_t, uint8_t>(from, to, count, [](int32_t value) { return value != 0; });
  switch (element_size(type)) {
    case 1: return copy_as<int32_t, uint8_t>(from, to, count);
    case 2: return copy_as<int32_t, uint16_t>(from, to, count);
    case 4: return copy_as<int32_t, int32_t>(from, to, count);
    default: return copy_as<int32_t, int64_t>(from, to, count);
  }
}

/// Fails if a float is too large for an int32, or NaN. `to` has room for whole vectors.
bool truncate_to_words(const float* from, int32_t* to, size_t count) {
  v128_t all_fit = wasm_i32x4_splat(-1);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += 4) {
    const v128_t x = load_partial(from + i, count - i);
    all_fit = wasm_v128_and(all_fit, wasm_f32x4_lt(wasm_f32x4_abs(x), splat(0x1p31F)));
    wasm_v128_store(to + i, wasm_i32x4_trunc_sat_f32x4(x));
  }
  return wasm_i32x4_all_true(all_fit);
}

/// The usual casts to integers and bool, four lanes at a time. Returns false for any other.
bool cast_through_words(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count) {
  if (!passes_through_words(to_type)) return false;
  std::array<int32_t, kChunk> room;
  const int32_t* source = room.data();
  if (from_type == Float32 && to_type == Bool) {
    map<float, int32_t>(from, room.data(), count, [](float value) { return value != 0; });
  } else if (from_type == Float32) {
    if (!truncate_to_words(static_cast<const float*>(from), room.data(), count)) return false;
  } else if (from_type == Int32) {
    source = static_cast<const int32_t*>(from);
  } else if (!is_float(from_type) && element_size(from_type) < sizeof(int32_t)) {
    // Words that are the result need no copy.
    const bool is_final = element_size(to_type) == sizeof(int32_t);
    load_short_integers(from, from_type, is_final ? static_cast<int32_t*>(to) : room.data(), count);
    if (is_final) return true;
  } else {
    return false;
  }
  store_words(source, to, to_type, count);
  return true;
}

void cast_chunk(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count,
                CastOptions options) {
  if (cast_through_words(from, from_type, to, to_type, count)) return;
  std::array<double, kChunk> room;
  // A float64 result needs no copy.
  double* const doubles = to_type == Float64 ? static_cast<double*>(to) : room.data();
  if (!is_float(from_type) && !(is_float(to_type) && fits_float(from_type))) {
    std::array<int64_t, kChunk> integers;
    if (element_size(from_type) < sizeof(int64_t)) {
      load_integers(from, from_type, integers.data(), count);
      from = integers.data();
    }
    if (!is_float(to_type)) return store_integers(static_cast<const int64_t*>(from), to, to_type, count);
    (from_type == Uint64 ? copy_as<uint64_t, double> : copy_as<int64_t, double>)(from, doubles, count);
    if (to_type != Float64) store_doubles(doubles, to, to_type, count, options);
    return;
  }
  if (from_type == Float64) return store_doubles(static_cast<const double*>(from), to, to_type, count, options);

  std::array<float, kChunk> floats;
  if (from_type != Float32) {
    load_floats(from, from_type, floats.data(), count);
    from = floats.data();
  }
  if (to_type == Float16) return store_float16(static_cast<const float*>(from), static_cast<uint16_t*>(to), count);
  if (to_type == Bfloat16)
    return map<float, uint16_t>(from, to, count, [](float value) { return float_to_bfloat16(value); });
  copy_as<float, double>(from, doubles, count);
  if (to_type != Float64) store_doubles(doubles, to, to_type, count, options);
}

}  // namespace

bool can_cast(ElementType type) { return is_float(type) || is_integer(type) || type == Bool; }

void cast(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count, CastOptions options) {
  if (count == 0) return;
  const bool wraps_alike =
      !is_float(from_type) && is_integer(to_type) && traits(to_type).bits == 8 * element_size(from_type);
  if (from_type == to_type || wraps_alike) {
    std::memmove(to, from, count * element_size(to_type));
    return;
  }
  if (to_type == Float32) return load_floats(from, from_type, static_cast<float*>(to), count);
  if (from_type == Int32 && to_type == Float64) return copy_as<int32_t, double>(from, to, count);
  if (to_type == Bool && is_integer(from_type) && element_size(from_type) == 1)
    return map_vectors<16, 16, bytes_to_bools>(from, to, count);
  for (size_t done = 0; done < count; done += kChunk) {
    cast_chunk(static_cast<const std::byte*>(from) + done * element_size(from_type), from_type,
               static_cast<std::byte*>(to) + done * element_size(to_type), to_type, std::min(kChunk, count - done),
               options);
  }
}

}  // namespace onnxlens::kernels::elementwise
