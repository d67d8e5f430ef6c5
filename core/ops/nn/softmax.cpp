#include "ops/nn/softmax.h"

#include <algorithm>
#include <cmath>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/movement/transpose.h"
#include "kernels/reduce/softmax.h"

namespace onnxlens {
namespace {

void infer_along(Inference& c, int64_t axis) {
  if (c.has_rank(0)) normalize_axis(axis, c.rank(0));
  c.set_like(0, 0, c.expect_float(0));
}

/// Calls `rows` with the axis last, which may then work in place.
void along_axis(const Tensor& input, int64_t axis, Tensor& output,
                FunctionRef<void(const void* in, void* out, size_t length)> rows) {
  const size_t normal = normalize_axis(axis, input.rank());
  const auto length = static_cast<size_t>(input.dims()[normal]);
  const size_t inner = element_count(input.dims(), normal + 1);
  if (inner == 1) return rows(input.bytes(), output.bytes(), length);
  const size_t size = element_size(input.type());
  const auto swap_axes = [&](const std::byte* in, std::byte* out, size_t first, size_t second) {
    for (size_t start = 0; start < input.byte_size(); start += first * second * size) {
      kernels::movement::transpose_2d(in + start, second, out + start, first, first, second, size);
    }
  };
  Scratch scratch;
  auto* const moved = scratch.take<std::byte>(input.byte_size());
  swap_axes(input.bytes(), moved, length, inner);
  rows(moved, moved, length);
  swap_axes(moved, output.bytes(), inner, length);
}

void softmax_of_doubles(const double* in, double* out, size_t length, bool log) {
  const double max = *std::max_element(in, in + length);
  double sum = 0;
  for (size_t i = 0; i < length; ++i) {
    const double distance = in[i] - max, power = std::exp(distance);
    sum += power;
    out[i] = log ? distance : power;
  }
  const double log_sum = std::log(sum);
  for (size_t i = 0; i < length; ++i) out[i] = log ? out[i] - log_sum : out[i] / sum;
}

class Hardmax final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Hardmax;

  explicit Hardmax(int64_t axis) : Op(kKind, "Hardmax"), axis_(axis) {}
  void infer(Inference& c) const override { infer_along(c, axis_); }
  void describe(Attributes& attributes) const override { attributes.add("axis", axis_); }

  void eval(Evaluation& c) const override {
    Tensor wide(ElementType::Float64, c.input(0).dims());
    convert_into(c.input(0), wide);
    along_axis(wide, axis_, wide, [&](const void*, void* out, size_t length) {
      for (size_t start = 0; start < wide.size(); start += length) {
        double* const row = static_cast<double*>(out) + start;
        double* const largest = std::max_element(row, row + length);
        std::fill_n(row, length, 0.0);
        *largest = 1;
      }
    });
    convert_into(wide, c.output());
  }

 private:
  int64_t axis_;
};

}  // namespace

void Softmax::infer(Inference& c) const { infer_along(c, axis); }

void Softmax::eval(Evaluation& c) const {
  const Tensor& input = c.input(0);
  along_axis(input, axis, c.output(), [&](const void* in, void* out, size_t length) {
    if (input.type() == ElementType::Float32) {
      const auto kernel = log ? kernels::reduce::log_softmax : kernels::reduce::softmax;
      return kernel(static_cast<const float*>(in), static_cast<float*>(out), input.size() / length, length);
    }
    for (size_t start = 0; start < input.size(); start += length) {
      softmax_of_doubles(static_cast<const double*>(in) + start, static_cast<double*>(out) + start, length, log);
    }
  });
}

OpPtr softmax_op(int64_t axis, bool log) { return make_op<Softmax>(axis, log); }
OpPtr hardmax_op(int64_t axis) { return make_op<Hardmax>(axis); }

}  // namespace onnxlens
