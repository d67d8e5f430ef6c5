#include "ops/math/generate.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ir/convert.h"
#include "kernels/elementwise/rows.h"
#include "kernels/movement/strided.h"

namespace onnxlens {
namespace {

int64_t range_length(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  if (number_of(delta) == 0) reject("delta is 0");
  if (is_float(start.type())) {
    double distance = number_of(limit) - number_of(start);
    if (start.type() != ElementType::Float64) distance = static_cast<float>(distance);
    const double length = std::ceil(distance / number_of(delta));
    if (std::isnan(length))
      reject("a range from {} to {} by {} has no length", number_of(start), number_of(limit), number_of(delta));
    return static_cast<int64_t>(std::clamp(length, 0.0, 0x1p62));
  }
  const int64_t step = int_of(delta);
  const int64_t low = int_of(step > 0 ? start : limit);
  const int64_t high = int_of(step > 0 ? limit : start);
  if (high <= low) return 0;
  const auto stride = static_cast<uint64_t>(step);
  const uint64_t length =
      ceil_div(static_cast<uint64_t>(high) - static_cast<uint64_t>(low), step > 0 ? stride : -stride);
  return static_cast<int64_t>(std::min<uint64_t>(length, INT64_MAX));
}

class Range final : public Op {
 public:
  Range() : Op(OpKind::Range, "Range") {}

  void infer(Inference& c) const override {
    for (size_t i = 0; i < 3; ++i) c.expect_number(i);
    const ElementType element = c.common_element_of_all();
    c.set(0, element, {length(c)});
  }

  void eval(Evaluation& c) const override {
    if (c.output().type() == ElementType::Int32)
      return count_up<uint32_t>(c.output(), int_of(c.input(0)), int_of(c.input(2)));
    const ElementType type = is_float(c.output().type()) ? ElementType::Float64 : ElementType::Int64;
    const bool is_direct = type == c.output().type();
    Tensor wide = is_direct ? c.output() : Tensor(type, c.output().dims());
    if (is_float(type)) {
      fill(wide, number_of(c.input(0)), number_of(c.input(2)));
    } else {
      count_up<uint64_t>(wide, int_of(c.input(0)), int_of(c.input(2)));
    }
    if (!is_direct) convert_into(wide, c.output());
  }

 private:
  static void fill(Tensor& tensor, double start, double delta) {
    double index = 0;
    for (double& element : std::span(tensor.data<double>(), tensor.size())) element = start + index++ * delta;
  }

  /// Sums of integers are exact, so each run is an earlier one plus a number.
  template <class T>
  static void count_up(Tensor& tensor, T start, T delta) {
    constexpr size_t kLongestRun = 1024;
    const ElementType type = tensor.type();
    *tensor.data<T>() = start;
    for (size_t done = 1, run = 0; done < tensor.size(); done += run) {
      run = std::min({done, kLongestRun, tensor.size() - done});
      const T distance = static_cast<T>(done) * delta;
      kernels::elementwise::binary_row(BinaryFunction::Add, ElementType::Int64, {tensor.bytes(), type},
                                       {reinterpret_cast<const std::byte*>(&distance), type, true},
                                       tensor.bytes() + done * sizeof(T), type, run);
    }
  }

  static int64_t length(const Inference& c) {
    const Tensor start = c.value(0);
    const Tensor delta = c.value(2);
    if (!start || !delta) return kUnknownDim;
    if (const Tensor limit = c.value(1)) return range_length(start, limit, delta);
    // The positions along an axis are as many as its size.
    const Tensor* partial = c.operands()[1].partial;
    if (!partial || partial->size() != 1 || number_of(start) != 0 || number_of(delta) != 1) return kUnknownDim;
    return symbolic_element_as_dim(int_of(*partial));
  }
};

class Trilu final : public Op {
 public:
  explicit Trilu(bool upper) : Op("Trilu", kInPlace), upper_(upper) {}

