#include "kernels/reduce/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/elementwise/cast.h"
#include "kernels/simd/simd.h"

namespace onnxlens::kernels::reduce {
namespace {

constexpr size_t kBlock = 256;

void add_plainly(Statistics& statistics, const void* elements, ElementType type, size_t count) {
  std::array<double, kBlock> values;
  elementwise::cast(elements, type, values.data(), ElementType::Float64, count);
  for (size_t i = 0; i < count; ++i) {
    const double value = values[i];
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? statistics.nans : statistics.infinities);
      continue;
    }
    statistics.min = std::min(statistics.min, value);
    statistics.max = std::max(statistics.max, value);
    statistics.sum += value;
    statistics.zeros += value == 0 ? 1 : 0;
  }
}

/// Returns false, having added nothing, if the block holds a NaN or an infinity: either spoils the sum.
bool add_finite_block(Statistics& statistics, const float* elements) {
  v128_t low = wasm_v128_load(elements);
  v128_t high = low;
  v128_t zeros = wasm_i32x4_splat(0);
  v128_t first_sum = zeros;
  v128_t second_sum = zeros;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < kBlock; i += 4) {
    const v128_t x = wasm_v128_load(elements + i);
    low = wasm_f32x4_pmin(low, x);
    high = wasm_f32x4_pmax(high, x);
    zeros = wasm_i32x4_sub(zeros, wasm_f32x4_eq(x, wasm_f32x4_splat(0)));
    first_sum = wasm_f64x2_add(first_sum, wasm_f64x2_promote_low_f32x4(x));
    second_sum = wasm_f64x2_add(second_sum, wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(x, x, 1, 1)));
  }
  const v128_t sums = wasm_f64x2_add(first_sum, second_sum);
  const double sum = wasm_f64x2_extract_lane(sums, 0) + wasm_f64x2_extract_lane(sums, 1);
  if (!std::isfinite(sum)) return false;

  std::array<float, 4> lows;
  std::array<float, 4> highs;
  std::array<int32_t, 4> zero_counts;
  wasm_v128_store(lows.data(), low);
  wasm_v128_store(highs.data(), high);
  wasm_v128_store(zero_counts.data(), zeros);
  for (size_t lane = 0; lane < 4; ++lane) {
    statistics.min = std::min<double>(statistics.min, lows[lane]);
    statistics.max = std::max<double>(statistics.max, highs[lane]);
    statistics.zeros += zero_counts[lane];
  }
  statistics.sum += sum;
  return true;
}

}  // namespace

void add_statistics(Statistics& statistics, const void* elements, ElementType type, size_t count) {
  statistics.count += static_cast<int64_t>(count);
  for (size_t done = 0; done < count; done += kBlock) {
    const void* block = static_cast<const std::byte*>(elements) + done * element_size(type);
    const size_t length = std::min(kBlock, count - done);
    if (type == ElementType::Float32 && length == kBlock &&
        add_finite_block(statistics, static_cast<const float*>(block)))
      continue;
    add_plainly(statistics, block, type, length);
  }
}

}  // namespace onnxlens::kernels::reduce
