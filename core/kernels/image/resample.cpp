#include "kernels/image/resample.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/cast.h"
#include "kernels/movement/transpose.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::image {
namespace {

constexpr size_t kResampleGrain = size_t{1} << 14;
constexpr size_t kBlendWidth = 16;

std::span<const WeightedRow> terms_of(const Blends& blends, size_t row) {
  return {blends.terms.data() + (row == 0 ? 0 : blends.ends[row - 1]), blends.terms.data() + blends.ends[row]};
}

template <class T>
void blend_plainly(const T* in, T* out, size_t width, std::span<const WeightedRow> terms, bool takes_largest) {
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < width; ++i) {
    T result = takes_largest && !terms.empty() ? -INFINITY : 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (const WeightedRow& term : terms) {
      const T value = static_cast<T>(term.weight) * in[term.index * width + i];
      if (!takes_largest) {
        result += value;
      } else if (value > result || std::isnan(value)) {
        result = value;
      }
    }
    out[i] = result;
  }
}

void blend_floats(const float* in, float* out, size_t width, std::span<const WeightedRow> terms) {
  size_t i = 0;
  if (terms.size() == 2) {
    // Linear interpolation, with its weights held in registers.
    const float* a = in + terms[0].index * width;
    const float* b = in + terms[1].index * width;
    const v128_t a_weight = splat(static_cast<float>(terms[0].weight));
    const v128_t b_weight = splat(static_cast<float>(terms[1].weight));
    for (; i + 4 <= width; i += 4) {
      wasm_v128_store(out + i,
                      multiply_add(wasm_v128_load(a + i), a_weight, wasm_f32x4_mul(wasm_v128_load(b + i), b_weight)));
    }
  }
  for (; i + kBlendWidth <= width; i += kBlendWidth) {
    std::array<v128_t, kBlendWidth / 4> sums{};
#pragma clang loop unroll(disable)
    for (const WeightedRow& term : terms) {
      const float* from = in + term.index * width + i;
      const v128_t weight = splat(static_cast<float>(term.weight));
      for (size_t j = 0; j < sums.size(); ++j) sums[j] = multiply_add(wasm_v128_load(from + 4 * j), weight, sums[j]);
    }
    for (size_t j = 0; j < sums.size(); ++j) wasm_v128_store(out + i + 4 * j, sums[j]);
  }
  for (; i < width; i += 4) {
    v128_t sum = splat(0);
#pragma clang loop unroll(disable)
    for (const WeightedRow& term : terms) {
      sum = multiply_add(load_partial(in + term.index * width + i, width - i), splat(static_cast<float>(term.weight)),
                         sum);
    }
    store_partial(out + i, sum, width - i);
  }
}

/// Along the innermost axis there is nothing to fill a vector with, so bands of lines are transposed there and back.
void resample_innermost(const float* in, float* out, const reduce::AxisView& view, const Blends& blends) {
  const size_t rows = blends.ends.size();
  const size_t band = std::min(2 * kBlendWidth, view.outer);
  const size_t band_size = (view.length + rows) * band;
  Scratch scratch;
  auto* buffers = scratch.take<float>(checked_mul(band_size, thread_count()));
  parallel_ranges(ceil_div(view.outer, band), ceil_div(kResampleGrain, band_size),
                  [&](size_t begin, size_t end, size_t thread) {
                    float* before = buffers + thread * band_size;
                    float* after = before + view.length * band;
                    for (size_t line = begin * band; line < std::min(end * band, view.outer); line += band) {
                      const size_t width = std::min(band, view.outer - line);
                      movement::transpose_2d(in + line * view.length, view.length, before, width, width, view.length,
                                             sizeof(float));
                      for (size_t row = 0; row < rows; ++row)
                        blend_floats(before, after + row * width, width, terms_of(blends, row));
                      movement::transpose_2d(after, width, out + line * rows, rows, rows, width, sizeof(float));
                    }
                  });
}

/// A blend of at most two terms.
struct Pair {
  Pair(const Blends& blends, size_t row, size_t stride) {
    size_t i = 0;
#pragma clang loop unroll(disable) vectorize(disable)
    for (const WeightedRow& term : terms_of(blends, row)) {
      offsets[i] = term.index * stride;
      weights[i++] = term.weight;
    }
  }

