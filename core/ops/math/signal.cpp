#include "ops/math/signal.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/parallel.h"
#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/elementwise/cast.h"
#include "kernels/movement/strided.h"
#include "kernels/signal/fft.h"

namespace onnxlens {
namespace {

using kernels::signal::Complex;

/// Equally spaced values of a float32 or float64 signal.
struct Line {
  Line(const Tensor& signal, size_t first, size_t step)
      : is_double(signal.type() == ElementType::Float64),
        parts(static_cast<size_t>(signal.dims().back())),
        first(first * parts),
        step(step * parts) {}

  Complex read(const Tensor& signal, size_t index) const {
    const size_t at = first + index * step;
    if (is_double) return Complex{signal.data<double>()[at], parts == 2 ? signal.data<double>()[at + 1] : 0};
    return Complex{signal.data<float>()[at], parts == 2 ? signal.data<float>()[at + 1] : 0};
  }

  void write(Tensor& signal, const Complex* values, size_t count, Complex scale) const {
    for (size_t i = 0, at = first; i < count; ++i, at += step) {
      const Complex value = values[i] * scale;
      if (is_double) {
        signal.data<double>()[at + parts - 1] = value[1];
        signal.data<double>()[at] = value[0];
      } else {
        signal.data<float>()[at + parts - 1] = static_cast<float>(value[1]);
        signal.data<float>()[at] = static_cast<float>(value[0]);
      }
    }
  }

  bool is_double;
  size_t parts;
  size_t first;
  size_t step;
};

/// The first bin of a real signal is real, and so is the middle one. A negative one lies on the branch cut of the
/// phase, which is +pi in IEEE's atan2. ONNX has no such operator, and exporters test `imaginary > 0`, which gives -pi
/// for an exact zero. onnxruntime's rounding errors lean to the positive side, except in its exact radix-2 transform,
/// and exports are checked against it. So these bins get a positive imaginary part, far below any rounding error.
void lift_off_branch_cut(Complex* spectrum, size_t length) {
  if (std::has_single_bit(length)) return;
  for (const size_t bin : {size_t{0}, length % 2 == 0 ? length / 2 : 0}) {
    if (spectrum[bin][0] < 0 && std::isfinite(spectrum[bin][0])) spectrum[bin][1] = spectrum[bin][0] * -0x1p-60;
  }
}

/// Transforms `lines` signals. `fill` writes one, and `keep` takes its spectrum.
void transform_lines(int64_t length, bool is_real, size_t lines, FunctionRef<void(size_t line, Complex* values)> fill,
                     FunctionRef<void(size_t line, const Complex* values)> keep) {
  constexpr size_t kGrainSamples = 4096;
  const size_t count = checked_size(length);
  const kernels::signal::Fft fft(count, is_real);
  const size_t room = count + fft.work_size();
  Scratch scratch;
  auto* buffers = scratch.take<Complex>(checked_mul(room, thread_count()));
  parallel_ranges(lines, ceil_div(kGrainSamples, count), [&](size_t begin, size_t end, size_t thread) {
    Complex* values = buffers + thread * room;
    for (size_t line = begin; line < end; ++line) {
      fill(line, values);
      fft.transform(values, values + count);
      if (is_real) lift_off_branch_cut(values, count);
      keep(line, values);
    }
  });
}

void expect_signal(const Inference& c) {
  if (c.has_rank(0) && conflict(c.dims(0).back(), 1) && conflict(c.dims(0).back(), 2)) {
    reject("{} has shape {}, but its last axis must have size 1 (real) or 2 (complex)", c.name(0),
           shape_text(c.dims(0)));
  }
}

int64_t size_from(int64_t size, int64_t least, const char* what) {
  if (size < least) reject("the {} is {}, but must be at least {}", what, size, least);
  return size;
}

/// An integer operand as a dimension, unknown until its value is.
int64_t size_in(const Inference& c, size_t operand, int64_t least, const char* what) {
  c.expect_integer(operand);
  const Tensor value = c.value(operand);
  return value ? size_from(int_of(value), least, what) : kUnknownDim;
}

int64_t unique_bins(int64_t length) { return is_known(length) ? length / 2 + 1 : kUnknownDim; }

class Dft final : public Op {
 public:
  Dft(bool inverse, bool one_sided) : Op("DFT", kWidensFloats), inverse_(inverse), one_sided_(one_sided) {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_float(0));
    c.expect_rank(0, 2, SIZE_MAX);
    c.expect_integer(1);
    expect_signal(c);
    const int64_t given = c.has(2) ? size_in(c, 2, 1, "length") : 0;
    if (!c.has_rank(0)) return;
    Dims dims = Dims::filled(c.rank(0), kUnknownDim);
    if (const Tensor chosen = c.value(1)) {
      dims = c.dims(0);
      const size_t axis = axis_in(chosen, dims.size());
      const int64_t length = c.has(2) ? given : usual_length(dims[axis]);
      dims[axis] = one_sided_ && !inverse_ ? unique_bins(length) : length;
    }
    dims.back() = one_sided_ && inverse_ ? 1 : 2;
    c.set(0, c.element(0), dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor& signal = c.input(0);
    Tensor& result = c.output();
    const size_t axis = axis_in(c.input(1), signal.rank());
    const auto given = static_cast<size_t>(signal.dims()[axis]);
    const auto kept = static_cast<size_t>(result.dims()[axis]);
    const int64_t length = c.has(2) ? int_of(c.input(2)) : usual_length(signal.dims()[axis]);
    const size_t count = checked_size(length);
    const size_t inner = element_count(signal.dims(), axis + 1, signal.rank() - 1);
    const bool is_half = inverse_ && one_sided_;
    const size_t used = std::min(given, is_half ? count / 2 + 1 : count);
    // The inverse is the conjugate of the transform of the conjugate.
    const Complex sign = {1, inverse_ ? -1.0 : 1.0};
    const Complex scale = inverse_ ? sign / static_cast<double>(length) : sign;
    const auto fill = [&](size_t line, Complex* values) {
      const Line from(signal, line / inner * given * inner + line % inner, inner);
      for (size_t i = 0; i < count; ++i) values[i] = i < used ? from.read(signal, i) * sign : Complex{};
      for (size_t i = 1; is_half && 2 * i < count; ++i) values[count - i] = kernels::signal::conjugate(values[i]);
    };
    const auto keep = [&](size_t line, const Complex* values) {
      Line(result, line / inner * kept * inner + line % inner, inner).write(result, values, kept, scale);
    };
    transform_lines(length, signal.dims().back() == 1, element_count(signal.dims(), 0, axis) * inner, fill, keep);
  }

