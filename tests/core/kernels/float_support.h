#pragma once

#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/elementwise/unary.h"
#include "kernels/gemm/epilogue.h"

namespace onnxlens::kernels {

using namespace elementwise;
using namespace gemm;

/// Seeded, in [-1, 1).
inline std::vector<float> random_floats(size_t count, uint32_t seed) {
  std::vector<float> values(count);
  for (float& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<float>(seed >> 8) / (1 << 23) - 1;
  }
  return values;
}

/// The same, with all but about this share of them zero.
inline std::vector<float> sparse_floats(size_t count, uint32_t seed, float density) {
  auto values = random_floats(count, seed);
  const auto draws = random_floats(count, seed + 1000);
  for (size_t i = 0; i < count; ++i) values[i] *= std::abs(draws[i]) <= density ? 1 : 0;
  return values;
}

/// NaN if any element of `actual` is.
inline double largest_difference(const std::vector<float>& actual, const std::vector<double>& expected) {
  REQUIRE(actual.size() == expected.size());
  double largest = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    const double difference = std::abs(actual[i] - expected[i]);
    if (std::isnan(difference)) return difference;
    largest = std::fmax(largest, difference);
  }
  return largest;
}

inline double plain_epilogue(const Epilogue& epilogue, double sum, size_t column, size_t index) {
  sum *= epilogue.scale;
  if (epilogue.bias != nullptr) sum += epilogue.bias[column];
  if (epilogue.residual != nullptr) sum += epilogue.residual[index];
  unary(epilogue.activation, &sum, &sum, 1);
  return sum;
}

}  // namespace onnxlens::kernels
