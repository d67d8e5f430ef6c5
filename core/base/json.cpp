#include "base/json.h"

#include <array>
#include <cmath>
#include <cstdio>

#include "base/format.h"

namespace onnxlens {

JsonWriter& JsonWriter::item(std::string_view json) {
  if (needs_comma_) json_ += ',';
  json_ += json;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::open(char bracket) {
  item({&bracket, 1});
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::close(char bracket) {
  json_ += bracket;
  needs_comma_ = true;
  return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
  text(name);
  json_ += ':';
  needs_comma_ = false;
  return *this;
}

JsonWriter& JsonWriter::text(std::string_view value) { return item(quote(value)); }
JsonWriter& JsonWriter::integer(int64_t value) { return item(std::to_string(value)); }
JsonWriter& JsonWriter::boolean(bool value) { return item(value ? "true" : "false"); }
JsonWriter& JsonWriter::null() { return item("null"); }

JsonWriter& JsonWriter::number(double value) {
  if (!std::isfinite(value)) return null();
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.17g", value);
  return item(digits.data());
}

}  // namespace onnxlens
