#include "kernels/image/resample.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.h"
#include "base/scratch.h"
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
  if (std::is_same_v<T, double> && terms.size() == 2 && !takes_largest) {
    const T *a = in + terms[0].index * width, *b = in + terms[1].index * width;
    const double a_weight = terms[0].weight, b_weight = terms[1].weight;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < width; ++i) out[i] = static_cast<T>(a_weight * a[i] + b_weight * b[i]);
    return;
  }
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

/// The pixel at or before a point on one axis, and the weights of that one and the next: zero for one outside.
struct Neighbours {
  Neighbours(const GridSampling& sampling, float point, int32_t size) {
    const auto last = static_cast<float>(size - 1);
    const float position = sampling.align_corners ? (point + 1) / 2 * last : ((point + 1) * (last + 1) - 1) / 2;
    if (std::isnan(position)) return;
    const float margin = sampling.repeats_border ? 0 : 1;
    const float near = std::min(std::max(position, -margin), last + margin);
    const float below = std::floor(near);
    first = static_cast<int32_t>(below);
    weights = {first >= 0 && first < size ? 1 - (near - below) : 0, first + 1 < size ? near - below : 0};
  }

  int32_t first = 0;
  std::array<float, 2> weights = {NAN, 0};
};

}  // namespace

void sample_grid(const GridSampling& sampling, const float* points, size_t count, float* out) {
  parallel_ranges(count, ceil_div(kResampleGrain / 4, sampling.channels), [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      const Neighbours x(sampling, points[2 * i], sampling.width);
      const Neighbours y(sampling, points[2 * i + 1], sampling.height);
      std::array<WeightedRow, 4> terms;
      size_t used = 0;
      for (int32_t corner = 0; corner < 4; ++corner) {
        const float across = x.weights[corner % 2];
        const float down = y.weights[corner / 2];
        terms[used] = {static_cast<uint32_t>((y.first + corner / 2) * sampling.width + x.first + corner % 2),
                       across * down};
        used += static_cast<size_t>(across != 0 && down != 0);
      }
      blend_floats(sampling.image, out + i * sampling.channels, sampling.channels, {terms.data(), used});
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
