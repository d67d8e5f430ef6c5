#include "kernels/reduce/norm.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::reduce {
namespace {

// Sums are float within a piece and double across pieces, so their error does not grow with the length.
constexpr size_t kPiece = 1024;

template <bool kSquare>
v128_t add_term(v128_t sum, v128_t x, v128_t center) {
  if (!kSquare) return wasm_f32x4_add(sum, x);
  x = wasm_f32x4_sub(x, center);
  return multiply_add(x, x, sum);
}

template <bool kSquare>
[[gnu::noinline]] float sum_piece(const float* in, size_t length, float center) {
  v128_t sums[4] = {};
  for (; length >= 16; length -= 16, in += 16) {
    for (size_t i = 0; i < 4; ++i) sums[i] = add_term<kSquare>(sums[i], wasm_v128_load(in + 4 * i), splat(center));
  }
  v128_t sum = wasm_f32x4_add(wasm_f32x4_add(sums[0], sums[1]), wasm_f32x4_add(sums[2], sums[3]));
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < length; i += 4) {
    sum = add_term<kSquare>(sum, load_partial(in + i, length - i, center), splat(center));
  }
  return lane_sum(sum);
}

/// Of the elements, or of their squared distances from `center`.
template <bool kSquare>
float mean_of(const float* in, size_t length, float center = 0) {
  double sum = 0;
  for (size_t i = 0; i < length; i += kPiece) sum += sum_piece<kSquare>(in + i, std::min(kPiece, length - i), center);
  return static_cast<float>(sum / static_cast<double>(length));
}

/// An operand that is the same along a row has a step of zero, and four copies.
struct Operand {
  const float* values;
  size_t step;
};

/// out = (in - mean) * factor * scale + bias.
[[gnu::noinline]] void apply(const float* in, float* out, size_t length, Operand mean, float factor, Operand scale,
                             Operand bias) {
  const auto result = [&](size_t lanes) {
    const v128_t centered = wasm_f32x4_sub(load_partial(in, lanes), load_partial(mean.values, lanes));
    return multiply_add(wasm_f32x4_mul(centered, splat(factor)), load_partial(scale.values, lanes),
                        load_partial(bias.values, lanes));
  };
  for (; length >= 4; length -= 4, in += 4, out += 4) {
    wasm_v128_store(out, result(4));
    mean.values += mean.step;
    scale.values += scale.step;
    bias.values += bias.step;
  }
  if (length > 0) store_partial(out, result(length), length);
}

struct Repeated {
  explicit Repeated(float value) : copies{value, value, value, value} {}
  Operand operand() const { return {copies, 0}; }
  Operand unless(const float* values) const { return values != nullptr ? Operand{values, 4} : operand(); }

  float copies[4];
};

[[gnu::noinline]] void normalize_row(const RowNorm& norm, size_t row) {
  const float* const in = norm.input + row * norm.length;
  const float mean = norm.centered ? mean_of<false>(in, norm.length) : 0;
  const float factor = 1 / std::sqrt(mean_of<true>(in, norm.length, mean) + norm.epsilon);
  if (norm.means != nullptr) norm.means[row] = mean;
  if (norm.inverse_deviations != nullptr) norm.inverse_deviations[row] = factor;
  apply(in, norm.output + row * norm.length, norm.length, Repeated(mean).operand(), factor,
        Repeated(1).unless(norm.scale), Repeated(0).unless(norm.bias));
}

void normalize_planes(const GroupNorm& norm, size_t group) {
  const size_t size = norm.channels / norm.groups;
  const size_t length = size * norm.pixels;
  const float mean = mean_of<false>(norm.input + group * length, length);
  const float factor = 1 / std::sqrt(mean_of<true>(norm.input + group * length, length, mean) + norm.epsilon);
  for (size_t plane = group * size; plane < (group + 1) * size; ++plane) {
    const size_t channel = plane % norm.channels;
    apply(norm.input + plane * norm.pixels, norm.output + plane * norm.pixels, norm.pixels, Repeated(mean).operand(),
          factor, Repeated(norm.scale[channel]).operand(), Repeated(norm.bias[channel]).operand());
  }
}

template <bool kSquare>
[[gnu::noinline]] void sum_pixels(const float* in, size_t pixels, size_t channels, const float* centers, float* sums) {
  std::fill_n(sums, channels, 0.0F);
  for (; pixels > 0; --pixels, in += channels) {
    for (size_t c = 0; c < channels; c += 4) {
      const size_t lanes = channels - c;
      const v128_t center = kSquare ? load_partial(centers + c, lanes) : splat(0);
      store_partial(sums + c, add_term<kSquare>(load_partial(sums + c, lanes), load_partial(in + c, lanes), center),
                    lanes);
    }
  }
}

/// Gives each channel its group's mean of the elements or, with `centers`, of their squared distances from those.
void group_means(const GroupNorm& norm, const float* image, const float* centers, float* means) {
  constexpr size_t kPixels = 128;
  const size_t pieces = ceil_div(norm.pixels, kPixels);
  Scratch scratch;
  auto* const sums = scratch.take<float>(pieces * norm.channels);
  const auto sum = centers != nullptr ? sum_pixels<true> : sum_pixels<false>;
  parallel_for(pieces, [&](size_t piece, size_t) {
    sum(image + piece * kPixels * norm.channels, std::min(kPixels, norm.pixels - piece * kPixels), norm.channels,
        centers, sums + piece * norm.channels);
  });
  const size_t size = norm.channels / norm.groups;
  for (size_t first = 0; first < norm.channels; first += size) {
    double total = 0;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < pieces * size; ++i) total += sums[i / size * norm.channels + first + i % size];
    std::fill_n(means + first, size, static_cast<float>(total / static_cast<double>(size * norm.pixels)));
  }
}

void normalize_pixels(const GroupNorm& norm, size_t image) {
  const size_t channels = norm.channels;
  const size_t start = image * norm.pixels * channels;
  Scratch scratch;
  auto* const means = scratch.take<float>(channels);
  auto* const factors = scratch.take<float>(channels);
  group_means(norm, norm.input + start, nullptr, means);
  group_means(norm, norm.input + start, means, factors);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t c = 0; c < channels; ++c) factors[c] = norm.scale[c] / std::sqrt(factors[c] + norm.epsilon);
  parallel_ranges(norm.pixels, 8192 / channels, [&](size_t begin, size_t end, size_t) {
    for (size_t i = start + begin * channels; i < start + end * channels; i += channels) {
      apply(norm.input + i, norm.output + i, channels, {means, 4}, 1, {factors, 4}, {norm.bias, 4});
    }
  });
}

}  // namespace

void normalize_rows(const RowNorm& norm) {
  parallel_ranges(norm.rows, 8192 / std::max<size_t>(norm.length, 1), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) normalize_row(norm, row);
  });
}

void normalize_groups(const GroupNorm& norm) {
  if (norm.channels == 0 || norm.pixels == 0) return;
  if (norm.channels_last) {
    for (size_t image = 0; image < norm.batch; ++image) normalize_pixels(norm, image);
    return;
  }
  const size_t grain = 8192 / (norm.channels / norm.groups * norm.pixels);
  parallel_ranges(norm.batch * norm.groups, grain, [&](size_t begin, size_t end, size_t) {
    for (size_t group = begin; group < end; ++group) normalize_planes(norm, group);
  });
}

}  // namespace onnxlens::kernels::reduce
