#include "kernels/elementwise/unary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/elementwise/double_math.h"
#include "kernels/simd/floats.h"
#include "kernels/simd/logarithm.h"
#include "kernels/simd/trigonometry.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum UnaryFunction;

double clip(double x, double low, double high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

[[gnu::always_inline]] inline double scalar(const Activation& activation, double x) {
  const double alpha = activation.alpha;
  const double beta = activation.beta;
  switch (activation.function) {
    case Identity: return x;
    case Clip: return clip(x, alpha, beta);
    case Relu: return x < 0 ? 0 : x;
    case LeakyRelu: return x < 0 ? alpha * x : x;
    case Sigmoid: return 1 / (1 + std::exp(-x));
    case Tanh: return std::tanh(x);
    case HardSigmoid: return clip(alpha * x + beta, 0, 1);
    case HardSwish: return x * clip(x / 6 + 0.5, 0, 1);
    case Swish: return x / (1 + std::exp(-alpha * x));
    case Gelu: return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case GeluTanh: return x / (1 + std::exp(-1.5957691216057308 * (x + 0.044715 * x * x * x)));
    case Softplus: return (x < 0 ? 0 : x) + std::log1p(std::exp(-std::abs(x)));
    case Shrink: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
    case Abs: return std::abs(x);
    case Neg: return -x;
    case Sign: return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x);
    case Floor: return std::floor(x);
    case Ceil: return std::ceil(x);
    case Round: return std::nearbyint(x);
    case Reciprocal: return 1 / x;
    case Sqrt: return std::sqrt(x);
    case Exp: return std::exp(x);
    case Expm1: return std::expm1(x);
    case Log: return std::log(x);
    case Erf: return std::erf(x);
    case Sin: return std::sin(x);
    case Cos: return std::cos(x);
    case Tan: return std::tan(x);
    case Asin: return std::asin(x);
    case Acos: return std::acos(x);
    case Atan: return std::atan(x);
    case Sinh: return std::sinh(x);
    case Cosh: return std::cosh(x);
    case Asinh: return std::asinh(x);
    case Acosh: return std::acosh(x);
    case Atanh: return std::atanh(x);
  }
  return x;
}

[[gnu::noinline]] void map_scalars(const Activation& activation, const double* in, double* out, size_t count) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; ++i) out[i] = scalar(activation, in[i]);
}

// A function each keeps the engine's register allocation simple.
template <class Function>
[[gnu::noinline]] void map(const float* in, float* out, size_t vectors, Function function) {
#pragma clang loop unroll(disable)
  for (; vectors > 0; --vectors, in += 4, out += 4) wasm_v128_store(out, function(wasm_v128_load(in)));
}

/// For a long chain of dependent steps: two of them overlap, or are fused.
template <class Function>
[[gnu::noinline]] void map_pairs(const float* in, float* out, size_t vectors, Function function) {
  using Eight = Floats<2>;
#pragma clang loop unroll(disable)
  for (; vectors >= 2; vectors -= 2, in += Eight::kLanes, out += Eight::kLanes) {
    const Eight x = Eight::load(in);
    Eight::each([&](size_t v) { return function(x.parts[v]); }).store(out);
  }
  if (vectors > 0) map(in, out, 1, function);
}

/// max(x, 0) less |x| times the normal distribution's tail, which is fitted as a polynomial to the power -8. Each step
/// is taken for all of the vectors before the next, so that none waits for its last result.
template <size_t kVectors>
[[gnu::noinline]] void map_gelu(const float* in, float* out, size_t vectors) {
  using Group = Floats<kVectors>;
#pragma clang loop unroll(disable)
  for (; vectors >= kVectors; vectors -= kVectors, in += Group::kLanes, out += Group::kLanes) {
    const Group x = Group::load(in);
    const Group sizes = Group::in_turn([&](size_t v) { return wasm_f32x4_pmin(magnitude(x.parts[v]), splat(32)); });
    Group power = sizes.polynomial(3.19791159e-06F, -1.82630273e-05F, 0.000106414442F, 0.000121428111F, 0.00106942122F,
                                   0.0093692395F, 0.048842533F, 0.108759058F, 1.09050773F);
    for (int i = 0; i < 3; ++i)
      power = Group::in_turn([&](size_t v) { return wasm_f32x4_mul(power.parts[v], power.parts[v]); });
    const Group tails = Group::in_turn([&](size_t v) { return wasm_f32x4_div(sizes.parts[v], power.parts[v]); });
    // As a sum of halves, max(x, 0) is NaN at minus infinity, where the formula for GELU is too. Reading x again frees
    // its registers meanwhile.
    const Group halves = Group::load(in) * 0.5F;
    (halves + Group::each([&](size_t v) { return magnitude(halves.parts[v]); }) - tails).store(out);
  }
  if constexpr (kVectors > 1) map_gelu<1>(in, out, vectors);
}

