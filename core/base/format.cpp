#include "base/format.h"

#include <array>
#include <cstdio>
#include <cstdlib>

namespace onnxlens {

FormatArg::FormatArg(std::string_view text)
    : write_([](const FormatArg& arg) { return std::string(arg.view_); }), view_(text) {}
FormatArg::FormatArg(const std::string& text) : FormatArg(std::string_view(text)) {}
FormatArg::FormatArg(const char* text) : FormatArg(std::string_view(text)) {}
FormatArg::FormatArg(double number)
    : write_([](const FormatArg& arg) { return decimal(arg.real_, static_cast<float>(arg.real_) == arg.real_); }),
      real_(number) {}

std::string FormatArg::write_signed(const FormatArg& arg) { return std::to_string(arg.signed_); }
std::string FormatArg::write_unsigned(const FormatArg& arg) { return std::to_string(arg.unsigned_); }

std::string format_list(const char* pattern, std::initializer_list<FormatArg> args) {
  std::string text;
  const FormatArg* next = args.begin();
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool quoted = rest.starts_with("{q}");
    if (next != args.end() && (quoted || rest.starts_with("{}"))) {
      text += quoted ? quote(next->text()) : next->text();
      ++next;
      rest.remove_prefix(quoted ? 3 : 2);
    } else {
      text += rest.front();
      rest.remove_prefix(1);
    }
  }
  return text;
}

std::string quote(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      quoted += "\\u00";
      quoted += kHex[byte >> 4];
      quoted += kHex[byte & 15];
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::string decimal(double number, bool is_float) {
  // std::to_chars would add over 100 KB of tables to the wasm.
  std::array<char, 32> text{};
  for (int digits = 6; digits <= 17; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, number);
    const double parsed = std::strtod(text.data(), nullptr);
    if (is_float ? static_cast<float>(parsed) == number : parsed == number) break;
  }
  return text.data();
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

}  // namespace onnxlens
