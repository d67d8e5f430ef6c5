#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace onnxlens {

/// One value for `format`. Its type is erased, so that each message costs a few stores and a call.
class FormatArg {
 public:
  FormatArg(std::string_view text);
  FormatArg(const std::string& text);
  FormatArg(const char* text);
  FormatArg(double number);
  template <std::signed_integral T>
  FormatArg(T number) : write_(write_signed), signed_(number) {}
  template <std::unsigned_integral T>
  FormatArg(T number) : write_(write_unsigned), unsigned_(number) {}
  /// Anything that has a `to_text`.
  template <class T>
    requires requires(const T& value) { to_text(value); }
  FormatArg(const T& value)
      : write_([](const FormatArg& arg) -> std::string { return to_text(*static_cast<const T*>(arg.object_)); }),
        object_(&value) {}

  std::string text() const { return write_(*this); }

 private:
  static std::string write_signed(const FormatArg& arg);
  static std::string write_unsigned(const FormatArg& arg);

  std::string (*write_)(const FormatArg&);
  union {
    int64_t signed_;
    uint64_t unsigned_;
    double real_;
    std::string_view view_;
    const void* object_;
  };
};

std::string format_list(const char* pattern, std::initializer_list<FormatArg> args);

/// Replaces each `{}` with the next argument. `{q}` also puts it in quotes, with control characters escaped.
template <class... Args>
std::string format(const char* pattern, const Args&... args) {
  return format_list(pattern, {FormatArg(args)...});
}

/// `text` as a JSON string.
std::string quote(std::string_view text);

/// The shortest decimal that reads back as `number`, or with `is_float`, as the same float32.
std::string decimal(double number, bool is_float);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");

}  // namespace onnxlens
