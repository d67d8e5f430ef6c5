#include "ops/math/matmul.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "kernels/gemm/half_weights.h"
#include "kernels/gemm/plain.h"
#include "kernels/gemm/thin.h"
#include "kernels/movement/transpose.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

using kernels::gemm::HalfFormat;

/// An operand as a stack of matrices whose `depth` axis is summed over.
struct MatrixStack {
  /// `depth_is_last` says how a matrix is stored. A vector is a matrix whose other size is 1.
  MatrixStack(const Dims& dims, bool depth_is_last)
      : batch(dims.slice(0, std::max<size_t>(dims.size(), 2) - 2)), depth(dims.back()) {
    if (dims.size() > 1) other = dims[dims.size() - 2];
    if (dims.size() > 1 && !depth_is_last) std::swap(depth, other);
    depth_stride = depth_is_last ? 1 : static_cast<size_t>(other);
    other_stride = depth_is_last ? static_cast<size_t>(depth) : 1;
  }

  size_t count() const { return element_count(batch); }
  size_t matrix_size() const { return static_cast<size_t>(depth) * static_cast<size_t>(other); }
  size_t packed_matrix_size() const { return kernels::gemm::packed_size(depth, other); }
  void pack(const float* stack, size_t matrix, float* packed) const {
    kernels::gemm::pack_matrix(stack + matrix * matrix_size(), depth_stride, other_stride, depth, other, packed);
  }

  size_t matrix_for(size_t index, const Dims& all) const { return broadcast_index(batch, all, index); }

  Dims batch;
  int64_t depth;
  int64_t other = 1;
  size_t depth_stride;
  size_t other_stride;
};

/// The left operand's matrices are [rows, depth].
template <class T>
void multiply_stacks(const Tensor& a, const MatrixStack& left, const Tensor& b, const MatrixStack& right, Tensor& out) {
  const Dims batch = broadcast_dims(left.batch, right.batch);
  const auto rows = static_cast<size_t>(left.other), columns = static_cast<size_t>(right.other),
             depth = static_cast<size_t>(left.depth);
  // Short rows go many at a time, since each task must first find its matrices.
  const size_t band_rows = depth * columns <= 64 ? 256 : 16, bands = ceil_div(rows, band_rows);
  parallel_for(element_count(batch) * bands, [&](size_t task, size_t) {
    const size_t index = task / bands, row = task % bands * band_rows;
    kernels::gemm::multiply_plainly<T>({std::min(band_rows, rows - row), columns, depth,
                                        a.data<T>() + left.matrix_for(index, batch) * left.matrix_size() + row * depth,
                                        b.data<T>() + right.matrix_for(index, batch) * right.matrix_size(),
                                        out.data<T>() + (index * rows + row) * columns, right.depth_stride == 1});
  });
}

/// Whether float64, whose vectors multiply far faster than those of int64, holds every sum of these integers.
bool sums_fit_doubles(const Tensor& a, const Tensor& b, int64_t depth) {
  const auto largest = [](const Tensor& tensor) {
    uint64_t bits = 0;
    const bool is_signed = tensor.type() == ElementType::Int64;
    for (const int64_t x : std::span(tensor.data<int64_t>(), tensor.size()))
      bits |= static_cast<uint64_t>(is_signed && x < 0 ? ~x : x);
    return static_cast<double>(bits) + 1;
  };
  return largest(a) * largest(b) * static_cast<double>(depth) < 0x1p53;
}

bool are_tiny(const MatrixStack& left, const MatrixStack& right) {
  constexpr auto kSide = static_cast<int64_t>(kernels::gemm::kTinySide);
  return (left.batch == right.batch || right.count() == 1) && left.depth > 0 &&
         std::max(left.depth, right.other) <= kSide && right.other_stride == 1;
}

