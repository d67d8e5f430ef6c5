#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onnxlens {

/// Writes JSON and puts the commas in: `json.open('{').key("n").integer(1).close('}')`.
class JsonWriter {
 public:
  JsonWriter& open(char bracket);
  JsonWriter& close(char bracket);
  JsonWriter& key(std::string_view name);
  JsonWriter& text(std::string_view value);
  JsonWriter& integer(int64_t value);
  /// JSON has no NaN or infinity: they become null.
  JsonWriter& number(double value);
  JsonWriter& boolean(bool value);
  JsonWriter& null();

  std::string take() { return std::move(json_); }

 private:
  JsonWriter& item(std::string_view json);

  std::string json_;
  bool needs_comma_ = false;
};

}  // namespace onnxlens
