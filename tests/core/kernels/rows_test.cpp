#include "kernels/elementwise/rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <optional>

#include "float_support.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/minifloat.h"
#include "kernels/elementwise/paired_rows.h"
#include "kernels/elementwise/unary.h"
#include "kernels/reduce/reduce.h"

namespace onnxlens::kernels {
namespace {

using enum BinaryFunction;

/// Two whole vectors of bytes, and a part of one.
constexpr size_t kCount = 37;

/// Small numbers, the ends of the range and random bits, in an order that depends on the seed.
template <class T>
std::vector<T> awkward_integers(size_t count, uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  const T special[] = {0, 1, 2, 7, static_cast<T>(-1), static_cast<T>(-3), Limits::min(), Limits::max(), 8 * sizeof(T)};
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    value = seed >> 63 != 0 ? special[(seed >> 40) % std::size(special)] : static_cast<T>(seed ^ seed >> 29);
  }
  return values;
}

template <class T>
Row row_of(const std::vector<T>& values, ElementType type) {
  return {reinterpret_cast<const std::byte*>(values.data()), type};
}

/// Nothing where ONNX leaves the result open.
template <class T>
std::optional<T> plain_result(BinaryFunction function, T a, T b) {
  const __int128 x = a;
  const __int128 y = b;
  const bool is_shift = function == ShiftLeft || function == ShiftRight;
  if (is_shift && std::is_signed_v<T>) return std::nullopt;
  if (is_shift && y >= static_cast<int>(8 * sizeof(T))) return 0;
  if ((function == Div || function == Mod || function == Fmod) && y == 0) return std::nullopt;
  switch (function) {
    case Add: return static_cast<T>(x + y);
    case Sub: return static_cast<T>(x - y);
    case Mul: return static_cast<T>(static_cast<uint64_t>(x) * static_cast<uint64_t>(y));
    case Div: return static_cast<T>(x / y);
    case Mod: return static_cast<T>((x % y + y) % y);
    case Fmod: return static_cast<T>(x % y);
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case BitwiseXor: return static_cast<T>(x ^ y);
    case ShiftLeft: return static_cast<T>(x << y);
    case ShiftRight: return static_cast<T>(x >> y);
    case Equal: return a == b;
    case Less: return a < b;
    default: return a >= b;
  }
}

template <class T>
void check_binary(BinaryFunction function, ElementType type, const Row& a, const Row& b) {
  const bool compares = function >= Equal;
  std::vector<T> out(kCount);
  binary_row(function, type == ElementType::Uint64 ? type : ElementType::Int64, a, b,
             reinterpret_cast<std::byte*>(out.data()), compares ? ElementType::Bool : type, kCount);
  size_t wrong = 0;
  for (size_t i = 0; i < kCount; ++i) {
    const auto element = [i](const Row& row) { return *reinterpret_cast<const T*>(row.from(i).data); };
    const T actual = compares ? static_cast<T>(reinterpret_cast<const uint8_t*>(out.data())[i]) : out[i];
    wrong += static_cast<size_t>(plain_result(function, element(a), element(b)).value_or(actual) != actual);
  }
  INFO("function ", static_cast<int>(function), " on type ", static_cast<int>(type));
  CHECK(wrong == 0);
}

template <class T>
void check_binary_functions(ElementType type) {
  const std::vector<T> a_values = awkward_integers<T>(kCount, 1);
  const std::vector<T> b_values = awkward_integers<T>(kCount, 2);
  const Row a = row_of(a_values, type), b = row_of(b_values, type);
  for (const BinaryFunction function :
       {Add, Sub, Mul, Div, Mod, Fmod, Min, Max, BitwiseXor, ShiftLeft, ShiftRight, Equal, Less, GreaterOrEqual}) {
    check_binary<T>(function, type, a, b);
    for (size_t i = 0; i < kCount; ++i) {
      check_binary<T>(function, type, a, {b.from(i).data, type, true});
      check_binary<T>(function, type, {a.from(i).data, type, true}, b);
    }
  }
}

template <class T>
bool is_same_float(T a, T b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

/// Every triple of special values, as three rows whose length fills no whole number of vectors.
template <class T>
std::array<std::vector<T>, 3> special_triples() {
  const T special[] = {0, -T{0}, 1, -2, INFINITY, -INFINITY, NAN};
  std::array<std::vector<T>, 3> rows;
  for (size_t i = 0; i < 7 * 7 * 7; ++i) {
    rows[0].push_back(special[i % 7]);
    rows[1].push_back(special[i / 7 % 7]);
    rows[2].push_back(special[i / 49]);
  }
  return rows;
}

template <class T>
void check_extremes(ElementType type) {
  const auto lesser = [](T a, T b) { return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b; };
  const auto [x, low, high] = special_triples<T>();
  std::vector<T> least(x.size()), most(x.size()), clamped(x.size());
  const auto bytes = [](std::vector<T>& values) { return reinterpret_cast<std::byte*>(values.data()); };
  binary_row(Min, type, row_of(x, type), row_of(low, type), bytes(least), type, x.size());
  binary_row(Max, type, row_of(x, type), row_of(low, type), bytes(most), type, x.size());
  clamp_row(row_of(x, type), row_of(low, type), row_of(high, type), bytes(clamped), x.size());
  size_t wrong = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const T greater = -lesser(-x[i], -low[i]);
    wrong += !is_same_float(least[i], lesser(x[i], low[i])) || !is_same_float(most[i], greater) ||
             !is_same_float(clamped[i], lesser(greater, high[i]));
  }
  CHECK(wrong == 0);
}

template <class T>
void check_reductions(ElementType type, std::initializer_list<ReduceFunction> functions) {
  for (const ReduceFunction function : functions) {
    const BinaryFunction step = function == ReduceFunction::Sum    ? Add
                                : function == ReduceFunction::Prod ? Mul
                                : function == ReduceFunction::Min  ? Min
                                                                   : Max;
    for (const auto& [length, inner] : {std::pair{1, 1},
                                        {3, 1},
                                        {5, 3},
                                        {77, 1},
                                        {4, 37},
                                        {131, 2},
                                        {1103, 3},
                                        {70, 67},
                                        {40, 12},
                                        {3, 2},
                                        {9, 400}}) {
      const reduce::AxisView view({2, length, inner}, 1);
      const std::vector<T> in = awkward_integers<T>(view.lines() * view.length, 3);
      std::vector<T> expected;
      for (size_t line = 0; line < view.lines(); ++line) {
        const T* first = &in[view.line_start(line)];
        T result = *first;
        for (size_t i = 1; i < view.length; ++i) result = plain_result(step, result, first[i * view.inner]).value_or(0);
        expected.push_back(result);
      }
      std::vector<T> actual(view.lines());
      reduce::reduce_along(function, type, in.data(), actual.data(), view);
      CHECK((actual == expected));
    }
  }
}

}  // namespace

