#include "ops/math/random.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/scratch.h"
#include "ir/convert.h"

namespace onnxlens {
namespace {

/// SplitMix64 (Steele, Lea and Flood, 2014): a counter passed through a mixing function.
class Generator {
 public:
  Generator(const Op& op, Seed seed, Environment& environment) {
    auto& counts = environment.seeded_draws;
    uint64_t* draws = &environment.draws;
    if (seed) {
      const auto found = std::ranges::find(counts, &op, &std::pair<const Op*, uint64_t>::first);
      draws = found == counts.end() ? &counts.emplace_back(&op, 0).second : &found->second;
    }
    state_ = mix(mix(seed ? std::bit_cast<uint64_t>(*seed) : environment.seed) + (*draws)++);
  }

  /// In [0, 1), with so few bits that a float with that many cannot round it up to 1.
  double uniform(int bits = 53) {
    state_ += 0x9e3779b97f4a7c15;
    return static_cast<double>(mix(state_) >> (64 - bits)) / static_cast<double>(uint64_t{1} << bits);
  }

  /// By the Box-Muller transform, which makes two at a time.
  double normal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    const double angle = 2 * std::numbers::pi * uniform();
    spare_ = radius * std::sin(angle);
    return radius * std::cos(angle);
  }

 private:
  static uint64_t mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
  std::optional<double> spare_;
};

int significant_bits(ElementType type) {
  switch (type) {
    case ElementType::Float64: return 53;
    case ElementType::Float32: return 24;
    case ElementType::Float16: return 11;
    default: return 8;
  }
}

class Random final : public Op {
 public:
  Random(Distribution distribution, ElementType type, Seed seed)
      : Op(distribution.is_normal ? "RandomNormal" : "RandomUniform", kRandom),
        distribution_(distribution),
        type_(type),
        seed_(seed) {}

  void infer(Inference& c) const override {
    const ElementType type = type_ == ElementType::Unknown ? c.expect_float(1) : type_;
    if (type != ElementType::Unknown && !is_float(type)) reject("dtype is {}, but must be a float type", type);
    const std::optional<Dims> dims = c.shape_in(0);
    c.set(0, dims ? Type::tensor(type, *dims) : Type::tensor(type));
  }

  void eval(Evaluation& c) const override {
    Generator generator(*this, seed_, c.environment());
    Tensor& result = c.output();
    const int bits = significant_bits(result.type());
    Scratch scratch;
    auto* values = scratch.take<double>(result.size());
    for (double& value : std::span(values, result.size())) {
      value = distribution_.offset +
              distribution_.scale * (distribution_.is_normal ? generator.normal() : generator.uniform(bits));
    }
    convert_into(Tensor(ElementType::Float64, result.dims(), values), result);
  }

  void describe(Attributes& attributes) const override {
    attributes.add("offset", distribution_.offset).add("scale", distribution_.scale);
    if (seed_) attributes.add("seed", *seed_);
  }

 private:
  Distribution distribution_;
  ElementType type_;
  Seed seed_;
};

class Multinomial final : public Op {
 public:
  Multinomial(int64_t samples, Seed seed) : Op("Multinomial", kRandom), samples_(samples), seed_(seed) {
    if (samples < 0) reject("sample_size is {}, but must not be negative", samples);
  }

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.expect_rank(0, 2);
    c.set(0, ElementType::Int64, {c.has_rank(0) ? c.dims(0)[0] : kUnknownDim, samples_});
  }

  void eval(Evaluation& c) const override {
    Generator generator(*this, seed_, c.environment());
    Tensor table(ElementType::Float64, c.input(0).dims());
    convert_into(c.input(0), table);
    const size_t classes = element_count(table.dims(), 1);
    auto* drawn = c.output().data<int64_t>();
    for (size_t row = 0; row < element_count(table.dims(), 0, 1); ++row) {
      const std::span<double> cumulative(table.data<double>() + row * classes, classes);
      const double largest = classes == 0 ? 0 : std::ranges::max(cumulative);
      double total = 0;
      for (double& entry : cumulative) entry = total += std::exp(entry - largest);
      if (!(total > 0)) reject("row {} does not hold the log-probabilities of any class", row);
      for (int64_t sample = 0; sample < samples_; ++sample) {
        *drawn++ = std::upper_bound(cumulative.begin(), cumulative.end() - 1, generator.uniform() * total) -
                   cumulative.begin();
      }
    }
  }

  void describe(Attributes& attributes) const override {
    if (seed_) attributes.add("seed", *seed_);
  }

 private:
  int64_t samples_;
  Seed seed_;
};

}  // namespace

OpPtr random_op(Distribution distribution, ElementType type, Seed seed) {
  return make_op<Random>(distribution, type, seed);
}
OpPtr multinomial_op(int64_t samples, Seed seed) { return make_op<Multinomial>(samples, seed); }

}  // namespace onnxlens
