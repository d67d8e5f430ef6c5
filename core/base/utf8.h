#pragma once

#include <cstddef>
#include <string_view>

namespace onnxlens {

inline constexpr char32_t kLastCodePoint = 0x10ffff;

/// Removes the first character from text that is not empty. A byte that starts none reads as U+FFFD.
char32_t take_character(std::string_view& text);

size_t count_characters(std::string_view text);

}  // namespace onnxlens