TEST_CASE("integer functions equal exact arithmetic at every width, also at the ends of the range") {
  check_binary_functions<int8_t>(ElementType::Int8);
  check_binary_functions<uint8_t>(ElementType::Uint8);
  check_binary_functions<int16_t>(ElementType::Int16);
  check_binary_functions<uint16_t>(ElementType::Uint16);
  check_binary_functions<int32_t>(ElementType::Int32);
  check_binary_functions<uint32_t>(ElementType::Uint32);
  check_binary_functions<int64_t>(ElementType::Int64);
  check_binary_functions<uint64_t>(ElementType::Uint64);
}

TEST_CASE("int64 division is exact on both sides of what doubles hold") {
  for (const int bits : {4, 33, 49, 50, 51, 54}) {
    std::vector<int64_t> a = awkward_integers<int64_t>(kCount, 4), b = awkward_integers<int64_t>(kCount, 5);
    for (size_t i = 0; i < kCount; ++i) {
      a[i] >>= 63 - bits;
      b[i] = (b[i] >> (63 - bits + static_cast<int>(i) % bits)) | 1;
    }
    for (const BinaryFunction function : {Div, Mod})
      check_binary<int64_t>(function, ElementType::Int64, row_of(a, ElementType::Int64), row_of(b, ElementType::Int64));
  }
}

