#include "ops/quantized/integer_product.h"

#include <algorithm>

#include "base/scratch.h"
#include "ir/constant.h"
#include "kernels/int8/conv.h"
#include "ops/math/matmul.h"

namespace onnxlens {
namespace {

using enum ElementType;
using enum IntegerProduct::Input;

template <class T>
kernels::int8::PerColumn<T> per_column(const Evaluation& c, size_t operand) {
  if (!c.has(operand)) return {};
  const Tensor& values = c.input(operand);
  return values.size() == 1 ? kernels::int8::PerColumn<T>{*values.data<T>()}
                            : kernels::int8::PerColumn<T>{{}, values.data<T>()};
}

kernels::int8::CodeOrigin data_origin(const Evaluation& c, size_t index = 0) {
  return {c.input(Product::kData).type() == Int8, c.has(kZeroPoint) ? code_at(c.input(kZeroPoint), index) : 0};
}

/// `count` of them from `first` on.
kernels::int8::PerColumn<int32_t> weight_zero_points(const Evaluation& c, size_t first, size_t count,
                                                     Scratch& scratch) {
  if (!c.has(kWeightZeroPoint)) return {};
  const Tensor& codes = c.input(kWeightZeroPoint);
  if (count == 1) return {code_at(codes, first)};
  auto* values = scratch.take<int32_t>(count);
  for (size_t i = 0; i < count; ++i) values[i] = code_at(codes, first + i);
  return {0, values};
}

void expect_one_or(const Inference& c, size_t operand, int64_t count) {
  if (!c.has(operand) || !c.has_rank(operand)) return;
  const int64_t size = product_of_dims(c.dims(operand));
  if (conflict(size, 1) && conflict(size, count)) {
    reject("{} has shape {}, but must hold {}", c.name(operand), shape_text(c.dims(operand)),
           count == 1 ? std::string("one value") : format("1 or {} values", count));
  }
}

/// The axes before the last two.
Dims batch_of(const Dims& dims) { return dims.slice(0, std::max<size_t>(dims.size(), 2) - 2); }

/// Which matrix of a stack of shape `dims` is broadcast to place `index` of `batch`.
size_t matrix_index(const Dims& dims, const Dims& batch, size_t index) {
  return broadcast_index(batch_of(dims), batch, index);
}

class IntegerMatMul final : public IntegerProduct {
 public:
  explicit IntegerMatMul(bool transposes_weights)
      : IntegerProduct(OpKind::IntegerMatMul, "MatMulInteger"), transposes_(transposes_weights) {}

  void infer(Inference& c) const override {
    const ElementType type = result_type(c);
    for (const size_t operand : {kData, kWeights}) c.expect_rank(operand, 1, SIZE_MAX);
    if (!c.has_rank(kData) || !c.has_rank(kWeights)) return c.set(0, type);
    const Dims &a = c.dims(kData), &b = c.dims(kWeights);
    const Dims dims = product_dims(a, b);
    const int64_t columns = b.size() > 1 ? dims.back() : 1;
    expect_zero_point(c, kZeroPoint, batch_of(a), {a.size() > 1 ? a[a.size() - 2] : 1, 1});
    expect_zero_point(c, kWeightZeroPoint, batch_of(b), {1, columns});
    check_and_set_result(c, dims, columns);
  }

  void describe(Attributes& attributes) const override {
    attributes.flag("transpose_b", transposes_);
    Product::describe(attributes);
  }

 private:
  Product* copy() const override { return new IntegerMatMul(*this); }
  Dims product_dims(const Dims& data, const Dims& weights) const override {
    return matmul_dims({.transpose_b = transposes_}, data, weights);
  }

