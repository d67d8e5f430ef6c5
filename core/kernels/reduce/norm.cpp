#include "kernels/reduce/norm.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::reduce {
namespace {

// Sums are float within a piece and double across pieces, so their error does not grow with the length.
constexpr size_t kPiece = 1024;

using Group = Floats<4>;

template <bool kSquare>
v128_t add_term(v128_t sum, v128_t x, v128_t center) {
  if (!kSquare) return wasm_f32x4_add(sum, x);
  x = wasm_f32x4_sub(x, center);
  return multiply_add(x, x, sum);
}

template <bool kSquare>
[[gnu::noinline]] float sum_piece(const float* in, size_t length, float center) {
  Group sums = {};
#pragma clang loop unroll(disable)
  for (; length >= Group::kLanes; length -= Group::kLanes, in += Group::kLanes) {
    const Group x = Group::load(in);
    sums = Group::each([&](size_t v) { return add_term<kSquare>(sums.parts[v], x.parts[v], splat(center)); });
  }
  const auto [a, b, c, d] = sums.stored().parts;
  v128_t sum = wasm_f32x4_add(wasm_f32x4_add(a, b), wasm_f32x4_add(c, d));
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

/// An operand that is the same along a row has a step of zero, and a group of copies. Others have a step of one.
struct Operand {
  const float* values;
  size_t step;
};

/// out = (in - mean) * factor * scale + bias.
[[gnu::noinline]] void apply(const float* in, float* out, size_t length, Operand mean, float factor, Operand scale,
                             Operand bias) {
  const auto advance = [&](size_t count) {
    in += count;
    out += count;
    for (Operand* operand : {&mean, &scale, &bias}) operand->values += count * operand->step;
  };
#pragma clang loop unroll(disable)
  for (; length >= Group::kLanes; length -= Group::kLanes, advance(Group::kLanes)) {
    const Group normal = (Group::load(in) - Group::load(mean.values)) * factor;
    Group::load(bias.values).plus(normal, Group::load(scale.values)).store(out);
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < length; i += 4) {
    const auto load = [&](const float* values) { return load_partial(values + i, length - i); };
    const v128_t normal = wasm_f32x4_mul(wasm_f32x4_sub(load(in), load(mean.values)), splat(factor));
    store_partial(out + i, multiply_add(normal, load(scale.values), load(bias.values)), length - i);
  }
}

struct Repeated {
  explicit Repeated(float value) { Group::all(splat(value)).store(copies); }
  Operand operand() const { return {copies, 0}; }
  Operand unless(const float* values) const { return values != nullptr ? Operand{values, 1} : operand(); }

  float copies[Group::kLanes];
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
  size_t c = 0;
#pragma clang loop unroll(disable)
  for (; c + Group::kLanes <= channels; c += Group::kLanes) {
    const Group center = kSquare ? Group::load(centers + c) : Group{};
    Group sum = {};
#pragma clang loop unroll(disable)
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      const Group x = Group::load(in + pixel * channels + c);
      sum = Group::each([&](size_t v) { return add_term<kSquare>(sum.parts[v], x.parts[v], center.parts[v]); });
    }
    sum.store(sums + c);
  }
  for (; c < channels; c += 4) {
    const v128_t center = kSquare ? load_partial(centers + c, channels - c) : splat(0);
    v128_t sum = splat(0);
#pragma clang loop unroll(disable)
    for (size_t pixel = 0; pixel < pixels; ++pixel)
      sum = add_term<kSquare>(sum, load_partial(in + pixel * channels + c, channels - c), center);
    store_partial(sums + c, sum, channels - c);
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
      apply(norm.input + i, norm.output + i, channels, {means, 1}, 1, {factors, 1}, {norm.bias, 1});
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