  void infer(Inference& c) const override {
    c.expect_rank(0, 2, SIZE_MAX);
    if (c.has(1)) c.expect_integer(1);
    c.set_like(0, 0);
  }

  void eval(Evaluation& c) const override {
    Tensor& result = c.output();
    const int64_t columns = result.dims().back();
    const int64_t rows = result.dims()[result.rank() - 2];
    const int64_t k = std::clamp(c.has(1) ? int_of(c.input(1)) : 0, -rows, columns);
    if (result.bytes() != c.input(0).bytes()) result.assign(c.input(0).bytes());
    const size_t size = element_size(result.type());
    const size_t row_bytes = static_cast<size_t>(columns) * size;
    int64_t row = 0;
    for (size_t start = 0; start < result.byte_size(); start += row_bytes, row = row + 1 == rows ? 0 : row + 1) {
      const size_t edge = static_cast<size_t>(std::clamp<int64_t>(row + k + (upper_ ? 0 : 1), 0, columns)) * size;
      std::memset(result.bytes() + start + (upper_ ? 0 : edge), 0, upper_ ? edge : row_bytes - edge);
    }
  }

  void describe(Attributes& attributes) const override { attributes.add("keep", upper_ ? "upper" : "lower"); }

 private:
  bool upper_;
};

class AffineGrid final : public Op {
 public:
  explicit AffineGrid(bool align_corners) : Op("AffineGrid"), align_corners_(align_corners) {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_float(0));
    c.expect_integer(1);
    std::optional<Dims> dims = c.shape_in(1);
    if (!dims) return;
    const int64_t axes = std::ssize(*dims) - 2;
    if (axes < 1) reject("the size {} has no spatial axes", shape_text(*dims));
    c.expect_dims(0, {(*dims)[0], axes, axes + 1});
    dims->erase(1);
    dims->push_back(axes);
    c.set(0, c.element(0), *dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor matrices = converted(c.input(0), ElementType::Float64);
    Tensor grid(ElementType::Float64, c.output().dims());
    const size_t axes = grid.rank() - 2;
    const int64_t width = grid.dims()[axes];
    std::vector<double> across(static_cast<size_t>(width));
    for (size_t x = 0; x < across.size(); ++x) across[x] = normalized(static_cast<int64_t>(x), width);
    const Dims lines = grid.dims().slice(0, axes);
    Dims position = Dims::filled(axes, 0);
    for (size_t start = 0; start < grid.size();
         start += across.size() * axes, kernels::movement::next_position(position, lines)) {
      for (size_t axis = 0; axis < axes; ++axis) {
        // A matrix takes the innermost axis first.
        const double* row = matrices.data<double>() + (static_cast<size_t>(position[0]) * axes + axis) * (axes + 1);
        double offset = row[axes];
        for (size_t i = 1; i < axes; ++i) offset += row[i] * normalized(position[axes - i], lines[axes - i]);
        double* coordinate = grid.data<double>() + start + axis;
        const double slope = row[0];
        for (const double x : across) {
          *coordinate = offset + slope * x;
          coordinate += axes;
        }
      }
    }
    convert_into(grid, c.output());
  }

  void describe(Attributes& attributes) const override { attributes.flag("align_corners", align_corners_); }

 private:
  double normalized(int64_t index, int64_t size) const {
    if (align_corners_) return static_cast<double>(2 * index) / static_cast<double>(std::max<int64_t>(size - 1, 1)) - 1;
    return static_cast<double>(2 * index + 1) / static_cast<double>(size) - 1;
  }

  bool align_corners_;
};

}  // namespace

OpPtr range_op() { return make_op<Range>(); }
OpPtr trilu_op(bool upper) { return make_op<Trilu>(upper); }
OpPtr affine_grid_op(bool align_corners) { return make_op<AffineGrid>(align_corners); }

}  // namespace onnxlens
