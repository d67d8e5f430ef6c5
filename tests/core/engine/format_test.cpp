#include "base/format.h"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace onnxlens {
namespace {

/// Adds digits until the C library reads the same number back.
std::string decimal_by_trial(double number, bool is_float) {
  std::array<char, 32> text{};
  for (int digits = 6; digits <= 17; ++digits) {
    std::snprintf(text.data(), text.size(), "%.*g", digits, number);
    const double parsed = std::strtod(text.data(), nullptr);
    if ((is_float ? static_cast<float>(parsed) : parsed) == number) break;
  }
  return text.data();
}

TEST_CASE("a decimal has the fewest digits that read back as the number") {
  std::vector<double> numbers = {0, -0.0, INFINITY, NAN, 0.1, 33554448, 33554452, 999999999999999};
  for (int power = -149; power < 128; ++power) numbers.push_back(std::ldexp(1, power));
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const std::string digits = std::to_string(random()).substr(0, 1 + i % 17);
    numbers.push_back(std::strtod(onnxlens::format("-0.{}e{}", digits, i % 61 - 30).c_str(), nullptr));
  }
  for (const double number : numbers) {
    CHECK(decimal(number, false) == decimal_by_trial(number, false));
    CHECK(decimal(static_cast<float>(number), true) == decimal_by_trial(static_cast<float>(number), true));
  }
}

TEST_CASE("a pattern keeps braces that are no place for an argument, and quoting escapes what JSON must") {
  CHECK(format("{{} {x} {q}{", 1,
               "a\"b\\\n\x7f"
               "c") == R"({1 {x} "a\"b\\\u000a\u007fc"{)");
  CHECK(quote("") == "\"\"");
}

}  // namespace
}  // namespace onnxlens
