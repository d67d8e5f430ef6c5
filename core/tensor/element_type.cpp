#include "tensor/element_type.h"

#include <algorithm>
#include <array>

#include "base/checked.h"

namespace onnxlens {
namespace {

using enum ElementKind;

constexpr auto kTraits = std::to_array<ElementTraits>({
    {"unknown", Unknown, 0, 0},
    {"float32", Float, 32, 4},
    {"uint8", Unsigned, 8, 1},
    {"int8", Signed, 8, 1},
    {"uint16", Unsigned, 16, 2},
    {"int16", Signed, 16, 2},
    {"int32", Signed, 32, 4},
    {"int64", Signed, 64, 8},
    {"string", String, 8 * sizeof(void*), sizeof(void*)},
    {"bool", Bool, 8, 1},
    {"float16", Float, 16, 2},
    {"float64", Float, 64, 8},
    {"uint32", Unsigned, 32, 4},
    {"uint64", Unsigned, 64, 8},
    {"complex64", Complex, 64, 8},
    {"complex128", Complex, 128, 16},
    {"bfloat16", Float, 16, 2},
    {"float8e4m3fn", Float, 8, 1},
    {"float8e4m3fnuz", Float, 8, 1},
    {"float8e5m2", Float, 8, 1},
    {"float8e5m2fnuz", Float, 8, 1},
    {"uint4", Unsigned, 4, 1},
    {"int4", Signed, 4, 1},
    {"float4e2m1", Float, 4, 1},
    {"float8e8m0", Float, 8, 1},
    {"uint2", Unsigned, 2, 1},
    {"int2", Signed, 2, 1},
});

}  // namespace

const ElementTraits& traits(ElementType type) { return kTraits[static_cast<size_t>(type)]; }

std::optional<ElementType> element_type_numbered(int64_t number) {
  if (number < 1 || number >= static_cast<int64_t>(kTraits.size())) return std::nullopt;
  return static_cast<ElementType>(number);
}

ElementType compute_type(ElementType type) {
  if (type == ElementType::Float64 || type == ElementType::Uint64) return type;
  return is_float(type) ? ElementType::Float32 : ElementType::Int64;
}

void unpack_narrow(ElementType type, const uint8_t* packed, size_t count, uint8_t* elements) {
  const size_t bits = traits(type).bits;
  const size_t per_byte = 8 / bits;
  const int sign = traits(type).kind == Signed ? 1 << (bits - 1) : 0;
  for (size_t i = 0; i < count; ++i) {
    const int field = (packed[i / per_byte] >> (i % per_byte * bits)) & ((1 << bits) - 1);
    elements[i] = static_cast<uint8_t>((field ^ sign) - sign);
  }
}

void pack_narrow(ElementType type, const uint8_t* elements, size_t count, uint8_t* packed) {
  const size_t bits = traits(type).bits;
  const size_t per_byte = 8 / bits;
  std::fill_n(packed, ceil_div(count, per_byte), 0);
  for (size_t i = 0; i < count; ++i) packed[i / per_byte] |= (elements[i] & ((1 << bits) - 1)) << (i % per_byte * bits);
}

}  // namespace onnxlens
