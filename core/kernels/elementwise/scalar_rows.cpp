#include "kernels/elementwise/scalar_rows.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace onnxlens::kernels::elementwise {
namespace {

using enum BinaryFunction;

double remainder_of(double a, double b) { return std::fmod(a, b); }

/// As fmod. While the quotient is small, its product with a float32 is exact in float64.
float remainder_of(float a, float b) {
  const double x = a, y = b, quotient = std::trunc(x / y);
  const bool is_exact = std::abs(quotient) < 0x1p28 && std::isfinite(b);
  return static_cast<float>(is_exact ? std::copysign(x - quotient * y, x) : std::fmod(x, y));
}

/// For the functions that have no vector loop.
template <class T>
T float_result(BinaryFunction function, T a, T b) {
  switch (function) {
    case Pow: return b == 2 ? a * a : std::pow(a, b);
    case PRelu: return a < 0 ? a * b : a;
    default: break;
  }
  const T remainder = remainder_of(a, b);
  return function == Mod && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

uint64_t integer_power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1) != 0 ? base : 1;
  return result;
}

template <class T>
T integer_result(BinaryFunction function, T a, T b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const auto negative = [](T value) { return std::is_signed_v<T> && static_cast<int64_t>(value) < 0; };
  // Dividing the smallest integer by -1 traps in wasm.
  const bool by_minus_one = negative(b) && y == UINT64_MAX;
  switch (function) {
    case Div: return b == 0 || by_minus_one ? x * y : a / b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case Pow: return negative(b) && x != 1 && x != UINT64_MAX ? 0 : integer_power(x, y);
    case PRelu: return negative(a) ? x * y : x;
    case ShiftLeft: return y < 64 ? x << y : 0;
    case ShiftRight: return y < 64 ? x >> y : 0;
    default: break;
  }
  const T remainder = b == 0 || by_minus_one ? 0 : a % b;
  return function == Mod && remainder != 0 && negative(remainder) != negative(b) ? remainder + b : remainder;
}

template <class T>
void typed_row(BinaryFunction function, const Row& a_row, const Row& b_row, std::byte* out, size_t count) {
  const auto *a = reinterpret_cast<const T*>(a_row.data), *b = reinterpret_cast<const T*>(b_row.data);
  const size_t a_step = a_row.is_repeated ? 0 : 1, b_step = b_row.is_repeated ? 0 : 1;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i, a += a_step, b += b_step) {
    if constexpr (std::is_floating_point_v<T>) {
      reinterpret_cast<T*>(out)[i] = float_result(function, *a, *b);
    } else if (function >= Less) {
      reinterpret_cast<bool*>(out)[i] = function == Less ? *a < *b : *a <= *b;
    } else {
      reinterpret_cast<T*>(out)[i] = integer_result(function, *a, *b);
    }
  }
}

}  // namespace

void scalar_row(BinaryFunction function, const Row& a, const Row& b, std::byte* out, size_t count) {
  switch (a.type) {
    case ElementType::Float32: return typed_row<float>(function, a, b, out, count);
    case ElementType::Float64: return typed_row<double>(function, a, b, out, count);
    case ElementType::Int64: return typed_row<int64_t>(function, a, b, out, count);
    default: return typed_row<uint64_t>(function, a, b, out, count);
  }
}

}  // namespace onnxlens::kernels::elementwise