  void describe(Attributes& attributes) const override {
    attributes.flag("inverse", inverse_).flag("one_sided", one_sided_);
  }

 private:
  static size_t axis_in(const Tensor& given, size_t rank) {
    const size_t axis = normalize_axis(int_of(given), rank);
    if (axis == rank - 1) reject("axis {} holds the real and imaginary parts, so it cannot be transformed", axis);
    return axis;
  }

  int64_t usual_length(int64_t size) const {
    if (!inverse_ || !one_sided_) return is_known(size) ? size_from(size, 1, "length") : size;
    return is_known(size) ? size_from(checked_mul(2, size - 1), 1, "length") : kUnknownDim;
  }

  bool inverse_;
  bool one_sided_;
};

class Stft final : public Op {
 public:
  explicit Stft(bool one_sided) : Op("STFT", kWidensFloats), one_sided_(one_sided) {}

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.expect_rank(0, 2, 3);
    const Dims dims = c.has_rank(0) ? c.dims(0) : Dims::filled(2, kUnknownDim);
    if (dims.size() == 3) expect_signal(c);
    const int64_t step = size_in(c, 1, 1, "frame step");
    int64_t length = c.has(3) ? size_in(c, 3, 1, "frame length") : dims[1];
    if (c.has(2)) {
      c.expect_dims(2, {c.has(3) ? length : kUnknownDim});
      if (!c.has(3)) length = c.has_rank(2) ? c.dims(2)[0] : kUnknownDim;
    }
    int64_t frames = kUnknownDim;
    if (is_known(length) && is_known(dims[1]) && is_known(step)) {
      if (size_from(length, 1, "frame length") > dims[1])
        reject("{} has {} samples, fewer than a frame of {}", c.name(0), dims[1], length);
      frames = (dims[1] - length) / step + 1;
    }
    c.set(0, c.common_element({0, 2}), {dims[0], frames, one_sided_ ? unique_bins(length) : length, 2});
  }

