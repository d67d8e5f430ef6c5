#include "kernels/rounding/covariance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "kernels/gemm/gemm.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::rounding {
namespace {

constexpr size_t kBandRows = 12 * gemm::kPanelWidth;
// This share of the mean variance is added to each input's, so that one which the samples left idle still counts.
constexpr float kDamping = 0.01F;
// A new input wakes channels that the samples left quiet, so errors must not pile up there. Each variance also gets
// this share of a typical one. That is the square of the mean deviation, which a few huge channels do not sway.
constexpr float kNovelty = 0.3F;
// Few observations show correlations that are only chance. Each variance grows by this much for each input that there
// is to an observation, which weakens them all.
constexpr float kShrinkage = 0.25F;

bool cholesky(float* matrix, size_t size) {
  for (size_t k = 0; k < size; ++k) {
    float* __restrict const row = matrix + k * size;
    for (size_t j = 0; j < k; ++j) {
      const float* __restrict const earlier = matrix + j * size;
      const float share = earlier[k];
      for (size_t i = k; i < size; ++i) row[i] -= share * earlier[i];
    }
    if (!std::isfinite(row[k]) || row[k] <= 0) return false;
    const float inverse_root = 1 / std::sqrt(row[k]);
    for (size_t i = k; i < size; ++i) row[i] *= inverse_root;
  }
  return true;
}

}  // namespace

void add_covariance(const float* rows, size_t count, size_t stride, size_t size, float* sums) {
  std::vector<float> transposed(size * count), packed(gemm::packed_size(count, size));
  movement::transpose_2d(rows, stride, transposed.data(), count, count, size, sizeof(float));
  gemm::pack_matrix(rows, stride, 1, count, size, packed.data());
  for (size_t first = 0; first < size; first += kBandRows) {
    float* const band = sums + first * size + first;
    gemm::multiply_serially({.rows = std::min(kBandRows, size - first),
                             .columns = size - first,
                             .depth = count,
                             .a = transposed.data() + first * count,
                             .a_stride = count,
                             .packed_b = packed.data() + first * count,
                             .c = band,
                             .c_stride = size,
                             .epilogue = {.residual = band}});
  }
}

bool factorize(float* sums, size_t size, size_t observations, uint32_t* order) {
  const std::vector<float> given(sums, sums + size * size);
  const auto at = [&](size_t a, size_t b) { return given[std::min(a, b) * size + std::max(a, b)]; };
  float mean = 0, deviation = 0;
  for (size_t k = 0; k < size; ++k) {
    mean += at(k, k) / static_cast<float>(size);
    deviation += std::sqrt(at(k, k)) / static_cast<float>(size);
  }
  if (!std::isfinite(mean) || mean <= 0) return false;

  std::iota(order, order + size, 0U);
  std::stable_sort(order, order + size, [&](uint32_t a, uint32_t b) { return at(a, a) < at(b, b); });
  const float growth = 1 + kDamping + kShrinkage * static_cast<float>(size) / static_cast<float>(observations);
  for (size_t k = 0; k < size; ++k) {
    float* const row = sums + k * size;
    for (size_t i = k; i < size; ++i) row[i] = at(order[k], order[i]);
    row[k] = row[k] * growth + kDamping * mean + kNovelty * deviation * deviation;
  }
  if (!cholesky(sums, size)) return false;
  for (size_t k = 0; k < size; ++k) {
    float* const row = sums + k * size;
    const float inverse = 1 / row[k];
    for (size_t i = k + 1; i < size; ++i) row[i] *= inverse;
  }
  return true;
}

}  // namespace onnxlens::kernels::rounding
