#include "kernels/int8/gemm.h"

#include "base/scratch.h"
#include "integer_support.h"

namespace onnxlens::kernels {
namespace {

using namespace int8;

struct Operands {
  size_t rows, depth, columns;
  CodeOrigin origin;
  std::vector<uint8_t> a, b;
  bool b_is_signed = true, b_is_transposed = false;
  PerColumn<int32_t> zero_point;

  size_t depth_stride() const { return b_is_transposed ? 1 : columns; }
  size_t column_stride() const { return b_is_transposed ? depth : 1; }

  std::vector<int32_t> plain_sums() const {
    std::vector<int32_t> sums(rows * columns);
    for (size_t i = 0; i < sums.size(); ++i) {
      for (size_t k = 0, n = i % columns; k < depth; ++k) {
        sums[i] += (code_value(a[i / columns * depth + k], origin.is_signed) - origin.zero_point) *
                   (code_value(b[k * depth_stride() + n * column_stride()], b_is_signed) - zero_point[n]);
      }
    }
    return sums;
  }

  template <class T>
  std::vector<T> product(IntegerEpilogue epilogue = {}) const {
    Scratch scratch;
    auto* packed = scratch.take<std::byte>(packed_bytes(depth, columns));
    const auto weights =
        pack_weights(b.data(), b_is_signed, depth, columns, depth_stride(), column_stride(), packed, rows);
    std::vector<T> results(rows * columns);
    epilogue.output = results.data();
    epilogue.stride = columns;
    multiply(rows, [&](size_t row, uint8_t*) { return a.data() + row * depth; }, origin, weights, zero_point, epilogue);
    return results;
  }
};

}  // namespace

TEST_CASE("integer products are exact for every shape, signedness, zero point and spread of values") {
  const size_t shapes[][3] = {{1, 1, 1},   {3, 0, 5},    {5, 0, 13},   {1, 67, 131},  {1, 5, 2100}, {2, 16, 8},
                              {7, 27, 17}, {11, 27, 17}, {9, 301, 70}, {263, 20, 13}, {70, 32, 70}};
  uint32_t seed = 0;
  for (const auto& [rows, depth, columns] : shapes) {
    for (const CodeOrigin origin : {CodeOrigin{false, 0}, {false, 121}, {false, 255}, {true, -128}, {true, 30}}) {
      // From spans of every length, through whole words, to too many outliers.
      for (const auto [spread, weight_spread] :
           {std::pair{9, 20}, {40, 50}, {63, 70}, {63, 128}, {127, 128}, {255, 128}}) {
        ++seed;
        const CodeOrigin weight_origin{seed % 4 < 2, seed % 4 < 2 ? 0 : 128};
        std::vector<int32_t> zero_points;
        for (const uint8_t code : random_codes(columns, seed))
          zero_points.push_back(code_value(code, weight_origin.is_signed));
        const Operands operands{rows,
                                depth,
                                columns,
                                origin,
                                random_codes(rows * depth, seed, origin, spread, 53),
                                random_codes(depth * columns, ~seed, weight_origin, weight_spread),
                                weight_origin.is_signed,
                                seed % 7 < 3,
                                {weight_origin.zero_point + static_cast<int32_t>(seed % 5 == 0),
                                 seed % 5 == 1 ? zero_points.data() : nullptr}};
        CAPTURE(seed);
        CHECK(operands.product<int32_t>() == operands.plain_sums());
      }
    }
  }
}

TEST_CASE("integer products are exact where equal values drive 16-bit sums to their limit") {
  for (const int32_t distance : {-64, -32, -8, 1, 4, 16, 31, 32, 33, 63}) {
    for (const int32_t weight : {-128, -65, -64, -63, -16, 2, 3, 32, 64, 127}) {
      const Operands operands{
          4, 600, 16, {false, 100}, std::vector<uint8_t>(2400, 100 + distance), std::vector<uint8_t>(9600, weight)};
      CHECK(operands.product<int32_t>() == std::vector<int32_t>(64, 600 * distance * weight));
    }
  }
}

TEST_CASE("integer sums become floats or codes") {
  for (const size_t columns : {3, 16, 77}) {
    const Operands operands{6, 19, columns, {false, 90}, random_codes(6 * 19, 1), random_codes(19 * columns, 2)};
    const auto sums = operands.plain_sums();
    auto scales = random_floats(columns, 3);
    for (float& scale : scales) scale /= 200;
    const auto bias = random_floats(columns, 4), residual = random_floats(sums.size(), 5);
    const std::vector<int32_t> offsets(sums.begin(), sums.begin() + static_cast<int>(columns));
    IntegerEpilogue epilogue{.offset = {0, offsets.data()},
                             .column_scale = {0, scales.data()},
                             .floats = {1, bias.data(), residual.data(), {UnaryFunction::Relu}},
                             .range = {-3, -100, 127}};
    std::vector<float> floats;
    std::vector<uint8_t> codes;
    for (size_t i = 0; i < sums.size(); ++i) {
      const float scaled = static_cast<float>(sums[i] + offsets[i % columns]) * scales[i % columns];
      floats.push_back(std::max(scaled + bias[i % columns] + residual[i], 0.0F));
      codes.push_back(plain_round(scaled, epilogue.range));
    }
    epilogue.result = IntegerResult::Floats;
    CHECK(operands.product<float>(epilogue) == floats);
    epilogue.result = IntegerResult::Codes;
    CHECK(operands.product<uint8_t>(epilogue) == codes);
  }
}

}  // namespace onnxlens::kernels