v128_t hard_sigmoid(v128_t x, float alpha, float beta) {
  return clamp(multiply_add(x, splat(alpha), splat(beta)), splat(0), splat(1));
}

v128_t vector_expm1(v128_t x) {
  const v128_t negative = expm1_nonpositive(wasm_f32x4_neg(wasm_f32x4_abs(x)));
  const v128_t positive = wasm_f32x4_mul(wasm_f32x4_abs(negative), vector_exp(x));
  return wasm_v128_bitselect(negative, positive, wasm_f32x4_lt(x, splat(0)));
}

/// Past this, exp(x) overflows before the next two do.
constexpr float kLargestExponent = 88;

v128_t vector_sinh(v128_t x) {
  // With m = exp(-|x|) - 1, nothing cancels near zero.
  const v128_t size = wasm_f32x4_abs(x), m = expm1_nonpositive(wasm_f32x4_neg(size));
  return with_sign_of(x, wasm_f32x4_mul(m, multiply_add(vector_exp(size), splat(0.5F), splat(0.5F))));
}

v128_t vector_cosh(v128_t x) {
  const v128_t e = vector_exp(wasm_f32x4_abs(x));
  return multiply_add(e, splat(0.5F), wasm_f32x4_div(splat(0.5F), e));
}

v128_t vector_sign(v128_t x) {
  return wasm_v128_bitselect(with_sign_of(x, splat(1)), x, wasm_f32x4_gt(wasm_f32x4_abs(x), splat(0)));
}

v128_t vector_shrink(v128_t x, float threshold, float bias) {
  const v128_t unless_low = wasm_v128_and(wasm_f32x4_sub(x, splat(bias)), wasm_f32x4_gt(x, splat(threshold)));
  return select_lanes(wasm_f32x4_add(x, splat(bias)), unless_low, wasm_f32x4_lt(x, splat(-threshold)));
}

/// The largest magnitude that the vector form of a function covers.
float range_of(UnaryFunction function) {
  if (function == Sin || function == Cos || function == Tan) return kLargestAngle;
  if (function == Sinh || function == Cosh) return kLargestExponent;
  return function == Asinh || function == Acosh ? kLargestSquared : INFINITY;
}

bool any_beyond(const float* in, size_t count, float limit) {
  v128_t largest = splat(0);
#pragma clang loop unroll(disable)
  for (; count >= 4; count -= 4, in += 4) largest = wasm_f32x4_pmax(largest, wasm_f32x4_abs(wasm_v128_load(in)));
  largest = wasm_f32x4_pmax(largest, wasm_f32x4_abs(load_partial(in, count)));
  return wasm_v128_any_true(wasm_f32x4_gt(largest, splat(limit)));
}

[[gnu::noinline]] void map_vectors(const Activation& activation, const float* in, float* out, size_t vectors) {
  const float alpha = activation.alpha;
  const float beta = activation.beta;
  const auto apply = [&](auto function) { map(in, out, vectors, function); };
  switch (activation.function) {
    case Identity: return in == out ? void() : apply([](v128_t x) { return x; });
    case Clip: return apply([=](v128_t x) { return clamp(x, splat(alpha), splat(beta)); });
    case Relu: return apply([](v128_t x) { return wasm_f32x4_pmax(x, splat(0)); });
    case LeakyRelu:
      return apply([=](v128_t x) {
        return wasm_v128_bitselect(wasm_f32x4_mul(x, splat(alpha)), x, wasm_f32x4_lt(x, splat(0)));
      });
    case Sigmoid: return apply([](v128_t x) { return vector_sigmoid(x); });
    case Tanh: return apply([](v128_t x) { return vector_tanh(x); });
    case HardSigmoid: return apply([=](v128_t x) { return hard_sigmoid(x, alpha, beta); });
    case HardSwish: return apply([](v128_t x) { return wasm_f32x4_mul(x, hard_sigmoid(x, 1.F / 6, 0.5F)); });
    case Swish:
      return map_pairs(in, out, vectors, [=](v128_t x) { return times_sigmoid(x, wasm_f32x4_mul(x, splat(alpha))); });
    case Gelu: return map_gelu<6>(in, out, vectors);
    case GeluTanh: return apply([](v128_t x) { return vector_gelu_tanh(x); });
    case Softplus: return apply([](v128_t x) { return vector_softplus(x); });
    case Shrink: return apply([=](v128_t x) { return vector_shrink(x, alpha, beta); });
    case Abs: return apply([](v128_t x) { return wasm_f32x4_abs(x); });
    case Neg: return apply([](v128_t x) { return wasm_f32x4_neg(x); });
    case Floor: return apply([](v128_t x) { return wasm_f32x4_floor(x); });
    case Ceil: return apply([](v128_t x) { return wasm_f32x4_ceil(x); });
    case Round: return apply([](v128_t x) { return wasm_f32x4_nearest(x); });
    case Reciprocal: return apply([](v128_t x) { return wasm_f32x4_div(splat(1), x); });
    case Sqrt: return apply([](v128_t x) { return wasm_f32x4_sqrt(x); });
    case Exp: return apply([](v128_t x) { return vector_exp(x); });
    case Expm1: return apply([](v128_t x) { return vector_expm1(x); });
    case Erf: return apply([](v128_t x) { return vector_erf(x); });
    case Sign: return apply([](v128_t x) { return vector_sign(x); });
    case Log: return apply([](v128_t x) { return vector_log(x); });
    case Sin: return map_pairs(in, out, vectors, [](v128_t x) { return vector_sin(x); });
    case Cos: return apply([](v128_t x) { return vector_cos(x); });
    case Tan: return apply([](v128_t x) { return vector_tan(x); });
    case Asin: return apply([](v128_t x) { return vector_asin(x); });
    case Acos: return apply([](v128_t x) { return vector_acos(x); });
    case Atan: return apply([](v128_t x) { return vector_atan(x); });
    case Sinh: return apply([](v128_t x) { return vector_sinh(x); });
    case Cosh: return apply([](v128_t x) { return vector_cosh(x); });
    case Asinh: return apply([](v128_t x) { return vector_asinh(x); });
    case Acosh: return apply([](v128_t x) { return vector_acosh(x); });
    case Atanh: return apply([](v128_t x) { return vector_atanh(x); });
  }
}

