#include "ops/math/determinant.h"

#include <algorithm>
#include <cmath>

#include "base/work.h"
#include "ir/convert.h"

namespace onnxlens {
namespace {

/// Gaussian elimination with partial pivoting, which overwrites the matrix.
double eliminate(double* matrix, size_t size) {
  double product = 1;
  for (size_t step = 0; step < size; ++step) {
    double* top = matrix + step * size;
    const double* end = matrix + size * size;
    double* pivot = top;
    for (double* row = top; row != end; row += size) {
      if (std::abs(row[step]) > std::abs(pivot[step]) || std::isnan(row[step])) pivot = row;
    }
    if (pivot != top) std::swap_ranges(top, top + size, pivot);
    product *= pivot == top ? top[step] : -top[step];
    for (double* row = top + size; row != end; row += size) {
      const double factor = top[step] == 0 ? 0 : row[step] / top[step];
      for (size_t column = step + 1; column < size; ++column) row[column] -= factor * top[column];
    }
  }
  return product;
}

class Determinant final : public Op {
 public:
  Determinant() : Op("Det") {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_float(0));
    c.expect_rank(0, 2, SIZE_MAX);
    if (!c.has_rank(0)) return;
    const Dims& dims = c.dims(0);
    if (conflict(dims.back(), dims[dims.size() - 2]))
      reject("{} has shape {}, but its matrices must be square", c.name(0), shape_text(dims));
    c.set(0, c.element(0), dims.slice(0, dims.size() - 2));
  }

  void eval(Evaluation& c) const override {
    Tensor matrices(ElementType::Float64, c.input(0).dims());
    convert_into(c.input(0), matrices);
    const auto size = static_cast<size_t>(matrices.dims().back());
    spend_work(kScalarStep / 3 * static_cast<double>(matrices.size()) * static_cast<double>(size));
    Tensor results(ElementType::Float64, c.output().dims());
    for (size_t i = 0; i < results.size(); ++i)
      results.data<double>()[i] = eliminate(matrices.data<double>() + i * size * size, size);
    convert_into(results, c.output());
  }
};

}  // namespace

OpPtr determinant_op() { return make_op<Determinant>(); }

}  // namespace onnxlens