Tensor pack_stack(const Tensor& weights, bool is_transposed) {
  // A smaller matrix stays in the cache, so narrowing it would only add work.
  constexpr size_t kFewestHalved = size_t{1} << 16;
  const MatrixStack stack(weights.dims(), is_transposed);
  const size_t size = stack.packed_matrix_size();
  const auto* values = weights.data<float>();
  const auto format =
      stack.count() == 1 && size >= kFewestHalved ? kernels::gemm::half_format(values, weights.size()) : std::nullopt;
  if (format) {
    Tensor packed(format == HalfFormat::Float16 ? ElementType::Float16 : ElementType::Bfloat16,
                  {static_cast<int64_t>(size)});
    pack_half_matrix(*format, values, stack.depth_stride, stack.other_stride, stack.depth, stack.other,
                     packed.data<uint16_t>());
    return packed;
  }
  Tensor packed(ElementType::Float32, {checked_mul(stack.count(), size)});
  for (size_t i = 0; i < stack.count(); ++i) stack.pack(values, i, packed.data<float>() + i * size);
  return packed;
}

}  // namespace

size_t broadcast_index(const Dims& batch, const Dims& all, size_t index) {
  size_t matrix = 0;
  size_t stride = 1;
  for (size_t back = 1; back <= batch.size(); ++back) {
    const auto size = static_cast<size_t>(batch[batch.size() - back]);
    matrix += index % size * stride;
    stride *= size;
    index /= static_cast<size_t>(all[all.size() - back]);
  }
  return matrix;
}

Dims MatMul::product_dims(const Dims& data, const Dims& weights) const { return matmul_dims(options, data, weights); }

Dims matmul_dims(const MatMulOptions& options, const Dims& a, const Dims& b) {
  const MatrixStack left(a, !options.transpose_a);
  const MatrixStack right(b, options.transpose_b);
  if (conflict(left.depth, right.depth)) {
    reject("cannot multiply {} by {}: the inner sizes are {} and {}", shape_text(a), shape_text(b), left.depth,
           right.depth);
  }
  Dims dims = broadcast_dims(left.batch, right.batch);
  if (a.size() > 1) dims.push_back(left.other);
  if (b.size() > 1) dims.push_back(right.other);
  return dims;
}

void MatMul::infer(Inference& c) const {
  for (const size_t operand : {0, 1}) {
    if (!is_integer(c.element(operand))) c.expect_float(operand);
    c.expect_rank(operand, options.is_gemm ? 2 : 1, options.is_gemm ? 2 : SIZE_MAX);
  }
  const ElementType element = c.common_element_of_all();
  if (!options.is_gemm) {
    if (!c.has_rank(0) || !c.has_rank(1)) return c.set(0, element);
    return set_result(c, element, product_dims(c.dims(0), c.dims(1)));
  }
  const Dims unknown = {kUnknownDim, kUnknownDim};
  const Dims dims = product_dims(c.has_rank(0) ? c.dims(0) : unknown, c.has_rank(1) ? c.dims(1) : unknown);
  if (c.has(kBias) && conflict(broadcast_dims(dims, c.dims(kBias)), dims)) {
    reject("{} has shape {}, but the product has shape {}", c.name(kBias), shape_text(c.dims(kBias)), shape_text(dims));
  }
  if (c.has(kResidual)) return set_result(c, element, dims);
  c.set(0, element, dims);
}

