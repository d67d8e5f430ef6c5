#include "ops/math/determinant.h"

#include <algorithm>
#include <cmath>

#include "base/work.h"
#include "ir/convert.h"
#include "kernels/gemm/plain.h"

namespace onnxlens {
namespace {

/// Gaussian elimination with partial pivoting, which returns the determinant. It leaves the upper triangle in the first
/// `size` columns, and treats the others alike.
double eliminate(double* matrix, size_t size, size_t width) {
  double product = 1;
  for (size_t step = 0; step < size; ++step) {
    double* top = matrix + step * width;
    const double* end = matrix + size * width;
    double* pivot = top;
    for (double* row = top; row != end; row += width) {
      if (std::abs(row[step]) > std::abs(pivot[step]) || std::isnan(row[step])) pivot = row;
    }
    if (pivot != top) std::swap_ranges(top, top + width, pivot);
    product *= pivot == top ? top[step] : -top[step];
    for (double* row = top + width; row != end; row += width) {
      const double factor = top[step] == 0 ? 0 : row[step] / top[step];
      kernels::gemm::add_multiple(row + step + 1, -factor, top + step + 1, width - step - 1);
    }
  }
  return product;
}

/// Solves for the identity, in place. `work` holds two matrices.
void invert(double* matrix, size_t size, double* work) {
  const size_t width = 2 * size;
  for (size_t row = 0; row < size; ++row) {
    std::fill_n(std::copy_n(matrix + row * size, size, work + row * width), size, 0.0);
    work[row * width + size + row] = 1;
  }
  eliminate(work, size, width);
  for (size_t row = size; row-- > 0;) {
    const double* equation = work + row * width;
    for (size_t column = 0; column < size; ++column) {
      double rest = equation[size + column];
      for (size_t later = row + 1; later < size; ++later) rest -= equation[later] * matrix[later * size + column];
      matrix[row * size + column] = rest / equation[row];
    }
  }
}

void expect_square_matrices(const Inference& c) {
  c.expect_rank(0, 2, SIZE_MAX);
  const Dims& dims = c.dims(0);
  if (c.has_rank(0) && conflict(dims.back(), dims[dims.size() - 2]))
    reject("{} has shape {}, but its matrices must be square", c.name(0), shape_text(dims));
}

/// A copy in float64 to eliminate in. `passes` is about how many steps each element takes for each row.
Tensor working_copy(const Tensor& given, double passes) {
  spend_work(kScalarStep * passes * static_cast<double>(given.size()) * static_cast<double>(given.dims().back()));
  Tensor matrices(ElementType::Float64, given.dims());
  convert_into(given, matrices);
  return matrices;
}

class Determinant final : public Op {
 public:
  Determinant() : Op("Det") {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_float(0));
    expect_square_matrices(c);
    if (c.has_rank(0)) c.set(0, c.element(0), c.dims(0).slice(0, c.rank(0) - 2));
  }

  void eval(Evaluation& c) const override {
    Tensor matrices = working_copy(c.input(0), 1.0 / 3);
    const auto size = static_cast<size_t>(matrices.dims().back());
    Tensor results(ElementType::Float64, c.output().dims());
    for (size_t i = 0; i < results.size(); ++i)
      results.data<double>()[i] = eliminate(matrices.data<double>() + i * size * size, size, size);
    convert_into(results, c.output());
  }
};

class Inverse final : public Op {
 public:
  Inverse() : Op("Inverse") {}

  void infer(Inference& c) const override {
    c.set_like(0, 0, c.expect_float(0));
    expect_square_matrices(c);
  }

  void eval(Evaluation& c) const override {
    Tensor matrices = working_copy(c.input(0), 4.0 / 3);
    const int64_t size = matrices.dims().back();
    Tensor work(ElementType::Float64, {size, 2 * size});
    for (size_t first = 0; first < matrices.size(); first += work.size() / 2)
      invert(matrices.data<double>() + first, static_cast<size_t>(size), work.data<double>());
    convert_into(matrices, c.output());
  }
};

}  // namespace

OpPtr determinant_op() { return make_op<Determinant>(); }
OpPtr inverse_op() { return make_op<Inverse>(); }

}  // namespace onnxlens
