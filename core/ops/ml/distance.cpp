#include "ops/ml/distance.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/work.h"
#include "kernels/ml/distance.h"
#include "ops/math/product.h"

namespace onnxlens {
namespace {

class SquaredDistances final : public Op {
 public:
  SquaredDistances() : Op("SquaredDistances", kWidensFloats) {}

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.set(0, c.common_element_of_all());
    for (const size_t operand : {0, 1}) c.expect_rank(operand, 2);
    if (!c.ranks_known()) return;
    if (conflict(c.dims(0)[1], c.dims(1)[0]))
      reject("the rows have {} features, but the points have {}", c.dims(0)[1], c.dims(1)[0]);
    c.set(0, c.element(0), {c.dims(0)[0], c.dims(1)[1]});
  }

  void eval(Evaluation& c) const override {
    const Tensor &rows = c.input(0), &points = c.input(1);
    Tensor& result = c.output();
    const size_t features = checked_size(points.dims()[0]), count = checked_size(points.dims()[1]);
    const bool is_single = result.type() == ElementType::Float32;
    spend_on_sums(result.size(), points.dims()[1], points.dims()[0], is_single);
    if (is_single) {
      return kernels::ml::squared_distances(rows.data<float>(), result.size() / count, features, points.data<float>(),
                                            count, result.data<float>());
    }
    for (size_t i = 0; i < result.size(); ++i) {
      double sum = 0;
      for (size_t k = 0; k < features; ++k) {
        const double gap = rows.data<double>()[i / count * features + k] - points.data<double>()[k * count + i % count];
        sum += gap * gap;
      }
      result.data<double>()[i] = sum;
    }
  }
};

class TimeWarping final : public Op {
 public:
  TimeWarping() : Op("DynamicTimeWarping") {}

  void infer(Inference& c) const override {
    c.expect_one_of(0, {ElementType::Float32});
    c.expect_rank(0, 2);
    c.set(0, ElementType::Int32, {2, kUnknownDim});
  }

  void eval(Evaluation& c) const override {
    const Tensor& costs = c.input(0);
    const size_t rows = checked_size(costs.dims()[0]), columns = checked_size(costs.dims()[1]);
    spend_work(kScalarStep * static_cast<double>(costs.size()));
    // The cheapest total to each cell, behind a row and a column that no path can enter.
    Tensor table(ElementType::Float32, {costs.dims()[0] + 1, costs.dims()[1] + 1});
    auto* const totals = table.data<float>();
    const size_t stride = columns + 1;
    std::fill_n(totals, table.size(), INFINITY);
    totals[0] = 0;
    // Ties go to the left, as in Whisper, whose word timings this serves.
    const auto previous = [&](size_t cell) {
      const size_t diagonal = cell - stride - 1, above = cell - stride, left = cell - 1;
      if (totals[diagonal] < totals[above] && totals[diagonal] < totals[left]) return diagonal;
      return totals[above] < totals[diagonal] && totals[above] < totals[left] ? above : left;
    };
    for (size_t i = 0; i < costs.size(); ++i) {
      const size_t cell = (i / columns + 1) * stride + i % columns + 1;
      totals[cell] = totals[previous(cell)] + costs.data<float>()[i];
    }
    Dims path;
    for (size_t cell = rows * stride + columns; cell >= stride && cell % stride > 0; cell = previous(cell))
      path.push_back(cell);
    Tensor result = c.allocate(0, ElementType::Int32, {2, std::ssize(path)});
    for (size_t i = 0; i < path.size(); ++i) {
      const auto cell = static_cast<size_t>(path[path.size() - 1 - i]);
      result.data<int32_t>()[i] = static_cast<int32_t>(cell / stride - 1);
      result.data<int32_t>()[path.size() + i] = static_cast<int32_t>(cell % stride - 1);
    }
  }
};

}  // namespace

OpPtr squared_distances_op() { return make_op<SquaredDistances>(); }
OpPtr time_warping_op() { return make_op<TimeWarping>(); }

}  // namespace onnxlens
