#pragma once

#include <memory>
#include <string>

#include "base/json.h"
#include "ir/dim.h"
#include "tensor/datum.h"

namespace onnxlens {

enum class TypeKind : uint8_t { Unknown, Tensor, Sequence, Map, Optional };

/// What is known of a value before it exists. Any part may be missing.
struct Type {
  static Type tensor(ElementType element);
  static Type tensor(ElementType element, Dims dims);
  static Type sequence(Type item);
  static Type map(ElementType key, Type value);
  static Type optional(Type contents);
  /// Of a sequence it gives the items' element type alone.
  static Type of(const Datum& datum);
  /// What holds for a value that has either type.
  static Type either(const Type& a, const Type& b);

  Type();
  Type(const Type& other);
  Type(Type&& other) noexcept;
  Type& operator=(const Type& other);
  Type& operator=(Type&& other) noexcept;
  ~Type();

  /// A tensor whose element type and sizes are all known, so that it can be allocated.
  bool is_complete() const;
  /// The item of a sequence, the value of a map or the contents of an optional; unknown for other kinds.
  const Type& inner() const;
  /// For a type that leaves a region, whose symbols stand for other sizes each time it runs.
  Type without_identities() const;
  bool operator==(const Type& other) const;

  TypeKind kind = TypeKind::Unknown;
  /// Of a tensor, or of a map's keys.
  ElementType element = ElementType::Unknown;
  bool has_rank = false;
  Dims dims;

 private:
  static Type wrapping(TypeKind kind, Type inner);

  std::shared_ptr<const Type> inner_;
};

/// Without the shape: `float32`, `sequence<int64>`.
std::string type_name(const Type& type);
/// With it: `float32[batch, 3, ?]`.
std::string type_text(const Type& type, const SymbolTable& symbols);
/// The fields `type` and `dims` of an open JSON object.
void write_type(JsonWriter& json, const Type& type, const SymbolTable& symbols);

}  // namespace onnxlens
