#pragma once

#include <concepts>
#include <string>
#include <variant>
#include <vector>

#include "base/format.h"
#include "tensor/dims.h"

namespace onnxlens {

struct Attribute {
  /// As the IR text shows it.
  std::string text() const;

  const char* name;
  std::variant<bool, int64_t, double, Dims, std::string> value;
};

/// The attributes of an operator that are worth showing. Those at their defaults are mostly left out.
class Attributes {
 public:
  template <class T>
  Attributes& add(const char* name, const T& value) {
    if constexpr (std::same_as<T, bool>)
      return add_bool(name, value);
    else if constexpr (std::integral<T>)
      return add_integer(name, static_cast<int64_t>(value));
    else if constexpr (std::floating_point<T>)
      return add_real(name, value);
    else if constexpr (std::same_as<T, Dims>)
      return add_list(name, value);
    else
      return add_text(name, value);
  }
  /// Adds `name=true`, or nothing.
  Attributes& flag(const char* name, bool set);

  std::vector<Attribute> entries;

 private:
  Attributes& add_bool(const char* name, bool value);
  Attributes& add_integer(const char* name, int64_t value);
  Attributes& add_real(const char* name, double value);
  Attributes& add_list(const char* name, const Dims& value);
  Attributes& add_text(const char* name, const FormatArg& value);
  Attributes& append(Attribute attribute);
};

}  // namespace onnxlens
