#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace onnxlens {

/// Numbered as in ONNX's TensorProto.DataType.
enum class ElementType : uint8_t {
  Unknown,
  Float32,
  Uint8,
  Int8,
  Uint16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Float64,
  Uint32,
  Uint64,
  Complex64,
  Complex128,
  Bfloat16,
  Float8e4m3fn,
  Float8e4m3fnuz,
  Float8e5m2,
  Float8e5m2fnuz,
  Uint4,
  Int4,
  Float4e2m1,
  Float8e8m0,
  Uint2,
  Int2,
};

enum class ElementKind : uint8_t { Unknown, Float, Signed, Unsigned, Bool, String, Complex };

struct ElementTraits {
  const char* name;
  ElementKind kind;
  /// Width in a file and in the JavaScript API.
  uint8_t bits;
  /// Size in a Tensor. A type narrower than a byte takes a whole one, sign-extended if it is signed, so that moving
  /// data depends on this size alone.
  uint8_t bytes;
};

const ElementTraits& traits(ElementType type);
std::optional<ElementType> element_type_numbered(int64_t number);

inline const char* to_text(ElementType type) { return traits(type).name; }
inline size_t element_size(ElementType type) { return traits(type).bytes; }
inline bool is_float(ElementType type) { return traits(type).kind == ElementKind::Float; }
inline bool is_integer(ElementType type) {
  return traits(type).kind == ElementKind::Signed || traits(type).kind == ElementKind::Unsigned;
}
/// float16, bfloat16 and narrower floats: all are computed as float32.
inline bool is_narrow_float(ElementType type) { return is_float(type) && traits(type).bits < 32; }

/// The type that arithmetic on `type` is done in: float32, float64, int64 or uint64. It holds every value exactly.
ElementType compute_type(ElementType type);

/// Converts between one element a byte and ONNX's packing of 4-bit and 2-bit types, lowest bits first.
void unpack_narrow(ElementType type, const uint8_t* packed, size_t count, uint8_t* elements);
void pack_narrow(ElementType type, const uint8_t* elements, size_t count, uint8_t* packed);

}  // namespace onnxlens
