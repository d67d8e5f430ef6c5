#include "kernels/signal/fft.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace onnxlens::kernels::signal {
namespace {

/// A larger prime factor is cheaper through a convolution.
constexpr size_t kLargestRadix = 31;

Complex times_minus_i(Complex z) { return conjugate(__builtin_shufflevector(z, z, 1, 0)); }
Complex times(Complex a, Complex b) { return a * b[0] - times_minus_i(a) * b[1]; }

/// exp(-2 pi i part / whole), exact at the quarters.
Complex turn(uint64_t part, uint64_t whole) {
  const double angle = std::numbers::pi / 2 * static_cast<double>(4 * part % whole) / static_cast<double>(whole);
  Complex z = {std::cos(angle), -std::sin(angle)};
  for (uint64_t quarter = 4 * part / whole % 4; quarter > 0; --quarter) z = times_minus_i(z);
  return z;
}

/// 0 when every factor is too large.
size_t radix_of(size_t length) {
  if (length % 4 == 0) return 4;
  for (size_t radix = 2; radix <= kLargestRadix; ++radix) {
    if (length % radix == 0) return radix;
  }
  return 0;
}

bool has_small_factors(size_t length) {
  while (length > 1 && radix_of(length) != 0) length /= radix_of(length);
  return length == 1;
}

Tensor complex_zeros(size_t count) { return Tensor::zeros(ElementType::Float64, {static_cast<int64_t>(count), 2}); }

// A butterfly reads values `gap` apart and writes their transform `span` apart, result k turned by `turns[k * step]`.

void butterflies_of_4(const Complex* in, size_t gap, Complex* out, size_t span, const Complex* turns, size_t step) {
  for (const Complex* end = in + span; in != end; ++in, ++out) {
    const Complex even_sum = in[0] + in[2 * gap];
    const Complex even_difference = in[0] - in[2 * gap];
    const Complex odd_sum = in[gap] + in[3 * gap];
    const Complex odd_difference = times_minus_i(in[gap] - in[3 * gap]);
    out[0] = even_sum + odd_sum;
    out[span] = times(even_difference + odd_difference, turns[step]);
    out[2 * span] = times(even_sum - odd_sum, turns[2 * step]);
    out[3 * span] = times(even_difference - odd_difference, turns[3 * step]);
  }
}

void butterflies_of_2(const Complex* in, size_t gap, Complex* out, size_t span, const Complex* turns, size_t step) {
  for (const Complex* end = in + span; in != end; ++in, ++out) {
    out[0] = in[0] + in[gap];
    out[span] = times(in[0] - in[gap], turns[step]);
  }
}

/// Results k and radix - k share their cosines and their sines.
void odd_butterflies(size_t radix, const Complex* in, size_t gap, Complex* out, size_t span, const Complex* turns,
                     size_t step) {
  for (const Complex* end = in + span; in != end; ++in, ++out) {
    out[0] = in[0];
    for (size_t k = 1; 2 * k < radix; ++k) {
      out[0] += in[k * gap] + in[(radix - k) * gap];
      Complex cosines = in[0];
      Complex sines = {};
      for (size_t j = 1, power = k; 2 * j < radix; ++j, power += power + k < radix ? k : k - radix) {
        const Complex root = turns[power * gap];
        cosines += (in[j * gap] + in[(radix - j) * gap]) * root[0];
        sines += (in[j * gap] - in[(radix - j) * gap]) * root[1];
      }
      out[k * span] = times(cosines - times_minus_i(sines), turns[k * step]);
      out[(radix - k) * span] = times(cosines + times_minus_i(sines), turns[(radix - k) * step]);
    }
  }
}

}  // namespace

[[clang::minsize]] Fft::Fft(size_t length, bool is_real) : length_(length), turns_(complex_zeros(length)) {
  auto* turns = turns_.data<Complex>();
  if (is_real && length % 2 == 0) {
    method_ = Method::Halved;
    inner_ = std::make_unique<Fft>(length / 2);
  } else if (!has_small_factors(length)) {
    method_ = Method::Chirp;
  }
  for (uint64_t i = 0; i < (method_ == Method::Halved ? length / 2 : length); ++i) {
    turns[i] = method_ == Method::Chirp ? turn(i * i % (2 * length), 2 * length) : turn(i, length);
  }
  if (method_ != Method::Chirp) return;
  const size_t padded = std::bit_ceil(2 * length - 1);
  inner_ = std::make_unique<Fft>(padded);
  filter_ = complex_zeros(padded);
  auto* filter = filter_.data<Complex>();
  for (size_t i = 0; i < length; ++i) {
    filter[i] = filter[(padded - i) % padded] = conjugate(turns[i]) / static_cast<double>(padded);
  }
  inner_->transform(filter, complex_zeros(inner_->work_size()).data<Complex>());
}

size_t Fft::work_size() const { return inner_ ? inner_->length_ + inner_->work_size() : length_; }

void Fft::transform(Complex* values, Complex* work) const {
  switch (method_) {
    case Method::Radices: return by_radices(values, work);
    case Method::Halved: return by_halving(values, work);
    case Method::Chirp: return by_chirp(values, work);
  }
}

/// Stockham's arrangement: each pass writes the other buffer, and the last leaves the results in order.
void Fft::by_radices(Complex* values, Complex* work) const {
  const auto* turns = turns_.data<Complex>();
  Complex* from = values;
  Complex* to = work;
  for (size_t span = 1; span < length_;) {
    const size_t radix = radix_of(length_ / span);
    const size_t gap = length_ / radix;
    for (size_t step = 0; step < gap; step += span) {
      if (radix == 4) {
        butterflies_of_4(from + step, gap, to + 4 * step, span, turns, step);
      } else if (radix == 2) {
        butterflies_of_2(from + step, gap, to + 2 * step, span, turns, step);
      } else {
        odd_butterflies(radix, from + step, gap, to + radix * step, span, turns, step);
      }
    }
    span *= radix;
    std::swap(from, to);
  }
  if (from != values) std::copy_n(from, length_, values);
}

/// Transforms the even samples as real parts and the odd ones as imaginary parts, then separates them by symmetry.
void Fft::by_halving(Complex* values, Complex* work) const {
  const size_t half = length_ / 2;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < half; ++i) work[i] = Complex{values[2 * i][0], values[2 * i + 1][0]};
  inner_->transform(work, work + half);
  for (size_t k = 0; k < half; ++k) {
    const Complex mirrored = conjugate(work[k == 0 ? 0 : half - k]);
    const Complex even = (work[k] + mirrored) * 0.5;
    const Complex odd = times(times_minus_i(work[k] - mirrored) * 0.5, turns_.data<Complex>()[k]);
    values[k] = even + odd;
    values[k + half] = even - odd;
  }
}

/// Bluestein's identity turns the transform into a convolution, which a power of two can do.
void Fft::by_chirp(Complex* values, Complex* work) const {
  const auto* chirp = turns_.data<Complex>();
  const size_t padded = inner_->length_;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < padded; ++i) work[i] = i < length_ ? times(values[i], chirp[i]) : Complex{};
  inner_->transform(work, work + padded);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < padded; ++i) work[i] = conjugate(times(work[i], filter_.data<Complex>()[i]));
  inner_->transform(work, work + padded);
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < length_; ++i) values[i] = times(conjugate(work[i]), chirp[i]);
}

}  // namespace onnxlens::kernels::signal
