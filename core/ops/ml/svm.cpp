#include "ops/ml/svm.h"

#include <algorithm>
#include <cmath>

#include "base/scratch.h"
#include "base/work.h"
#include "kernels/ml/distance.h"

namespace onnxlens {
namespace {

/// Checks that operand 0 is a float32 matrix with these columns, and returns its rows.
int64_t matrix_rows(const Inference& c, int64_t columns) {
  c.expect_one_of(0, {ElementType::Float32});
  c.expect_dims(0, {kUnknownDim, columns});
  return c.has_rank(0) ? c.dims(0)[0] : kUnknownDim;
}

int64_t pairs_of(int64_t classes) { return classes * (classes - 1) / 2; }

class SquaredDistance final : public Op {
 public:
  SquaredDistance() : Op("SquaredDistance") {}
  void infer(Inference& c) const override {
    c.set(0, ElementType::Float32, {matrix_rows(c, c.dims(1)[0]), c.dims(1)[1]});
  }
  void eval(Evaluation& c) const override {
    const Dims& dims = c.input(0).dims();
    spend_work(kByteStep * static_cast<double>(c.output().size()) * static_cast<double>(dims[1]));
    kernels::ml::squared_distances(c.input(0).data<float>(), element_count(dims, 0, 1), element_count(dims, 1),
                                   c.input(1).data<float>(), element_count(c.output().dims(), 1),
                                   c.output().data<float>());
  }
};

class OneVsOne final : public Op {
 public:
  explicit OneVsOne(const Dims& vectors_per_class) : Op("OneVsOne"), classes_(vectors_per_class.size()) {
    starts_.push_back(0);
    for (const int64_t count : vectors_per_class) {
      if (count < 0) reject("a class has {} support vectors", count);
      starts_.push_back(checked_add(starts_.back(), count));
    }
  }

  void infer(Inference& c) const override {
    const auto classes = static_cast<int64_t>(classes_);
    const int64_t rows = matrix_rows(c, starts_.back());
    c.expect_dims(1, {classes - 1, starts_.back()});
    c.expect_dims(2, {pairs_of(classes)});
    c.set(0, ElementType::Float32, {rows, pairs_of(classes)});
    c.set(1, ElementType::Int64, {rows});
  }

  void eval(Evaluation& c) const override {
    const auto vectors = static_cast<size_t>(starts_.back());
    spend_work(kScalarStep * static_cast<double>(c.input(0).size()) * static_cast<double>(classes_));
    auto* decision = c.output().data<float>();
    for (size_t row = 0; row < c.output(1).size(); ++row) {
      const float* values = c.input(0).data<float>() + row * vectors;
      // The vectors of a class have a row of coefficients for each other class.
      const auto weighted = [&](size_t own, size_t coefficient_row) {
        const float* coefficients = c.input(1).data<float>() + coefficient_row * vectors;
        double sum = 0;
        const auto end = static_cast<size_t>(starts_[own + 1]);
        for (auto i = static_cast<size_t>(starts_[own]); i < end; ++i) sum += coefficients[i] * values[i];
        return sum;
      };
      const auto* offset = c.input(2).data<float>();
      Dims votes = Dims::filled(classes_, 0);
      for (size_t first = 0; first < classes_; ++first) {
        for (size_t second = first + 1; second < classes_; ++second) {
          const double sum = weighted(first, second - 1) + weighted(second, first) + *offset++;
          *decision++ = static_cast<float>(sum);
          ++votes[sum > 0 ? first : second];
        }
      }
      c.output(1).data<int64_t>()[row] = std::ranges::max_element(votes) - votes.begin();
    }
  }

 private:
  size_t classes_;
  Dims starts_;
};

/// The second method of Wu, Lin and Weng (2004): minimises p'Qp over distributions p, one class at a time.
class CoupleProbabilities final : public Op {
 public:
  explicit CoupleProbabilities(int64_t classes) : Op("CoupleProbabilities"), classes_(classes) {}

  void infer(Inference& c) const override {
    c.set(0, ElementType::Float32, {matrix_rows(c, pairs_of(classes_)), classes_});
  }

  void eval(Evaluation& c) const override {
    const auto n = static_cast<size_t>(classes_);
    Scratch scratch;
    auto* q = scratch.take<double>(classes_ * classes_);
    auto* p = scratch.take<double>(2 * classes_);
    const auto* pair = c.input(0).data<float>();
    for (size_t offset = 0; offset < c.output().size(); offset += n) {
      std::fill_n(q, n * n, 0.0);
      for (size_t i = 0; i < n; ++i) {
        for (size_t j = i + 1; j < n; ++j) {
          const double wins = std::clamp<double>(*pair++, kLeast, 1 - kLeast);
          q[i * n + i] += (1 - wins) * (1 - wins);
          q[j * n + j] += wins * wins;
          q[i * n + j] = q[j * n + i] = -wins * (1 - wins);
        }
      }
      minimise(q, n, p, p + n);
      std::copy_n(p, n, c.output().data<float>() + offset);
    }
  }

 private:
  // libsvm's bounds. Its early stop is part of what a trained model predicts.
  static constexpr double kLeast = 1e-7;
  static constexpr double kTolerance = 0.005;
  static constexpr int kMostSweeps = 100;

  /// Sets `qp` to Qp and returns p'Qp.
  static double objective(const double* q, size_t n, const double* p, double* qp) {
    double total = 0;
    for (size_t i = 0; i < n; ++i) {
      qp[i] = 0;
      for (size_t j = 0; j < n; ++j) qp[i] += q[i * n + j] * p[j];
      total += p[i] * qp[i];
    }
    return total;
  }

  static void minimise(const double* q, size_t n, double* p, double* qp) {
    const auto count = static_cast<double>(n);
    std::fill_n(p, n, 1 / count);
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
      spend_work(3 * kScalarStep * count * count);
      double level = objective(q, n, p, qp);
      if (std::all_of(qp, qp + n, [&](double slope) { return std::abs(slope - level) < kTolerance / count; })) return;
      for (size_t i = 0; i < n; ++i) {
        const double step = (level - qp[i]) / q[i * n + i];
        p[i] += step;
        level = 0;
        for (size_t j = 0; j < n; ++j) {
          p[j] /= 1 + step;
          qp[j] = (qp[j] + step * q[i * n + j]) / (1 + step);
          level += p[j] * qp[j];
        }
      }
    }
  }

  int64_t classes_;
};

}  // namespace

OpPtr squared_distance_op() { return make_op<SquaredDistance>(); }
OpPtr one_vs_one_op(const Dims& vectors_per_class) { return make_op<OneVsOne>(vectors_per_class); }
OpPtr couple_probabilities_op(int64_t classes) { return make_op<CoupleProbabilities>(classes); }

}  // namespace onnxlens
