#include "kernels/rounding/weights.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "kernels/gemm/gemm.h"
#include "kernels/simd/simd.h"

namespace onnxlens::kernels::rounding {
namespace {

// The errors of so many columns are passed on one by one, and those of all earlier columns by one product.
constexpr size_t kBandColumns = 24;
// Where a block's extreme weight is put, as a share of the lowest level. Above 1 it is clipped, for finer steps.
constexpr float kReaches[] = {0.99F, 0.87F, 0.93F, 1.04F, 1.09F, 1.16F};

float zero_point(const Weights& weights) { return static_cast<float>(1U << (weights.bits - 1)); }

float inverse_of(float scale) { return scale == 0 ? 0 : 1 / scale; }

/// A NaN gives the lowest level.
float nearest_level(float steps, float zero) { return std::min(zero - 1, std::max(-zero, std::nearbyint(steps))); }

/// Rounds away from zero, so that a tiny scale does not vanish.
float exact_in_float16(float scale) {
  int exponent = 0;
  std::frexp(scale, &exponent);
  const float step = std::ldexp(1.0F, std::max(exponent - 11, -24));
  return std::copysign(std::ceil(std::abs(scale) / step) * step, scale);
}

float block_error(std::span<const float> block, const float* importance, float scale, float zero) {
  const float inverse = inverse_of(scale);
  v128_t sums = wasm_f32x4_splat(0);
  size_t i = 0;
  for (; i + 4 <= block.size(); i += 4) {
    const v128_t values = wasm_v128_load(&block[i]);
    const v128_t nearest = wasm_f32x4_nearest(wasm_f32x4_mul(values, wasm_f32x4_splat(inverse)));
    const v128_t level = wasm_f32x4_pmin(wasm_f32x4_pmax(nearest, wasm_f32x4_splat(-zero)), wasm_f32x4_splat(zero - 1));
    const v128_t error = multiply_subtract(level, wasm_f32x4_splat(scale), values);
    sums = multiply_add(wasm_f32x4_mul(error, error), wasm_v128_load(importance + i), sums);
  }
  float lanes[4];
  wasm_v128_store(lanes, sums);
  float sum = lanes[0] + lanes[1] + lanes[2] + lanes[3];
  for (; i < block.size(); ++i) {
    const float error = block[i] - nearest_level(block[i] * inverse, zero) * scale;
    sum += error * error * importance[i];
  }
  return sum;
}

}  // namespace

void choose_scales(const Weights& weights, const float* importance, float* scales) {
  const float zero = zero_point(weights);
  // With 256 levels, clipping costs more than finer steps gain.
  const auto reaches = std::span<const float>(kReaches).first(weights.bits < 8 ? std::size(kReaches) : 1);
  for (size_t first = 0; first < weights.rows * weights.depth; first += weights.block_size, ++scales) {
    const std::span block(weights.values + first, weights.block_size);
    float extreme = 0;
    for (const float value : block) extreme = std::abs(value) > std::abs(extreme) ? value : extreme;
    float least = std::numeric_limits<float>::infinity();
    *scales = least;
    for (const float reach : reaches) {
      // There is one more level below zero than above it, so the extreme weight goes there whatever its sign.
      const float scale = exact_in_float16(extreme / (-zero * reach));
      const float error = block_error(block, importance + first % weights.depth, scale, zero);
      if (error < least) {
        least = error;
        *scales = scale;
      }
    }
  }
}

double round_to_nearest(const Weights& weights, const float* scales, uint8_t* quantized) {
  const float zero = zero_point(weights);
  double loss = 0;
  for (size_t first = 0; first < weights.rows * weights.depth; first += weights.block_size) {
    const float scale = *scales++, inverse = inverse_of(scale);
    for (size_t i = first; i < first + weights.block_size; ++i) {
      const float level = nearest_level(weights.values[i] * inverse, zero);
      const double error = weights.values[i] - level * scale;
      quantized[i] = static_cast<uint8_t>(level + zero);
      loss += error * error;
    }
  }
  return loss;
}

double round_with_feedback(const Weights& weights, const float* scales, const Span& span, uint8_t* quantized) {
  const size_t rows = weights.rows, size = span.size, blocks = weights.depth / weights.block_size;
  const float zero = zero_point(weights);
  // Both are transposed: for each column in the span's order, a number for each row.
  std::vector<float> errors(size * rows), corrections(size * rows);
  std::vector<float> packed(gemm::packed_size(size, rows));
  double loss = 0;
  for (size_t end = size; end > 0;) {
    const size_t begin = end - std::min(end, kBandColumns);
    if (end < size) {
      gemm::pack_matrix(&errors[end * rows], rows, 1, size - end, rows, packed.data());
      gemm::multiply_serially({.rows = end - begin,
                               .columns = rows,
                               .depth = size - end,
                               .a = span.factor + begin * size + end,
                               .a_stride = size,
                               .packed_b = packed.data(),
                               .c = &corrections[begin * rows],
                               .c_stride = rows});
    }
    for (size_t k = end; k-- > begin;) {
      const float* const shares = span.factor + k * size;
      float* __restrict const correction = &corrections[k * rows];
      for (size_t j = k + 1; j < end; ++j) {
        const float share = shares[j];
        const float* const error = &errors[j * rows];
        for (size_t row = 0; row < rows; ++row) correction[row] += share * error[row];
      }
      const size_t column = span.first + span.order[k], block = column / weights.block_size;
      for (size_t row = 0; row < rows; ++row) {
        const float weight = weights.values[row * weights.depth + column], scale = scales[row * blocks + block];
        const float level = nearest_level((weight + correction[row]) * inverse_of(scale), zero);
        quantized[row * weights.depth + column] = static_cast<uint8_t>(level + zero);
        errors[k * rows + row] = weight - level * scale;
        const double left = (errors[k * rows + row] + correction[row]) * shares[k];
        loss += left * left;
      }
    }
    end = begin;
  }
  return loss;
}

}  // namespace onnxlens::kernels::rounding