  void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                Tensor& product) const override {
    const Tensor &a = c.input(kData), &b = c.input(kWeights);
    const auto depth = static_cast<size_t>(a.dims().back());
    const auto columns = static_cast<size_t>(b.rank() > 1 ? product.dims().back() : 1);
    const Dims zero_dims = c.has(kZeroPoint) ? c.input(kZeroPoint).dims() : Dims();
    const Dims weight_zero_dims = c.has(kWeightZeroPoint) ? c.input(kWeightZeroPoint).dims() : Dims();
    // Against a single matrix and zero point, the whole stack on the left is one product.
    const bool is_single = element_count(batch_of(b.dims())) == 1 && element_count(zero_dims) == 1;
    const Dims batch = is_single ? Dims() : broadcast_dims(batch_of(a.dims()), batch_of(b.dims()));
    const size_t count = element_count(batch), rows = product.size() / columns / count;
    const size_t zeros_per_matrix = zero_dims.size() > 1 ? zero_dims[zero_dims.size() - 2] : 1;
    const size_t weight_zeros = weight_zero_dims.empty() ? 1 : weight_zero_dims.back();
    spend_on_sums(product.size(), static_cast<int64_t>(columns), a.dims().back());
    const int64_t packed_bytes = kernels::int8::packed_bytes(depth, columns);
    const kernels::int8::IntegerEpilogue whole = extended(fused, c, columns, product);

    for (size_t index = 0; index < count; ++index) {
      Scratch scratch;
      const size_t matrix = is_single ? 0 : matrix_index(b.dims(), batch, index);
      kernels::int8::IntegerWeights weights{prepared.packed.bytes(), depth, columns, b.type() == Int8};
      if (!prepared.packed)
        weights = pack_matrix(b, matrix, depth, columns, scratch.take<std::byte>(packed_bytes), rows);
      const auto zero_points = weight_zero_points(
          c, is_single ? 0 : matrix_index(weight_zero_dims, batch, index) * weight_zeros, weight_zeros, scratch);
      const uint8_t* codes = a.data<uint8_t>() + (is_single ? 0 : matrix_index(a.dims(), batch, index) * rows * depth);
      const size_t first_zero = is_single ? 0 : matrix_index(zero_dims, batch, index) * zeros_per_matrix;
      // Rows that have zero points of their own are products of their own.
      for (size_t row = 0; row < zeros_per_matrix; ++row) {
        kernels::int8::multiply(
            rows / zeros_per_matrix, [&](size_t at, uint8_t*) { return codes + (row + at) * depth; },
            data_origin(c, first_zero + row), weights, zero_points, whole.from(index * rows + row, 0));
      }
    }
  }

  Tensor pack(Preparation& c) const override {
    const Constant* weights = c.constant(kWeights);
    if (!weights || weights->dims().size() != 2) return {};
    const size_t depth = checked_size(weights->dims()[transposes_ ? 1 : 0]),
                 columns = checked_size(weights->dims()[transposes_ ? 0 : 1]);
    return c.pack(kWeights, transposes_ ? "integer panels of the transpose" : "integer panels",
                  [&](const Tensor& stored) {
                    Tensor packed(Uint8, {kernels::int8::packed_bytes(depth, columns)});
                    pack_matrix(stored, 0, depth, columns, packed.bytes());
                    return packed;
                  });
  }

  /// It must broadcast to the operand's batch of this column or row.
  static void expect_zero_point(const Inference& c, size_t operand, Dims full, const Dims& line) {
    if (!c.has(operand) || !c.has_rank(operand)) return;
    full.append(line);
    const Dims& dims = c.dims(operand);
    bool fits = dims.size() <= full.size();
    for (size_t back = 1; fits && back <= dims.size(); ++back)
      fits = dims[dims.size() - back] == 1 || !conflict(dims[dims.size() - back], full[full.size() - back]);
    if (!fits)
      reject("zero point {} has shape {}, which does not fit {}", c.name(operand), shape_text(dims), shape_text(full));
  }

  kernels::int8::IntegerWeights pack_matrix(const Tensor& stack, size_t matrix, size_t depth, size_t columns,
                                            std::byte* packed, size_t rows = SIZE_MAX) const {
    return kernels::int8::pack_weights(stack.data<uint8_t>() + matrix * depth * columns, stack.type() == Int8, depth,
                                       columns, transposes_ ? 1 : columns, transposes_ ? depth : 1, packed, rows);
  }

  bool transposes_;
};

class IntegerConv final : public IntegerProduct {
 public:
  explicit IntegerConv(ConvOptions options) : IntegerProduct(OpKind::IntegerConv, "ConvInteger") {
    convolution = std::move(options);
  }

  void infer(Inference& c) const override {
    const ElementType type = result_type(c);
    const std::optional<Dims> dims = infer_conv_dims(*convolution, c, kData, kWeights);
    if (!dims) return c.set(0, type);
    expect_one_or(c, kZeroPoint, 1);
    expect_one_or(c, kWeightZeroPoint, dims->back());
    check_and_set_result(c, *dims, dims->back());
  }

 private:
  Product* copy() const override { return new IntegerConv(*this); }
  Dims product_dims(const Dims& data, const Dims& weights) const override {
    return conv_dims(*convolution, data, weights);
  }