void map_floats(const Activation& activation, const float* in, float* out, size_t count) {
  map_vectors(activation, in, out, count / 4);
  if (const size_t rest = count % 4; rest != 0) {
    float last[4];
    wasm_v128_store(last, load_partial(in + count - rest, rest));
    map_vectors(activation, last, last, 1);
    store_partial(out + count - rest, wasm_v128_load(last), rest);
  }
}

/// Elements beyond `limit` go through libm. The others do not, so no result depends on its neighbours.
void map_in_range(const Activation& activation, float limit, const float* in, float* out, size_t count) {
  constexpr size_t kChunk = 256;
  for (size_t length = 0; count > 0; count -= length, in += length, out += length) {
    length = std::min(count, kChunk);
    if (!any_beyond(in, length, limit)) {
      map_floats(activation, in, out, length);
      continue;
    }
    float results[kChunk];
    map_floats(activation, in, results, length);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < length; ++i) {
      double x = in[i];
      const bool is_beyond = std::abs(x) > limit;
      if (is_beyond) map_scalars(activation, &x, &x, 1);
      out[i] = is_beyond ? static_cast<float>(x) : results[i];
    }
  }
}

/// Returns false, and does nothing, for a function that has no vector form.
[[gnu::noinline]] bool map_doubles(UnaryFunction function, const double* in, double* out, size_t vectors) {
  const auto apply = [&](auto instruction) {
    map(reinterpret_cast<const float*>(in), reinterpret_cast<float*>(out), vectors, instruction);
    return true;
  };
  switch (function) {
    case Relu: return apply([](v128_t x) { return wasm_f64x2_pmax(x, splat(0)); });
    case Abs: return apply([](v128_t x) { return wasm_f64x2_abs(x); });
    case Neg: return apply([](v128_t x) { return wasm_f64x2_neg(x); });
    case Floor: return apply([](v128_t x) { return wasm_f64x2_floor(x); });
    case Ceil: return apply([](v128_t x) { return wasm_f64x2_ceil(x); });
    case Round: return apply([](v128_t x) { return wasm_f64x2_nearest(x); });
    case Reciprocal: return apply([](v128_t x) { return wasm_f64x2_div(both(1), x); });
    case Sign:
      return apply([](v128_t x) {
        const v128_t size = wasm_f64x2_abs(x), unit = wasm_v128_or(wasm_v128_xor(x, size), both(1));
        return wasm_v128_bitselect(unit, x, wasm_f64x2_gt(size, splat(0)));
      });
    case Sqrt: return apply([](v128_t x) { return wasm_f64x2_sqrt(x); });
    case Exp: return apply([](v128_t x) { return double_exp(x); });
    case Sigmoid:
      // Three passes, which share the code of Exp.
      map_doubles(Neg, in, out, vectors);
      in = out;
      map_doubles(Exp, in, out, vectors);
      return apply([](v128_t e) { return wasm_f64x2_div(both(1), wasm_f64x2_add(e, both(1))); });
    default: return false;
  }
}

}  // namespace

void unary(const Activation& activation, const float* in, float* out, size_t count) {
  const float limit = range_of(activation.function);
  limit == INFINITY ? map_floats(activation, in, out, count) : map_in_range(activation, limit, in, out, count);
}

void unary(const Activation& activation, const double* in, double* out, size_t count) {
  if (!map_doubles(activation.function, in, out, count / 2)) return map_scalars(activation, in, out, count);
  if (count % 2 == 0) return;
  double last[2] = {in[count - 1]};
  map_doubles(activation.function, last, last, 1);
  out[count - 1] = last[0];
}

}  // namespace onnxlens::kernels::elementwise
