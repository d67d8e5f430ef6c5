#include "ir/type.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace onnxlens {

Type::Type() = default;
Type::Type(const Type& other) = default;
Type::Type(Type&& other) noexcept = default;
Type& Type::operator=(const Type& other) = default;
Type& Type::operator=(Type&& other) noexcept = default;
Type::~Type() = default;

Type Type::tensor(ElementType element) {
  Type type;
  type.kind = TypeKind::Tensor;
  type.element = element;
  return type;
}

Type Type::tensor(ElementType element, Dims dims) {
  Type type = tensor(element);
  type.has_rank = true;
  type.dims = std::move(dims);
  return type;
}

Type Type::wrapping(TypeKind kind, Type inner) {
  int64_t depth = 1;
  for (const Type* level = &inner; level->inner_; level = level->inner_.get()) ++depth;
  if (depth > limits().nesting) {
    fail(ErrorCode::Limit, "types nest deeper than the limit of {} (limits.nesting)", limits().nesting);
  }
  Type type;
  type.kind = kind;
  type.inner_ = std::make_shared<const Type>(std::move(inner));
  return type;
}

Type Type::sequence(Type item) { return wrapping(TypeKind::Sequence, std::move(item)); }
Type Type::optional(Type contents) { return wrapping(TypeKind::Optional, std::move(contents)); }

Type Type::map(ElementType key, Type value) {
  Type type = wrapping(TypeKind::Map, std::move(value));
  type.element = key;
  return type;
}

Type Type::of(const Datum& datum) {
  const auto item_type = [](const Datum& item) {
    return item.kind() == DatumKind::Tensor ? tensor(item.tensor().type()) : of(item);
  };
  switch (datum.kind()) {
    case DatumKind::Tensor: return tensor(datum.outline().type(), datum.outline().dims());
    case DatumKind::Sequence: return sequence(datum.items().empty() ? Type() : item_type(datum.items().front()));
    case DatumKind::Map: {
      const Type values = item_type(datum.values());
      return map(datum.keys().type(), values.kind == TypeKind::Sequence ? values.inner() : values);
    }
    case DatumKind::None: break;
  }
  return optional({});
}

Type Type::either(const Type& a, const Type& b) {
  if (a.kind != b.kind) {
    if (a.kind == TypeKind::Optional) return optional(either(a.inner(), b));
    return b.kind == TypeKind::Optional ? either(b, a) : Type();
  }
  Type type = a.inner_ ? wrapping(a.kind, either(a.inner(), b.inner())) : Type();
  type.kind = a.kind;
  if (a.element == b.element) type.element = a.element;
  type.has_rank = a.has_rank && b.has_rank && a.dims.size() == b.dims.size();
  for (size_t axis = 0; type.has_rank && axis < a.dims.size(); ++axis) {
    type.dims.push_back(either_dim(a.dims[axis], b.dims[axis]));
  }
  return type;
}

bool Type::is_complete() const {
  return kind == TypeKind::Tensor && element != ElementType::Unknown && has_rank && all_known(dims);
}

const Type& Type::inner() const {
  static const Type kUnknown;
  return inner_ ? *inner_ : kUnknown;
}

Type Type::without_identities() const {
  Type type = *this;
  for (int64_t& dim : type.dims) dim = without_identity(dim);
  if (inner_) type.inner_ = std::make_shared<const Type>(inner_->without_identities());
  return type;
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && element == other.element && has_rank == other.has_rank && dims == other.dims &&
         (inner_ == other.inner_ || inner() == other.inner());
}

std::string type_name(const Type& type) {
  switch (type.kind) {
    case TypeKind::Sequence: return format("sequence<{}>", type_name(type.inner()));
    case TypeKind::Map: return format("map<{}, {}>", type.element, type_name(type.inner()));
    case TypeKind::Optional: return format("optional<{}>", type_name(type.inner()));
    default: return to_text(type.element);
  }
}

std::string type_text(const Type& type, const SymbolTable& symbols) {
  if (type.kind != TypeKind::Tensor) return type_name(type);
  if (!type.has_rank) return format("{}[...]", type.element);
  std::vector<std::string> dims;
  for (const int64_t dim : type.dims) {
    const std::string& label = symbols.label(dim);
    const bool plain = std::ranges::all_of(label, [](char c) { return c >= ' ' && c != ',' && c != ']' && c != 0x7f; });
    if (label.empty()) {
      dims.push_back(is_known(dim) ? std::to_string(dim) : "?");
    } else {
      dims.push_back(plain ? label : quote(label));
    }
  }
  return format("{}[{}]", type.element, join(dims));
}

void write_type(JsonWriter& json, const Type& type, const SymbolTable& symbols) {
  json.key("type").text(type_name(type)).key("dims");
  if (!type.has_rank) {
    json.null();
    return;
  }
  json.open('[');
  for (const int64_t dim : type.dims) {
    if (is_known(dim)) {
      json.integer(dim);
    } else if (symbols.label(dim).empty()) {
      json.null();
    } else {
      json.text(symbols.label(dim));
    }
  }
  json.close(']');
}

}  // namespace onnxlens
