#pragma once

#include <string>
#include <string_view>

namespace onnxlens {

/// Work on UTF-8 text that needs Unicode's tables, which the host has and the wasm should not carry.
class HostText {
 public:
  virtual ~HostText() = default;
  /// `locale` is as in POSIX or BCP 47, or empty.
  virtual std::string change_case(std::string_view text, bool to_upper, std::string_view locale) const = 0;
  /// Whether the character is in `[members]`, a class of ECMAScript's Unicode mode. Fails with `unsupported` for one
  /// that names an unknown property.
  virtual bool is_in_class(std::string_view members, bool ignores_case, char32_t character) const = 0;
};

void set_host_text(const HostText* text);
/// Fails with `unsupported` when the host has set none.
const HostText& host_text();

}  // namespace onnxlens
