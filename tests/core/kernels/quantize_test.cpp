#include "integer_support.h"

namespace onnxlens::kernels {

TEST_CASE("quantising rounds halves to even and saturates, and dequantising is exact") {
  for (const CodeRange range :
       {CodeRange{3, 0, 255}, CodeRange{-7, -128, 127}, CodeRange{1, -8, 7}, CodeRange{9, 9, 127}}) {
    for (const size_t count : {0, 1, 15, 16, 37, 5003}) {
      std::vector<float> values = random_floats(count, 1);
      for (float& value : values) value = std::round(value * 400) * 0.125F;
      if (count > 4) values[1] = INFINITY, values[2] = -3e30F, values[3] = NAN;
      std::vector<uint8_t> codes(count), expected;
      quantize(values.data(), count, 0.25F, range, codes.data());
      for (const float value : values) expected.push_back(plain_round(value / 0.25F, range));
      CHECK(codes == expected);

      const CodeOrigin origin{range.highest < 255, range.zero_point};
      std::vector<float> restored;
      for (const uint8_t code : codes)
        restored.push_back(static_cast<float>(code_value(code, origin.is_signed) - origin.zero_point) * 0.3F);
      dequantize(codes.data(), count, 0.3F, origin, values.data());
      CHECK(values == restored);
    }
  }
}

TEST_CASE("a range holds zero and both extremes, wherever they lie") {
  for (const size_t at : {0, 17, 4100, 4998}) {
    std::vector<float> values(5000, 2);
    CHECK(range_with_zero(values.data(), values.size()).lowest == 0);
    values[5] = NAN, values[at] = -4, values[at + 1] = 9;
    const FloatRange range = range_with_zero(values.data(), values.size());
    CHECK((range.lowest == -4 && range.highest == 9));
  }
}

TEST_CASE("a table maps every code") {
  const auto table = random_codes(256, 1), codes = random_codes(4999, 2);
  std::vector<uint8_t> results(codes.size()), expected;
  look_up(codes.data(), codes.size(), table.data(), results.data());
  for (const uint8_t code : codes) expected.push_back(table[code]);
  CHECK(results == expected);
}

TEST_CASE("quantised sums and products equal dequantising, computing and quantising") {
  const CodeRange range{-20, -128, 127};
  for (const BinaryFunction function : {BinaryFunction::Add, BinaryFunction::Mul}) {
    for (const auto [period, repeats] :
         {std::pair<size_t, size_t>{1, 1}, {1, 5000}, {24, 3}, {37, 300}, {4099, 3}, {9001, 1}}) {
      const auto a = random_codes(period * repeats, 1), b = random_codes(period, 2);
      std::vector<uint8_t> results(a.size()), expected;
      quantized_binary(function, {a.data(), 0.02F, {false, 100}}, a.size(), {b.data(), 0.03F, {true, 5}}, period, 0.04F,
                       range, results.data());
      for (size_t i = 0; i < a.size(); ++i) {
        const float x = static_cast<float>(a[i] - 100) * 0.02F,
                    y = static_cast<float>(code_value(b[i % period], true) - 5) * 0.03F;
        expected.push_back(plain_round((function == BinaryFunction::Add ? x + y : x * y) / 0.04F, range));
      }
      CHECK(results == expected);
    }
  }
}

}  // namespace onnxlens::kernels
