#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnxlens {

/// Work on UTF-8 text that needs Unicode's tables, which the host has and the wasm should not carry.
class HostText {
 public:
  virtual ~HostText() = default;
  /// `locale` is as in POSIX or BCP 47, or empty.
  virtual std::string change_case(std::string_view text, bool to_upper, std::string_view locale) const = 0;
  /// `pattern` is in RE2's syntax. Fails with `unsupported` for one that the host cannot follow.
  virtual bool full_match(std::string_view pattern, std::string_view text) const = 0;
  /// The matches of the pattern in the text, or with `between`, what they separate.
  virtual std::vector<std::string> pieces(std::string_view pattern, std::string_view text, bool between) const = 0;
};

void set_host_text(const HostText* text);
/// Fails with `unsupported` when the host has set none.
const HostText& host_text();

}  // namespace onnxlens
