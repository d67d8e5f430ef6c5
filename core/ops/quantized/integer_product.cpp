#include "ops/quantized/integer_product.h"

#include <algorithm>

#include "base/scratch.h"
#include "ir/constant.h"
#include "kernels/int8/conv.h"
#include "ops/math/elementwise.h"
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
  return {c.input(kData).type() == Int8, c.has(kZeroPoint) ? code_at(c.input(kZeroPoint), index) : 0};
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
  IntegerMatMul(bool transposes_weights, const Tail& tail)
      : IntegerProduct("MatMulInteger", tail), transposes_(transposes_weights) {}

  void infer(Inference& c) const override {
    const ElementType type = result_type(c);
    for (const size_t operand : {kData, kWeights}) c.expect_rank(operand, 1, SIZE_MAX);
    if (!c.has_rank(kData) || !c.has_rank(kWeights)) return c.set(0, type);
    const Dims &a = c.dims(kData), &b = c.dims(kWeights);
    const Dims dims = matmul_dims({.transpose_b = transposes_}, a, b);
    const int64_t columns = b.size() > 1 ? dims.back() : 1;
    expect_zero_point(c, kZeroPoint, batch_of(a), {a.size() > 1 ? a[a.size() - 2] : 1, 1});
    expect_zero_point(c, kWeightZeroPoint, batch_of(b), {1, columns});
    set_result(c, dims, columns);
  }

  void eval(Evaluation& c) const override {
    const Tensor &a = c.input(kData), &b = c.input(kWeights);
    const auto depth = static_cast<size_t>(a.dims().back());
    const auto columns = static_cast<size_t>(b.rank() > 1 ? c.output().dims().back() : 1);
    const Dims zero_dims = c.has(kZeroPoint) ? c.input(kZeroPoint).dims() : Dims();
    const Dims weight_zero_dims = c.has(kWeightZeroPoint) ? c.input(kWeightZeroPoint).dims() : Dims();
    // Against a single matrix and zero point, the whole stack on the left is one product.
    const bool is_single = element_count(batch_of(b.dims())) == 1 && element_count(zero_dims) == 1;
    const Dims batch = is_single ? Dims() : broadcast_dims(batch_of(a.dims()), batch_of(b.dims()));
    const size_t count = element_count(batch), rows = c.output().size() / columns / count;
    const size_t zeros_per_matrix = zero_dims.size() > 1 ? zero_dims[zero_dims.size() - 2] : 1;
    const size_t weight_zeros = weight_zero_dims.empty() ? 1 : weight_zero_dims.back();
    spend_on_sums(c.output().size(), static_cast<int64_t>(columns), a.dims().back());
    const int64_t packed_bytes = kernels::int8::packed_bytes(depth, columns);
    Scratch epilogue_scratch;
    const kernels::int8::IntegerEpilogue whole = epilogue(c, columns, epilogue_scratch);

    for (size_t index = 0; index < count; ++index) {
      Scratch scratch;
      const size_t matrix = is_single ? 0 : matrix_index(b.dims(), batch, index);
      kernels::int8::IntegerWeights weights{packed_.bytes(), depth, columns, b.type() == Int8};
      if (!packed_) weights = pack(b, matrix, depth, columns, scratch.take<std::byte>(packed_bytes));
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

  OpPtr prepare(Preparation& c) const override {
    const Constant* weights = c.constant(kWeights);
    if (!weights || weights->dims().size() != 2) return nullptr;
    const size_t depth = checked_size(weights->dims()[transposes_ ? 1 : 0]),
                 columns = checked_size(weights->dims()[transposes_ ? 0 : 1]);
    auto* copy = new IntegerMatMul(*this);
    OpPtr prepared = own_op(copy);
    copy->packed_ =
        c.pack(kWeights, transposes_ ? "integer panels of the transpose" : "integer panels", [&](const Tensor& stored) {
          Tensor packed(Uint8, {kernels::int8::packed_bytes(depth, columns)});
          pack(stored, 0, depth, columns, packed.bytes());
          return packed;
        });
    return prepared;
  }

  void describe(Attributes& attributes) const override {
    attributes.flag("transpose_b", transposes_);
    IntegerProduct::describe(attributes);
  }

  OpPtr with(const Tail& new_tail) const override { return integer_matmul_op(transposes_, new_tail); }

 private:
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

  kernels::int8::IntegerWeights pack(const Tensor& stack, size_t matrix, size_t depth, size_t columns,
                                     std::byte* packed) const {
    return kernels::int8::pack_weights(stack.data<uint8_t>() + matrix * depth * columns, stack.type() == Int8, depth,
                                       columns, transposes_ ? 1 : columns, transposes_ ? depth : 1, packed);
  }

  bool transposes_;
};

class IntegerConv final : public IntegerProduct {
 public:
  IntegerConv(ConvOptions options, const Tail& tail)
      : IntegerProduct("ConvInteger", tail), options_(std::move(options)) {}

  void infer(Inference& c) const override {
    const ElementType type = result_type(c);
    const std::optional<Dims> dims = infer_conv_dims(options_, c, kData, kWeights);
    if (!dims) return c.set(0, type);
    expect_one_or(c, kZeroPoint, 1);
    expect_one_or(c, kWeightZeroPoint, dims->back());
    set_result(c, *dims, dims->back());
  }

  void eval(Evaluation& c) const override {
    const Tensor &data = c.input(kData), &weights = c.input(kWeights);
    const auto channels = static_cast<size_t>(weights.dims()[0]);
    Scratch scratch;
    if (weights.size() == 0) {
      const auto none = kernels::int8::pack_weights(nullptr, true, 0, channels, 1, 0,
                                                    scratch.take<std::byte>(kernels::int8::packed_bytes(0, channels)));
      return kernels::int8::multiply(
          c.output().size() / channels, [](size_t, uint8_t* row) { return row; }, {}, none, {},
          epilogue(c, channels, scratch));
    }
    spend_on_conv(options_, data, weights.dims(), c.output());
    const kernels::conv::Filter filter = filter_of(options_, weights.dims());
    const std::byte* packed = packed_.bytes();
    if (!packed_) {
      auto* room = scratch.take<std::byte>(kernels::int8::packed_bytes(filter));
      kernels::int8::pack_filter(filter, weights.data<uint8_t>(), weights.type() == Int8, room);
      packed = room;
    }
    kernels::int8::convolve(kernels::int8::IntegerConvolution{
        filter, options_.window.resolve(data.dims(), weights.dims().slice(2), scratch),
        static_cast<size_t>(data.dims()[0]), data.data<uint8_t>(), data_origin(c), packed, weights.type() == Int8,
        weight_zero_points(c, 0, c.has(kWeightZeroPoint) ? c.input(kWeightZeroPoint).size() : 1, scratch),
        epilogue(c, channels, scratch)});
  }

  OpPtr prepare(Preparation& c) const override {
    const Constant* weights = c.constant(kWeights);
    if (!weights || weights->size() == 0) return nullptr;
    const kernels::conv::Filter filter = filter_of(options_, weights->dims());
    auto* copy = new IntegerConv(*this);
    OpPtr prepared = own_op(copy);
    copy->packed_ = c.pack(kWeights, format("integer filter in {} groups", options_.groups), [&](const Tensor& stored) {
      Tensor packed(Uint8, {kernels::int8::packed_bytes(filter)});
      kernels::int8::pack_filter(filter, stored.data<uint8_t>(), stored.type() == Int8, packed.bytes());
      return packed;
    });
    return prepared;
  }

  void describe(Attributes& attributes) const override {
    options_.window.describe(attributes);
    if (options_.groups != 1) attributes.add("groups", options_.groups);
    IntegerProduct::describe(attributes);
  }

  OpPtr with(const Tail& new_tail) const override { return integer_conv_op(options_, new_tail); }

 private:
  ConvOptions options_;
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

void IntegerProduct::set_result(Inference& c, Dims dims, int64_t columns) {
  for (const size_t operand : {kOffset, kScale, kBias}) expect_one_or(c, operand, columns);
  expect_one_or(c, kResultZeroPoint, 1);
  if (c.has(kResidual)) c.expect_dims(kResidual, dims);
  c.set(0, result_type(c), std::move(dims));
}

kernels::int8::IntegerEpilogue IntegerProduct::epilogue(const Evaluation& c, size_t columns, Scratch& scratch) const {
  Tensor& result = c.output();
  const float* bias = c.has(kBias) ? c.input(kBias).data<float>() : nullptr;
  if (bias != nullptr && c.input(kBias).size() == 1) bias = kernels::gemm::repeat_rows(bias, 1, 1, columns, scratch);
  kernels::int8::IntegerEpilogue epilogue{
      c.has(kScale) ? kernels::int8::IntegerResult::Floats : kernels::int8::IntegerResult::Sums,
      result.bytes(),
      columns,
      per_column<int32_t>(c, kOffset),
      per_column<float>(c, kScale),
      {1, bias, c.has(kResidual) ? c.input(kResidual).data<float>() : nullptr, tail.activation}};
  if (c.has(kResultZeroPoint)) {
    const CodeLimits all = code_limits(result.type());
    epilogue.result = kernels::int8::IntegerResult::Codes;
    epilogue.range = {code_at(c.input(kResultZeroPoint)), std::max(all.lowest, tail.limits.lowest),
                      std::min(all.highest, tail.limits.highest)};
  }
  return epilogue;
}

void IntegerProduct::describe(Attributes& attributes) const {
  if (tail.activation != Activation()) attributes.add("activation", tail.activation);
  if (tail.limits != CodeLimits()) attributes.add("clamp", Dims{tail.limits.lowest, tail.limits.highest});
}

OpPtr integer_matmul_op(bool transposes_weights, const IntegerProduct::Tail& tail) {
  return make_op<IntegerMatMul>(transposes_weights, tail);
}
OpPtr integer_conv_op(ConvOptions options, const IntegerProduct::Tail& tail) {
  return make_op<IntegerConv>(std::move(options), tail);
}
OpPtr as_column_op() { return make_op<AsColumn>(); }

}  // namespace onnxlens
