#include <cfloat>
#include <numbers>

#include "float_support.h"
#include "kernels/elementwise/rows.h"
#include "kernels/reduce/softmax.h"

namespace onnxlens::kernels {

using namespace reduce;

TEST_CASE("vector functions stay within their stated error of libm") {
  using enum UnaryFunction;
  const struct {
    Activation activation;
    double relative;
    double absolute = 2e-38;
  } rows[] = {
      {{Identity}, 0, 0},
      {{Clip, -1, 6}, 0, 0},
      {{Relu}, 0, 0},
      {{LeakyRelu, 0.1F}, 1e-7},
      {{Sigmoid}, 4e-7},
      {{Tanh}, 5e-7},
      {{HardSigmoid, 0.2F, 0.5F}, 0, 1e-7},
      {{HardSwish}, 2e-7, 2e-7},
      {{Swish, 1}, 4e-7, 1e-36},
      {{Gelu}, 6e-7, 3e-7},
      {{GeluTanh}, 6e-7, 1e-7},
      {{Softplus}, 6e-7},
      {{Shrink, 1, -2.5F}, 0, 0},
      {{Shrink, -1, 0.25F}, 0, 0},
      {{Abs}, 0, 0},
      {{Neg}, 0, 0},
      {{Floor}, 0, 0},
      {{Ceil}, 0, 0},
      {{Round}, 0, 0},
      {{Reciprocal}, 1e-7},
      {{Sqrt}, 1e-7},
      {{Exp}, 2e-7, 2e-45},
      {{Expm1}, 5e-7},
      {{Erf}, 6e-7},
      {{Log}, 1e-7},
      {{Sign}, 0, 0},
      {{Sin}, 2e-7, 1e-10},
      {{Cos}, 2e-7, 1e-10},
      {{Tan}, 4e-7},
      {{Asin}, 4e-7},
      {{Acos}, 4e-7},
      {{Atan}, 3e-7},
      {{Sinh}, 5e-7},
      {{Cosh}, 3e-7},
      {{Asinh}, 4e-7},
      {{Acosh}, 4e-7},
      {{Atanh}, 4e-7},
  };
  std::vector<float> in = {0, NAN, INFINITY, 1, -1, 2.5, 88.7F, 3e38F, -3e38F};
  for (float x = 1e-20F; x < 200; x *= x < 0.01F ? 1.5F : 1.001F) in.insert(in.end(), {x, -x});
  in.push_back(-INFINITY);
  for (const auto& row : rows) {
    const size_t count = in.size();
    std::vector<float> out = in;
    std::vector<double> exact(in.begin(), in.end());
    unary(row.activation, out.data(), out.data(), count);
    unary(row.activation, exact.data(), exact.data(), count);
    for (size_t i = 0; i < count; ++i) {
      const bool same = out[i] == static_cast<float>(exact[i]) || (std::isnan(out[i]) && std::isnan(exact[i]));
      if (same || std::abs(out[i] - exact[i]) <= row.absolute + row.relative * std::abs(exact[i])) continue;
      FAIL_CHECK("function ", static_cast<int>(row.activation.function), " of ", in[i], " is off by ",
                 out[i] - exact[i]);
      break;
    }
  }
}

TEST_CASE("Exp and Sigmoid of float64 are within rounding of libm, wherever an element lies in its row") {
  std::vector<double> in = {0, 1, NAN, INFINITY, -INFINITY, 709.78, 709.79, -745.1, -745.2, 1e300, -1e300};
  for (double x = 1e-20; x < 800; x *= x < 0.01 ? 1.5 : 1.0003) in.insert(in.end(), {x, -x});
  std::vector<double> powers(in.size()), sigmoids(in.size());
  unary({UnaryFunction::Exp}, in.data(), powers.data(), in.size());
  unary({UnaryFunction::Sigmoid}, in.data(), sigmoids.data(), in.size());
  const auto is_near = [](double found, double wanted, double relative) {
    return found == wanted || std::abs(found - wanted) <= relative * wanted + DBL_TRUE_MIN ||
           (std::isnan(found) && std::isnan(wanted));
  };
  size_t wrong = 0;
  for (size_t i = 0; i < in.size(); ++i) {
    double alone = 0;
    unary({UnaryFunction::Exp}, &in[i], &alone, 1);
    wrong += !is_near(powers[i], std::exp(in[i]), DBL_EPSILON) || !is_near(alone, powers[i], 0) ||
             std::isinf(powers[i]) != std::isinf(std::exp(in[i])) ||
             !is_near(sigmoids[i], 1 / (1 + std::exp(-in[i])), 3 * DBL_EPSILON);
  }
  CHECK(wrong == 0);
  CHECK(powers[0] == 1);
  CHECK(powers[1] == std::numbers::e);
}

TEST_CASE("sines hold their error for large angles, and logarithms for every size") {
  std::vector<float> in;
  for (float x = 1e-44F; x < 1e38F; x = x * (x > 100 && x < 1e5F ? 1.0003F : 1.1F) + 1e-44F) in.push_back(x);
  for (const UnaryFunction function : {UnaryFunction::Sin, UnaryFunction::Cos, UnaryFunction::Log}) {
    std::vector<float> out(in.size());
    std::vector<double> exact(in.begin(), in.end());
    unary({function}, in.data(), out.data(), in.size());
    unary({function}, exact.data(), exact.data(), in.size());
    size_t wrong = 0;
    for (size_t i = 0; i < in.size(); ++i) wrong += !(std::abs(out[i] - exact[i]) <= 1e-10 + 2e-7 * std::abs(exact[i]));
    CHECK(wrong == 0);
  }
}

TEST_CASE("powers are within their stated error, exact where they can be, and special as in libm") {
  std::vector<float> bases = {0, -0.0F, -2, 1, 2, 10, 1e-40F, INFINITY, -INFINITY, NAN};
  for (float x = 1e-30F; x < 1e30F; x *= x > 0.5F && x < 2 ? 1.01F : 1.7F) bases.push_back(x);
  for (const float exponent : {0.0F, 1.0F, 4.0F, -3.0F, 2.2F, 0.001F, -17.3F, 250.5F, 1e30F, INFINITY, NAN}) {
    std::vector<float> out(bases.size());
    const auto row = [](const float* data, bool is_repeated) {
      return Row{reinterpret_cast<const std::byte*>(data), ElementType::Float32, is_repeated};
    };
    binary_row(BinaryFunction::Pow, ElementType::Float32, row(bases.data(), false), row(&exponent, true),
               reinterpret_cast<std::byte*>(out.data()), ElementType::Float32, out.size());
    size_t wrong = 0;
    for (size_t i = 0; i < out.size(); ++i) {
      const double exact = std::pow(double{bases[i]}, double{exponent});
      const auto rounded = static_cast<float>(exact > FLT_MAX ? INFINITY : exact);
      const bool is_near = rounded != exact && std::abs(out[i] - exact) <= 7e-8 * std::abs(exact) + 2e-45;
      wrong += !(out[i] == rounded || is_near || (std::isnan(out[i]) && std::isnan(exact)));
    }
    CHECK_MESSAGE(wrong == 0, "to the power ", exponent);
  }
}

TEST_CASE("softmax and log-softmax equal the plain formula, also far from zero and with masks") {
  for (const size_t length : {1, 3, 4, 7, 13, 300}) {
    auto in = random_floats(2 * length, length);
    for (float& x : in) x = x * 10 + 10000;
    if (length > 1) in[1] = -1e30F;
    std::vector<double> expected(in.size());
    std::vector<double> logarithms(in.size());
    for (size_t i = 0; i < in.size(); ++i) {
      double sum = 0;
      for (size_t j = 0; j < length; ++j) sum += std::exp(in[i / length * length + j] - 10000.0);
      logarithms[i] = static_cast<float>(in[i] - 10000.0 - std::log(sum));
      expected[i] = std::exp(in[i] - 10000.0) / sum;
    }
    auto out = in;
    softmax(in.data(), out.data(), 2, length);
    CHECK(largest_difference(out, expected) < 1e-6);
    log_softmax(in.data(), out.data(), 2, length);
    CHECK(largest_difference(out, logarithms) < 1e-5);
    in[0] = NAN;
    softmax_row(in.data(), out.data(), length);
    CHECK(std::isnan(out[length - 1]));
  }
}

}  // namespace onnxlens::kernels