  void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                Tensor& product) const override {
    const Tensor &data = c.input(kData), &weights = c.input(kWeights);
    const auto channels = static_cast<size_t>(weights.dims()[0]);
    Scratch scratch;
    if (weights.size() == 0) {
      const auto none = kernels::int8::pack_weights(nullptr, true, 0, channels, 1, 0,
                                                    scratch.take<std::byte>(kernels::int8::packed_bytes(0, channels)));
      return kernels::int8::multiply(
          product.size() / channels, [](size_t, uint8_t* row) { return row; }, {}, none, {},
          extended(fused, c, channels, product));
    }
    spend_on_conv(*convolution, data, weights.dims(), product);
    const kernels::conv::Filter filter = filter_of(*convolution, weights.dims());
    const std::byte* packed = prepared.packed.bytes();
    if (!prepared.packed) {
      auto* room = scratch.take<std::byte>(kernels::int8::packed_bytes(filter));
      kernels::int8::pack_filter(filter, weights.data<uint8_t>(), weights.type() == Int8, room);
      packed = room;
    }
    kernels::int8::convolve(kernels::int8::IntegerConvolution{
        filter, convolution->window.resolve(data.dims(), weights.dims().slice(2), scratch),
        static_cast<size_t>(data.dims()[0]), data.data<uint8_t>(), data_origin(c), packed, weights.type() == Int8,
        weight_zero_points(c, 0, c.has(kWeightZeroPoint) ? c.input(kWeightZeroPoint).size() : 1, scratch),
        extended(fused, c, channels, product)});
  }

  Tensor pack(Preparation& c) const override {
    const Constant* weights = c.constant(kWeights);
    if (!weights || weights->size() == 0) return {};
    const kernels::conv::Filter filter = filter_of(*convolution, weights->dims());
    return c.pack(kWeights, format("integer filter in {} groups", convolution->groups), [&](const Tensor& stored) {
      Tensor packed(Uint8, {kernels::int8::packed_bytes(filter)});
      kernels::int8::pack_filter(filter, stored.data<uint8_t>(), stored.type() == Int8, packed.bytes());
      return packed;
    });
  }
};

class AsColumn final : public Op {
 public:
  AsColumn() : Op("AsColumn", kView) {}

  void infer(Inference& c) const override {
    if (c.rank(0) != 1) return c.set_like(0, 0);
    const int64_t size = c.dims(0)[0];
    if (!is_known(size)) return c.set(0, c.element(0));
    c.set(0, c.element(0), size == 1 ? Dims() : Dims{size, 1});
  }

  void eval(Evaluation& /*c*/) const override {}
};

}  // namespace

ElementType IntegerProduct::result_type(const Inference& c) {
  for (const size_t operand : {kData, kWeights}) {
    c.expect_one_of(operand, {Uint8, Int8});
    c.common_element({operand, operand + kZeroPoint});
  }
  if (c.has(kOffset)) c.expect_one_of(kOffset, {Int32});
  for (const size_t operand : {kScale, kBias, kResidual}) {
    if (c.has(operand)) c.expect_one_of(operand, {Float32});
  }
  if (c.has(kResultZeroPoint)) return c.expect_one_of(kResultZeroPoint, {Uint8, Int8});
  return c.has(kScale) ? Float32 : Int32;
}

void IntegerProduct::check_and_set_result(Inference& c, Dims dims, int64_t columns) const {
  for (const size_t operand : {kOffset, kScale, kBias}) expect_one_or(c, operand, columns);
  expect_one_or(c, kResultZeroPoint, 1);
  set_result(c, result_type(c), std::move(dims));
}

kernels::int8::IntegerEpilogue IntegerProduct::extended(const kernels::gemm::Epilogue& fused, const Evaluation& c,
                                                        size_t columns, Tensor& product) const {
  using kernels::int8::IntegerResult;
  kernels::int8::IntegerEpilogue whole{c.has(kScale) ? IntegerResult::Floats : IntegerResult::Sums,
                                       product.bytes(),
                                       columns,
                                       per_column<int32_t>(c, kOffset),
                                       per_column<float>(c, kScale),
                                       fused};
  if (c.has(kResultZeroPoint)) {
    const CodeLimits all = code_limits(product.type());
    whole.result = IntegerResult::Codes;
    whole.range = {code_at(c.input(kResultZeroPoint)), std::max(all.lowest, epilogue.limits.lowest),
                   std::min(all.highest, epilogue.limits.highest)};
  }
  return whole;
}

OpPtr integer_matmul_op(bool transposes_weights) { return make_op<IntegerMatMul>(transposes_weights); }
OpPtr integer_conv_op(ConvOptions options) { return make_op<IntegerConv>(std::move(options)); }
OpPtr as_column_op() { return make_op<AsColumn>(); }

}  // namespace onnxlens
