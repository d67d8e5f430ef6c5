#include "base/utf8.h"

#include <bit>
#include <cstdint>

namespace onnxlens {

char32_t take_character(std::string_view& text) {
  constexpr char32_t kReplacement = 0xfffd;
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const size_t following = std::countl_one(lead) - 1;
  if (following < 1 || following > 3 || following > text.size()) return kReplacement;
  char32_t character = lead & (0x3f >> following);
  for (const char byte : text.substr(0, following)) {
    if ((byte & 0xc0) != 0x80) return kReplacement;
    character = character << 6 | (byte & 0x3f);
  }
  text.remove_prefix(following);
  return character <= kLastCodePoint ? character : kReplacement;
}

size_t count_characters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

}  // namespace onnxlens
