#include "ir/attributes.h"

namespace onnxlens {

std::string Attribute::text() const {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* integer = std::get_if<int64_t>(&value)) return format("{}", *integer);
  if (const auto* real = std::get_if<double>(&value)) return format("{}", *real);
  if (const auto* list = std::get_if<Dims>(&value)) return format("{}", *list);
  return *std::get_if<std::string>(&value);
}

Attributes& Attributes::append(Attribute attribute) {
  entries.push_back(std::move(attribute));
  return *this;
}

Attributes& Attributes::add_bool(const char* name, bool value) { return append({name, value}); }
Attributes& Attributes::add_integer(const char* name, int64_t value) { return append({name, value}); }
Attributes& Attributes::add_real(const char* name, double value) { return append({name, value}); }
Attributes& Attributes::add_list(const char* name, const Dims& value) { return append({name, value}); }
Attributes& Attributes::add_text(const char* name, const FormatArg& value) { return append({name, value.text()}); }
Attributes& Attributes::flag(const char* name, bool set) { return set ? add_bool(name, true) : *this; }

}  // namespace onnxlens
