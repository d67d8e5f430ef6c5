#include "kernels/elementwise/cast.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/elementwise/minifloat.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum ElementType;

// Branch-free, so that the compiler vectorises it.
float float16_to_float(uint16_t half) {
  const uint32_t shifted = static_cast<uint32_t>(half & 0x7fff) << 13;
  const uint32_t normal = shifted + (shifted >= (0x7c00U << 13) ? 224U << 23 : 112U << 23);
  const auto subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(shifted + (113U << 23)) - 0x1p-14F);
  return std::bit_cast<float>((shifted < (1U << 23) ? subnormal : normal) |
                              (static_cast<uint32_t>(half & 0x8000) << 16));
}

uint16_t float_to_float16(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  const uint32_t normal = (bits - (112U << 23) + 0xfff + ((bits >> 13) & 1)) >> 13;
  // Adding a half leaves the subnormal's rounded mantissa in the low bits.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(bits) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
  const uint32_t finite = bits < (113U << 23) ? subnormal : std::min(normal, 0x7c00U);
  return static_cast<uint16_t>((bits > 0x7f800000 ? 0x7e00 : finite) |
                               ((std::bit_cast<uint32_t>(value) >> 16) & 0x8000));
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
    case Float16: return map<uint16_t, float>(from, to, count, [](uint16_t half) { return float16_to_float(half); });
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

void load_integers(const void* from, ElementType type, int64_t* to, size_t count) {
  if (type == Int32) return copy_as<int32_t, int64_t>(from, to, count);
  if (type == Uint32) return copy_as<uint32_t, int64_t>(from, to, count);
  if (element_size(type) == 8) return copy_as<int64_t, int64_t>(from, to, count);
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

void store_doubles(const double* from, void* to, ElementType type, size_t count, CastOptions options) {
  if (type == Float64) return copy_as<double, double>(from, to, count);
  if (type == Bool) return map<double, uint8_t>(from, to, count, [](double value) { return value != 0; });
  if (is_float(type)) {
    const auto encode = [&](double value) { return encode_minifloat(type, value, options); };
    if (element_size(type) == 2) return map<double, uint16_t>(from, to, count, encode);
    return map<double, uint8_t>(from, to, count, encode);
  }
  std::array<int64_t, kChunk> integers;
  for (size_t i = 0; i < count; ++i) integers[i] = truncate(from[i], type == Uint64);
  store_integers(integers.data(), to, type, count);
}

void cast_chunk(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count,
                CastOptions options) {
  std::array<int64_t, kChunk> integers;
  std::array<double, kChunk> doubles;
  if (!is_float(from_type) && !(is_float(to_type) && fits_float(from_type))) {
    load_integers(from, from_type, integers.data(), count);
    if (!is_float(to_type)) return store_integers(integers.data(), to, to_type, count);
    if (from_type == Uint64) {
      copy_as<uint64_t, double>(integers.data(), doubles.data(), count);
    } else {
      copy_as<int64_t, double>(integers.data(), doubles.data(), count);
    }
    return store_doubles(doubles.data(), to, to_type, count, options);
  }
  if (from_type == Float64) return store_doubles(static_cast<const double*>(from), to, to_type, count, options);

  std::array<float, kChunk> floats;
  if (from_type != Float32) {
    load_floats(from, from_type, floats.data(), count);
    from = floats.data();
  }
  if (to_type == Float16)
    return map<float, uint16_t>(from, to, count, [](float value) { return float_to_float16(value); });
  if (to_type == Bfloat16)
    return map<float, uint16_t>(from, to, count, [](float value) { return float_to_bfloat16(value); });
  copy_as<float, double>(from, doubles.data(), count);
  store_doubles(doubles.data(), to, to_type, count, options);
}

}  // namespace

bool can_cast(ElementType type) { return is_float(type) || is_integer(type) || type == Bool; }

void cast(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count, CastOptions options) {
  if (count == 0) return;
  if (from_type == to_type) {
    std::memmove(to, from, count * element_size(to_type));
    return;
  }
  if (to_type == Float32) return load_floats(from, from_type, static_cast<float*>(to), count);
  for (size_t done = 0; done < count; done += kChunk) {
    cast_chunk(static_cast<const std::byte*>(from) + done * element_size(from_type), from_type,
               static_cast<std::byte*>(to) + done * element_size(to_type), to_type, std::min(kChunk, count - done),
               options);
  }
}

}  // namespace onnxlens::kernels::elementwise