  void eval(Evaluation& c) const override {
    // PyTorch exports a real signal without its last axis.
    const Dims& dims = c.input(0).dims();
    const Tensor signal = c.input(0).reshaped({dims[0], dims[1], dims.size() == 3 ? dims[2] : 1});
    Tensor& result = c.output();
    const Tensor window = c.has(2) ? converted(c.input(2), ElementType::Float64) : Tensor();
    int64_t length = window ? window.dims()[0] : dims[1];
    if (c.has(3)) length = int_of(c.input(3));
    const auto step = static_cast<size_t>(std::min(int_of(c.input(1)), dims[1]));
    const auto frames = static_cast<size_t>(result.dims()[1]);
    const auto bins = static_cast<size_t>(result.dims()[2]);
    const auto fill = [&](size_t line, Complex* values) {
      const Line from(signal, line / frames * static_cast<size_t>(dims[1]) + line % frames * step, 1);
      for (size_t i = 0; i < static_cast<size_t>(length); ++i)
        values[i] = from.read(signal, i) * (window ? window.data<double>()[i] : 1);
    };
    const auto keep = [&](size_t line, const Complex* values) {
      Line(result, line * bins, 1).write(result, values, bins, Complex{1, 1});
    };
    transform_lines(length, signal.dims().back() == 1, element_count(result.dims(), 0, 2), fill, keep);
  }

  void describe(Attributes& attributes) const override { attributes.flag("one_sided", one_sided_); }

 private:
  bool one_sided_;
};

class MelWeightMatrix final : public Op {
 public:
  explicit MelWeightMatrix(ElementType type) : Op("MelWeightMatrix"), type_(type) {}

  void infer(Inference& c) const override {
    c.expect_integer(2);
    c.expect_float(3);
    c.expect_float(4);
    c.set(0, type_, {unique_bins(size_in(c, 1, 1, "DFT length")), size_in(c, 0, 0, "number of mel bins")});
  }

  void eval(Evaluation& c) const override {
    Tensor& weights = c.output();
    const int64_t bins = weights.dims()[0];
    const int64_t bands = weights.dims()[1];
    const auto rate = static_cast<double>(size_from(int_of(c.input(2)), 1, "sample rate"));
    const double lowest = number_of(c.input(3));
    const double highest = number_of(c.input(4));
    const double length = number_of(c.input(1));
    const auto bin_of = [&](double hertz) { return std::floor((length + 1) * hertz / rate); };
    if (!(lowest >= 0 && lowest <= highest && bin_of(highest) <= static_cast<double>(bins))) {
      reject("the band from {} to {} Hz does not lie within half the sample rate of {}", lowest, highest, rate);
    }
    // Edges are evenly spaced in mels, that is, in the logarithm of 700 + hertz. ONNX stops one step short of the top.
    const auto edge = [&](int64_t index) {
      const double part = static_cast<double>(index) / static_cast<double>(bands + 2);
      const double hertz = (700 + lowest) * std::pow((700 + highest) / (700 + lowest), part) - 700;
      return static_cast<int64_t>(bin_of(std::max(hertz, lowest)));
    };
    std::memset(weights.bytes(), 0, weights.byte_size());
    Scratch scratch;
    auto* const heights = scratch.take<double>(bins);
    auto* const column = scratch.take<double>(bins);
    const size_t size = element_size(type_);
    int64_t peak = edge(0);
    int64_t right = edge(1);
    for (int64_t band = 0; band < bands; ++band) {
      const int64_t left = std::exchange(peak, std::exchange(right, edge(band + 2)));
      const int64_t count = std::min(right + 1, bins) - left;
      if (count <= 0) continue;
      for (int64_t bin = left; bin < left + count; ++bin) {
        const int64_t foot = bin < peak ? left : right;
        heights[bin - left] =
            bin == peak ? 1 : std::abs(static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
      }
      kernels::elementwise::cast(heights, ElementType::Float64, column, type_, static_cast<size_t>(count));
      kernels::movement::copy_strided(column, {1}, weights.bytes() + (left * bands + band) * size, {bands}, {count},
                                      size);
    }
  }

 private:
  ElementType type_;
};

}  // namespace

OpPtr dft_op(bool inverse, bool one_sided) { return make_op<Dft>(inverse, one_sided); }
OpPtr stft_op(bool one_sided) { return make_op<Stft>(one_sided); }
OpPtr mel_weight_matrix_op(ElementType type) { return make_op<MelWeightMatrix>(type); }

}  // namespace onnxlens