void MatMul::multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                      Tensor& product) const {
  const Tensor &a = c.input(kData), &b = c.input(kWeights), &packed = prepared.packed;
  if (product.type() != ElementType::Float32)
    return multiply_plainly(converted(a, product.type()), converted(b, product.type()), product);
  const MatrixStack left(a.dims(), !options.transpose_a);
  const MatrixStack right(b.dims(), options.transpose_b);
  const auto depth = static_cast<size_t>(left.depth);
  const auto rows = static_cast<size_t>(left.other);
  const auto columns = static_cast<size_t>(right.other);
  spend_on_sums(product.size(), right.other, left.depth);
  Scratch scratch;
  const auto* all_rows = a.data<float>();
  if (options.transpose_a && rows > 1) {
    auto* const upright = scratch.take<float>(a.size());
    for (size_t start = 0; start < a.size(); start += rows * depth) {
      kernels::movement::transpose_2d(all_rows + start, rows, upright + start, depth, depth, rows, sizeof(float));
    }
    all_rows = upright;
  }

  const bool is_bare = fused.scale == 1 && !fused.bias && !fused.residual && fused.activation == Activation();
  if (is_bare && !packed && are_tiny(left, right)) {
    note_algorithm("tiny");
    const size_t rows_each = left.count() / right.count() * rows;
    return kernels::gemm::multiply_tiny({rows_each, columns, depth, all_rows, b.data<float>(), product.data<float>()},
                                        right.count());
  }

  // Against a single matrix, the whole stack on the left is one product.
  const bool is_single = right.count() == 1;
  const Dims batch = is_single ? Dims() : broadcast_dims(left.batch, right.batch);
  const size_t count = element_count(batch);
  const bool by_matrix = count >= 2 * thread_count() && product.size() > 4096;
  const size_t packed_size = right.packed_matrix_size();
  const size_t stacked_rows = is_single ? left.count() * rows : rows;
  const bool is_read_in_place = !packed && stacked_rows <= kernels::gemm::kThin;
  auto* const room = packed || is_read_in_place
                         ? nullptr
                         : scratch.take<float>(checked_mul(packed_size, by_matrix ? thread_count() : 1));
  const auto multiply_one = [&](size_t index, size_t thread) {
    const size_t matrix = is_single ? 0 : right.matrix_for(index, batch);
    if (room) right.pack(b.data<float>(), matrix, room + thread * packed_size);
    const size_t start = index * rows * columns;
    kernels::gemm::Gemm one{
        .rows = stacked_rows,
        .columns = columns,
        .depth = depth,
        .a = all_rows + (is_single ? 0 : left.matrix_for(index, batch) * rows * depth),
        .a_stride = depth,
        .c = product.data<float>() + start,
        .c_stride = columns,
        .epilogue = fused.from(0, start),
    };
    if (is_read_in_place) {
      return kernels::gemm::multiply_unpacked(one, b.data<float>() + matrix * right.matrix_size(), right.depth_stride,
                                              right.other_stride);
    }
    if (is_narrow_float(packed.type())) {
      const auto format = packed.type() == ElementType::Float16 ? HalfFormat::Float16 : HalfFormat::Bfloat16;
      return kernels::gemm::multiply_by_halves(one, format, packed.data<uint16_t>());
    }
    one.packed_b = room ? room + thread * packed_size : packed.data<float>() + matrix * packed_size;
    (by_matrix ? kernels::gemm::multiply_serially : kernels::gemm::multiply)(one);
  };
  if (is_read_in_place || by_matrix) note_algorithm(is_read_in_place ? "unpacked" : "panels");
  if (by_matrix) return parallel_for(count, multiply_one);
  for (size_t index = 0; index < count; ++index) multiply_one(index, 0);
}

void MatMul::multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const {
  const MatrixStack left(a.dims(), !options.transpose_a);
  // A tile is so much quicker than dot products that a few rows pay for transposing B.
  const bool turns_b = options.transpose_b && b.rank() > 1 && left.other >= 16;
  const Tensor weights = turns_b ? transposed(b, last_two_swapped(b.rank())) : b;
  const MatrixStack right(weights.dims(), options.transpose_b && !turns_b);
  spend_on_sums(product.size(), right.other, left.depth, false);
  const Tensor upright = options.transpose_a && a.rank() > 1 ? transposed(a, last_two_swapped(a.rank())) : a;
  if (is_float(a.type())) return multiply_stacks<double>(upright, left, weights, right, product);
  if (a.type() == ElementType::Int32) return multiply_stacks<uint32_t>(upright, left, weights, right, product);
  // Checking and converting an operand pays only if each element is used several times.
  if (std::min(left.other, right.other) >= 8 && sums_fit_doubles(a, b, left.depth)) {
    Tensor sums(ElementType::Float64, product.dims());
    multiply_stacks<double>(converted(upright, sums.type()), left, converted(weights, sums.type()), right, sums);
    return convert_into(sums, product);
  }
  multiply_stacks<uint64_t>(upright, left, weights, right, product);
}

Tensor MatMul::pack(Preparation& c) const {
  if (!can_pack(c) || c.constant(kWeights)->dims().empty()) return {};
  return c.pack(kWeights, options.transpose_b ? "panels of the transpose" : "panels", [&](const Tensor& stored) {
    return pack_stack(converted(stored, ElementType::Float32), options.transpose_b);
  });
}

void MatMul::describe(Attributes& attributes) const {
  attributes.flag("transpose_a", options.transpose_a).flag("transpose_b", options.transpose_b);
  Product::describe(attributes);
}

OpPtr matmul_op(MatMulOptions options, float scale) {
  auto* const op = new MatMul(options);
  op->epilogue.scale = scale;
  return own_op(op);
}

}  // namespace onnxlens
