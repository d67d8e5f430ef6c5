#include "base/format.h"

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace onnxlens {
namespace {

/// std::to_chars would add over 100 KB of tables to the wasm.
std::array<char, 32> printed(double number, int digits) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*g", digits, number);
  return text;
}

/// What `number` reads back as, once it is printed with this many digits.
double rounded_to_digits(double number, int digits) {
  // The C library takes a microsecond. Within these bounds a double holds both the digits and the power of ten exactly.
  const double places = digits - 1 - std::floor(std::log10(std::abs(number)));
  if (digits > 15 || !(std::abs(places) <= 22)) return std::strtod(printed(number, digits).data(), nullptr);
  const double power = std::pow(10, std::abs(places));
  return places < 0 ? std::nearbyint(number / power) * power : std::nearbyint(number * power) / power;
}

}  // namespace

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
      const std::string_view plain = rest.substr(0, rest.find('{', 1));
      text += plain;
      rest.remove_prefix(plain.size());
    }
  }
  return text;
}

std::string quote(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string quoted = "\"";
  const char* unwritten = text.data();
  for (const char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_control = byte < 0x20 || byte == 0x7f;
    if (!is_control && c != '"' && c != '\\') continue;
    quoted.append(unwritten, &c - unwritten);
    quoted += is_control ? std::string{'\\', 'u', '0', '0', kHex[byte >> 4], kHex[byte & 15]} : std::string{'\\', c};
    unwritten = &c + 1;
  }
  return quoted.append(unwritten, text.data() + text.size() - unwritten) + '"';
}

std::string decimal(double number, bool is_float) {
  int digits = 6;
  for (; digits < 17; ++digits) {
    const double rounded = rounded_to_digits(number, digits);
    if ((is_float ? static_cast<float>(rounded) : rounded) == number) break;
  }
  return printed(number, digits).data();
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
