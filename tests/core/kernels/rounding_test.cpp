#include <algorithm>
#include <limits>

#include "float_support.h"
#include "kernels/rounding/covariance.h"
#include "kernels/rounding/weights.h"

namespace onnxlens::kernels::rounding {
namespace {

/// `count` rows whose `size` numbers are all mixtures of four.
std::vector<float> correlated_rows(size_t count, size_t size) {
  const std::vector<float> causes = random_floats(count * 4, 1), mixing = random_floats(4 * size, 2);
  std::vector<float> rows(count * size);
  for (size_t i = 0; i < rows.size(); ++i)
    for (size_t k = 0; k < 4; ++k) rows[i] += causes[i / size * 4 + k] * mixing[k * size + i % size];
  return rows;
}

/// What each weight lost.
std::vector<double> errors_of(const Weights& weights, const std::vector<float>& scales,
                              const std::vector<uint8_t>& quantized) {
  std::vector<double> errors(quantized.size());
  for (size_t i = 0; i < errors.size(); ++i) {
    const int level = quantized[i] - (1 << (weights.bits - 1));
    errors[i] = weights.values[i] - static_cast<double>(level) * scales[i / weights.block_size];
  }
  return errors;
}

/// The sum of the squared errors in the layer's outputs.
double output_loss(const std::vector<double>& errors, const std::vector<float>& inputs, size_t depth) {
  double loss = 0;
  for (size_t row = 0; row < errors.size(); row += depth) {
    for (size_t input = 0; input < inputs.size(); input += depth) {
      double sum = 0;
      for (size_t k = 0; k < depth; ++k) sum += errors[row + k] * inputs[input + k];
      loss += sum * sum;
    }
  }
  return loss;
}

TEST_CASE("add_covariance adds the products of some columns to the upper triangle") {
  constexpr size_t kCount = 9;
  for (const size_t size : {1U, 13U, 211U}) {
    const size_t stride = size + 3;
    const std::vector<float> rows = random_floats(kCount * stride, 3);
    std::vector<float> sums(size * size, 1), upper;
    add_covariance(rows.data(), kCount, stride, size, sums.data());
    std::vector<double> expected;
    for (size_t a = 0; a < size; ++a) {
      for (size_t b = a; b < size; ++b) {
        double sum = 1;
        for (size_t row = 0; row < kCount; ++row) sum += rows[row * stride + a] * rows[row * stride + b];
        expected.push_back(sum);
        upper.push_back(sums[a * size + b]);
      }
    }
    CHECK(largest_difference(upper, expected) < 1e-5);
  }
}

TEST_CASE("factorize sorts the inputs, and its factor gives back the sums with larger variances") {
  constexpr size_t kSize = 19, kCount = 50;
  std::vector<float> sums(kSize * kSize);
  add_covariance(correlated_rows(kCount, kSize).data(), kCount, kSize, kSize, sums.data());
  std::vector<float> factor = sums;
  std::vector<uint32_t> order(kSize);
  REQUIRE(factorize(factor.data(), kSize, kCount, order.data()));
  const auto given = [&](size_t a, size_t b) {
    return sums[std::min(order[a], order[b]) * kSize + std::max(order[a], order[b])];
  };
  const auto entry = [&](size_t k, size_t i) { return factor[k * kSize + k] * (i == k ? 1 : factor[k * kSize + i]); };
  for (size_t a = 0; a < kSize; ++a) {
    if (a > 0) CHECK(given(a - 1, a - 1) <= given(a, a));
    for (size_t b = a; b < kSize; ++b) {
      double product = 0;
      for (size_t k = 0; k <= a; ++k) product += entry(k, a) * entry(k, b);
      CHECK((a == b ? product > given(a, a) : std::abs(product - given(a, b)) < 1e-3));
    }
  }
}

TEST_CASE("factorize refuses sums that are zero or not finite") {
  for (const float value : {0.0F, std::numeric_limits<float>::infinity(), std::numeric_limits<float>::quiet_NaN()}) {
    std::vector<float> sums(4, value);
    std::vector<uint32_t> order(2);
    CHECK_FALSE(factorize(sums.data(), 2, 10, order.data()));
  }
}

TEST_CASE("round_to_nearest takes the nearest level, with scales that float16 holds") {
  constexpr size_t kRows = 3, kBlock = 18, kDepth = 2 * kBlock;
  std::vector<float> values = random_floats(kRows * kDepth, 4);
  std::fill_n(values.begin(), kBlock, 0.0F);
  const std::vector<float> importance(kDepth, 1);
  for (const size_t bits : {4U, 8U}) {
    const Weights weights{values.data(), kRows, kDepth, kBlock, bits};
    std::vector<float> scales(values.size() / kBlock);
    std::vector<uint8_t> quantized(values.size());
    choose_scales(weights, importance.data(), scales.data());
    const double loss = round_to_nearest(weights, scales.data(), quantized.data());
    for (const float scale : scales) {
      int exponent = 0;
      const float mantissa = std::ldexp(std::frexp(scale, &exponent), 11);
      CHECK(mantissa == std::floor(mantissa));
      CHECK(std::abs(scale) * static_cast<float>(1U << (bits - 1)) < 1.2F);
    }
    const std::vector<double> errors = errors_of(weights, scales, quantized);
    const unsigned highest = (1U << bits) - 1;
    double squares = 0;
    for (size_t i = 0; i < errors.size(); ++i) {
      squares += errors[i] * errors[i];
      const bool is_clipped = bits == 4 && (quantized[i] == 0 || quantized[i] == highest);
      CHECK(quantized[i] <= highest);
      CHECK((is_clipped || std::abs(errors[i]) <= 0.501 * std::abs(scales[i / kBlock])));
    }
    CHECK(std::abs(loss / squares - 1) < 1e-3);
  }
}

TEST_CASE("round_with_feedback leaves far less error in the outputs, span by span") {
  constexpr size_t kRows = 7, kSpan = 80, kDepth = 2 * kSpan, kCount = 200;
  const std::vector<float> values = random_floats(kRows * kDepth, 5), inputs = correlated_rows(kCount, kDepth);
  const Weights weights{values.data(), kRows, kDepth, 32, 4};
  std::vector<float> scales(values.size() / 32);
  choose_scales(weights, std::vector<float>(kDepth, 1).data(), scales.data());
  std::vector<uint8_t> nearest(values.size()), fed_back(values.size());
  round_to_nearest(weights, scales.data(), nearest.data());
  for (const size_t first : {size_t{0}, kSpan}) {
    std::vector<float> factor(kSpan * kSpan);
    std::vector<uint32_t> order(kSpan);
    add_covariance(&inputs[first], kCount, kDepth, kSpan, factor.data());
    REQUIRE(factorize(factor.data(), kSpan, kCount, order.data()));
    CHECK(round_with_feedback(weights, scales.data(), {first, kSpan, factor.data(), order.data()}, fed_back.data()) >
          0);
  }
  CHECK(std::ranges::max(fed_back) < 16);
  CHECK(output_loss(errors_of(weights, scales, fed_back), inputs, kDepth) <
        output_loss(errors_of(weights, scales, nearest), inputs, kDepth) / 3);
}

}  // namespace
}  // namespace onnxlens::kernels::rounding
