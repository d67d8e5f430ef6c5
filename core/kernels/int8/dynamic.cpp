#include "kernels/int8/dynamic.h"

#include <algorithm>
#include <cmath>

#include "base/scratch.h"

namespace onnxlens::kernels::int8 {

DynamicScale dynamic_scale(const float* values, size_t count) {
  const auto [lowest, highest] = range_with_zero(values, count);
  // Any scale suits a tensor of zeros. ONNX's formula would divide by zero; this is onnxruntime's choice.
  const float scale = lowest == highest ? 1 : (highest - lowest) / 255;
  return {scale, static_cast<uint8_t>(std::nearbyint(std::min(255.0F, std::max(0.0F, -lowest / scale))))};
}

void multiply_dynamically(const float* input, size_t rows, const ScaledWeights& weights, const float* bias,
                          float* output) {
  const size_t depth = weights.integers.depth, columns = weights.integers.columns;
  const DynamicScale range = dynamic_scale(input, rows * depth);
  Scratch scratch;
  auto* const codes = scratch.take<uint8_t>(rows * depth);
  quantize(input, rows * depth, range.scale, {range.zero_point}, codes);
  PerColumn<float> scale{weights.scale.all * range.scale};
  if (weights.scale.each) {
    auto* const each = scratch.take<float>(columns);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t column = 0; column < columns; ++column) each[column] = weights.scale.each[column] * range.scale;
    scale.each = each;
  }
  multiply(rows, [&](size_t row, uint8_t*) { return codes + row * depth; }, {false, range.zero_point}, weights.integers,
           weights.zero_point,
           {.result = IntegerResult::Floats,
            .output = output,
            .stride = columns,
            .column_scale = scale,
            .floats = {.bias = bias}});
}

}  // namespace onnxlens::kernels::int8