  size_t offsets[2] = {};
  double weights[2] = {};
};

[[gnu::noinline]] void blend_byte_line(const uint8_t* plane, Pair down, std::span<const Pair> across, size_t channels,
                                       double shift, uint8_t* out) {
  const uint8_t *above = plane + down.offsets[0], *below = plane + down.offsets[1];
  const v128_t row_weights = wasm_v128_load(down.weights);
  for (const Pair& pair : across) {
    const v128_t left_weight = wasm_v128_load64_splat(pair.weights),
                 right_weight = wasm_v128_load64_splat(pair.weights + 1);
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t channel = 0; channel < channels; ++channel) {
      const auto column = [&](size_t at) {
        return wasm_f64x2_convert_low_i32x4(
            wasm_v128_load8_lane(below + at, wasm_v128_load8_lane(above + at, splat(0), 0), 4));
      };
      const v128_t rows =
          wasm_f64x2_mul(row_weights, wasm_f64x2_add(wasm_f64x2_mul(column(pair.offsets[0] + channel), left_weight),
                                                     wasm_f64x2_mul(column(pair.offsets[1] + channel), right_weight)));
      const double sum = wasm_f64x2_extract_lane(rows, 0) + wasm_f64x2_extract_lane(rows, 1);
      *out++ = static_cast<uint8_t>(std::bit_cast<uint64_t>(sum + shift + elementwise::kWholeBias));
    }
  }
}

}  // namespace

void resample_bytes(const uint8_t* in, uint8_t* out, const Dims& dims, size_t rows, const Blends& down,
                    const Blends& across, bool truncates) {
  const reduce::AxisView view(dims, rows);
  const size_t channels = element_count(dims, rows + 2), height = down.ends.size(), width = across.ends.size();
  Scratch scratch;
  auto* const pairs = scratch.take<Pair>(static_cast<int64_t>(width));
  for (size_t x = 0; x < width; ++x) pairs[x] = {across, x, channels};
  // A whole number that came out a hair too small must not lose 1.
  const double shift = truncates ? 0x1p-32 - 0.5 : 0;
  parallel_ranges(view.outer * height, ceil_div(kResampleGrain, width * channels),
                  [&](size_t begin, size_t end, size_t) {
                    for (size_t line = begin; line < end; ++line) {
                      blend_byte_line(in + line / height * view.length * view.inner, {down, line % height, view.inner},
                                      {pairs, width}, channels, shift, out + line * width * channels);
                    }
                  });
}

void resample(ElementType type, const void* in, void* out, const reduce::AxisView& view, const Blends& blends) {
  const size_t rows = blends.ends.size();
  if (rows == 0 || view.lines() == 0) return;
  const bool is_float32 = type == ElementType::Float32;
  if (is_float32 && !blends.takes_largest && view.inner == 1 && view.outer >= 4) {
    return resample_innermost(static_cast<const float*>(in), static_cast<float*>(out), view, blends);
  }
  parallel_ranges(view.outer * rows, ceil_div(kResampleGrain, view.inner), [&](size_t begin, size_t end, size_t) {
    size_t from = begin / rows * view.length * view.inner, blend = begin % rows;
    for (size_t to = begin * view.inner; to < end * view.inner; to += view.inner, ++blend) {
      if (blend == rows) {
        blend = 0;
        from += view.length * view.inner;
      }
      const std::span<const WeightedRow> terms = terms_of(blends, blend);
      if (!is_float32) {
        blend_plainly(static_cast<const double*>(in) + from, static_cast<double*>(out) + to, view.inner, terms,
                      blends.takes_largest);
      } else if (blends.takes_largest) {
        blend_plainly(static_cast<const float*>(in) + from, static_cast<float*>(out) + to, view.inner, terms, true);
      } else {
        blend_floats(static_cast<const float*>(in) + from, static_cast<float*>(out) + to, view.inner, terms);
      }
    }
  });
}

}  // namespace onnxlens::kernels::image