TEST_CASE("a row may be overwritten by its result, whatever its length") {
  for (size_t count = 1; count < kCount; ++count) {
    std::vector<int16_t> values = awkward_integers<int16_t>(count, 6), expected = values;
    for (int16_t& value : expected) value = static_cast<int16_t>(2 * value);
    const Row row = row_of(values, ElementType::Int16);
    binary_row(Add, ElementType::Int64, row, row, reinterpret_cast<std::byte*>(values.data()), row.type, count);
    CHECK((values == expected));
  }
}

TEST_CASE("whole powers and remainders of float32 equal libm's, rounded from float64") {
  std::vector<float> a = {0.0F, -0.0F, INFINITY, -INFINITY, NAN, 3e38F, -1e-40F, 10, -6, 16777215, 1e9F};
  for (const float value : random_floats(200, 1)) a.push_back(value * 20);
  const auto count_wrong = [&](BinaryFunction function, float b, double (*plain)(double, double)) {
    std::vector<float> out(a.size());
    binary_row(function, ElementType::Float32, row_of(a, ElementType::Float32),
               {reinterpret_cast<const std::byte*>(&b), ElementType::Float32, true},
               reinterpret_cast<std::byte*>(out.data()), ElementType::Float32, a.size());
    size_t wrong = 0;
    for (size_t i = 0; i < a.size(); ++i) {
      const auto expected = static_cast<float>(plain(a[i], b));
      wrong += static_cast<size_t>(std::isnan(expected)
                                       ? !std::isnan(out[i])
                                       : std::bit_cast<uint32_t>(out[i]) != std::bit_cast<uint32_t>(expected));
    }
    return wrong;
  };
  for (const float power : {0.0F, 1.0F, 4.0F, 5.0F, -2.0F, -7.0F, 64.0F}) CHECK(count_wrong(Pow, power, std::pow) == 0);
  for (const float divisor : {0.3F, -3.0F, 1e-6F, 1e-30F, 0.0F, INFINITY})
    CHECK(count_wrong(Fmod, divisor, std::fmod) == 0);
}

TEST_CASE("Min, Max and their pair keep NaN, and put -0 below 0") {
  check_extremes<float>(ElementType::Float32);
  check_extremes<double>(ElementType::Float64);
}

TEST_CASE("whole powers of integers wrap as repeated products do") {
  const std::vector<int32_t> bases = awkward_integers<int32_t>(1100, 7);
  std::vector<uint32_t> expected(bases.size(), 1);
  for (int32_t power = 1; power < 70; ++power) {
    std::vector<uint32_t> out(bases.begin(), bases.end());
    for (size_t i = 0; i < out.size(); ++i) expected[i] *= out[i];
    binary_row(Pow, ElementType::Int64, row_of(out, ElementType::Int32),
               {reinterpret_cast<const std::byte*>(&power), ElementType::Int32, true},
               reinterpret_cast<std::byte*>(out.data()), ElementType::Int32, out.size());
    CHECK((out == expected));
  }
}

TEST_CASE("every float16 widens to its value, and compares as that does") {
  std::vector<uint16_t> codes(65536), others(65536);
  // An odd step mixes normal and subnormal numbers in one vector.
  for (size_t i = 0; i < codes.size(); ++i) codes[i] = static_cast<uint16_t>(i * 1021);
  for (size_t i = 0; i < codes.size(); ++i)
    others[i] = static_cast<uint16_t>(codes[i] ^ (i % 3 == 0 ? 0x8000 : i % 3 - 1));
  const auto value_of = [](uint16_t code) {
    const int exponent = code >> 10 & 31, mantissa = code & 1023;
    const float size = exponent == 31  ? (mantissa == 0 ? INFINITY : NAN)
                       : exponent == 0 ? std::ldexp(static_cast<float>(mantissa), -24)
                                       : std::ldexp(static_cast<float>(mantissa + 1024), exponent - 25);
    return code >> 15 != 0 ? -size : size;
  };
  std::vector<float> floats(codes.size());
  std::vector<uint8_t> are_equal(codes.size());
  cast(codes.data(), ElementType::Float16, floats.data(), ElementType::Float32, codes.size());
  binary_row(Equal, ElementType::Float32, row_of(codes, ElementType::Float16), row_of(others, ElementType::Float16),
             reinterpret_cast<std::byte*>(are_equal.data()), ElementType::Bool, codes.size());
  size_t wrong = 0;
  for (size_t i = 0; i < codes.size(); ++i)
    wrong += !is_same_float(floats[i], value_of(codes[i])) || (are_equal[i] == 1) != (floats[i] == value_of(others[i]));
  CHECK(wrong == 0);
}

TEST_CASE("float32 narrows to the nearest float16, whatever lies beside it") {
  // Each float16, and the floats at and around the middle between it and the next, from far below the range to above.
  std::vector<float> floats;
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 1 << 12) {
    const uint64_t exponent = bits >> 23 & 255;
    if (exponent != 0 && exponent != 255 && (exponent < 78 || exponent > 145)) continue;
    for (const uint32_t step : {0, 1, 0xfff})
      floats.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits) + step));
  }
  std::vector<uint16_t> codes(floats.size());
  cast(floats.data(), ElementType::Float32, codes.data(), ElementType::Float16, floats.size());
  size_t wrong = 0;
  for (size_t i = 0; i < floats.size(); ++i) {
    wrong += std::isnan(floats[i]) ? (codes[i] & 0x7fff) <= 0x7c00
                                   : codes[i] != encode_minifloat(ElementType::Float16, floats[i], {.saturate = false});
  }
  CHECK(wrong == 0);
}

TEST_CASE("Abs, Neg and Sign of every 16-bit float equal those of its float32") {
  std::vector<uint16_t> codes(65536), results(65536);
  std::iota(codes.begin(), codes.end(), 0);
  for (const ElementType type : {ElementType::Float16, ElementType::Bfloat16}) {
    for (const UnaryFunction function : {UnaryFunction::Abs, UnaryFunction::Neg, UnaryFunction::Sign}) {
      std::vector<float> expected(codes.size()), actual(codes.size());
      cast(codes.data(), type, expected.data(), ElementType::Float32, codes.size());
      unary({function}, expected.data(), expected.data(), codes.size());
      unary_row({function}, row_of(codes, type), reinterpret_cast<std::byte*>(results.data()), codes.size());
      cast(results.data(), type, actual.data(), ElementType::Float32, codes.size());
      CHECK(std::ranges::equal(actual, expected, is_same_float<float>));
    }
  }
}

TEST_CASE("reductions of integers equal plain loops in each working type") {
  constexpr auto kSum = ReduceFunction::Sum, kProduct = ReduceFunction::Prod;
  constexpr auto kLeast = ReduceFunction::Min, kMost = ReduceFunction::Max;
  check_reductions<uint8_t>(ElementType::Uint8, {kLeast, kMost});
  check_reductions<int32_t>(ElementType::Int32, {kSum, kProduct, kLeast, kMost});
  check_reductions<int64_t>(ElementType::Int64, {kSum, kProduct, kLeast, kMost});
  check_reductions<uint64_t>(ElementType::Uint64, {kSum, kLeast, kMost});
}

}  // namespace onnxlens::kernels
