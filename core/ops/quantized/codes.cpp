#include "ops/quantized/codes.h"

#include <algorithm>

#include "base/scratch.h"
#include "ir/constant.h"
#include "kernels/int8/quantize.h"
#include "kernels/movement/strided.h"
#include "ops/math/elementwise.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/view.h"

namespace onnxlens {
namespace {

using enum ElementType;

/// Whether broadcasting `part` to `whole` only repeats it.
bool repeats_in(const Dims& part, const Dims& whole) {
  size_t first = 0;
  while (first < part.size() && part[first] == 1) ++first;
  return std::equal(part.begin() + first, part.end(), whole.end() - (part.size() - first));
}

class QuantizedBinary final : public Op {
 public:
  QuantizedBinary(BinaryFunction function, const Affine& a, const Affine& b, const Affine& result, CodeLimits limits)
      : Op(function == BinaryFunction::Add ? "QLinearAdd" : "QLinearMul", kElementwise | kInPlace),
        function_(function),
        operands_{a, b},
        result_(result),
        limits_(limits) {}

  void infer(Inference& c) const override {
    for (size_t i = 0; i < 2; ++i) c.expect_one_of(i, {operands_[i].type});
    if (!c.ranks_known()) return c.set(0, result_.type);
    c.set(0, result_.type, broadcast_dims(c.dims(0), c.dims(1)));
  }

  void eval(Evaluation& c) const override {
    Tensor& result = c.output();
    Scratch scratch;
    const size_t larger = c.input(0).size() < c.input(1).size() ? 1 : 0;
    kernels::int8::QuantizedOperand operands[2];
    size_t period = result.size();
    for (size_t i = 0; i < 2; ++i) {
      const Tensor& codes = c.input(i);
      operands[i] = {codes.data<uint8_t>(), operands_[i].scale, {codes.type() == Int8, operands_[i].zero_point}};
      if (codes.size() == result.size()) continue;
      if (i != larger && repeats_in(codes.dims(), result.dims())) {
        period = codes.size();
        continue;
      }
      auto* spread = scratch.take<uint8_t>(result.size());
      kernels::movement::copy_strided(codes.bytes(), kernels::movement::broadcast_strides(codes.dims(), result.rank()),
                                      spread, strides_of(result.dims()), result.dims(), 1);
      operands[i].codes = spread;
    }
    kernels::int8::quantized_binary(function_, operands[larger], result.size(), operands[1 - larger], period,
                                    result_.scale, {result_.zero_point, limits_.lowest, limits_.highest},
                                    result.data<uint8_t>());
  }

  void describe(Attributes& attributes) const override {
    attributes.add("scale", result_.scale).add("zero_point", result_.zero_point);
    if (limits_ != code_limits(result_.type)) attributes.add("clamp", Dims{limits_.lowest, limits_.highest});
  }

 private:
  BinaryFunction function_;
  Affine operands_[2];
  Affine result_;
  CodeLimits limits_;
};

int64_t codes_per_byte(ElementType type) { return 8 / traits(type).bits; }

class Unpack final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Unpack;

  explicit Unpack(ElementType type) : Op(kKind, "Unpack"), type_(type) {}

  void infer(Inference& c) const override {
    c.expect_one_of(0, {Uint8});
    c.expect_rank(0, 1, SIZE_MAX);
    if (!c.has_rank(0)) return c.set(0, type_);
    Dims dims = c.dims(0);
    dims.back() = multiply_dims(dims.back(), codes_per_byte(type_));
    c.set(0, type_, std::move(dims));
  }

  void eval(Evaluation& c) const override {
    unpack_narrow(type_, c.input(0).data<uint8_t>(), c.output().size(), c.output().data<uint8_t>());
  }

 private:
  ElementType type_;
};

class Pack final : public Op {
 public:
  Pack() : Op("Pack") {}

  void infer(Inference& c) const override {
    Dims dims = c.dims(0);
    dims.back() /= codes_per_byte(c.element(0));
    c.set(0, Uint8, std::move(dims));
  }

  void eval(Evaluation& c) const override {
    pack_narrow(c.input(0).type(), c.input(0).data<uint8_t>(), c.input(0).size(), c.output().data<uint8_t>());
  }
};

/// A tensor takes a byte for each narrow code, so a constant table is kept packed, and what is gathered is unpacked.
Value* gather_codes(Builder& builder, Value* table, Value* indices, size_t axis) {
  const Type& type = table->type;
  const OpPtr gather = gather_op(static_cast<int64_t>(axis));
  if (!table->constant || traits(type.element).bits >= 8 || axis + 1 == type.dims.size() ||
      type.dims.back() % codes_per_byte(type.element) != 0) {
    return builder.emit(gather, {table, indices});
  }
  const Node* producer = table->producer;
  Value* packed = producer && producer->as<Unpack>() ? producer->input(0) : builder.emit(pack_op(), {table});
  return builder.emit(unpack_op(type.element), {builder.emit(gather, {packed, indices})});
}

}  // namespace

void Lookup::infer(Inference& c) const {
  c.expect_one_of(0, {Uint8, Int8});
  c.set_like(0, 0, table.type());
}

void Lookup::eval(Evaluation& c) const {
  kernels::int8::look_up(c.input(0).data<uint8_t>(), c.input(0).size(), table.data<uint8_t>(),
                         c.output().data<uint8_t>());
}

OpPtr quantized_binary_op(BinaryFunction function, const Affine& a, const Affine& b, const Affine& result,
                          CodeLimits limits) {
  return make_op<QuantizedBinary>(function, a, b, result, limits);
}

OpPtr unpack_op(ElementType type) { return make_op<Unpack>(type); }
OpPtr pack_op() { return make_op<Pack>(); }

Value* emit_quantized_gather(Builder& builder, const Dequantize& dequantize, Value* table, Value* scale,
                             Value* zero_point, Value* indices, int64_t axis) {
  if (!table->type.is_complete() || !scale->type.is_complete()) return nullptr;
  const Dims& dims = table->type.dims;
  const size_t gathered = normalize_axis(axis, dims.size());
  Granularity granularity = dequantize.granularity;
  Value* parameters[] = {scale, zero_point};
  if (product_of_dims(scale->type.dims) != 1) {
    size_t quantized = normalize_axis(granularity.axis, dims.size());
    if (quantized == gathered) {
      if (granularity.block_size > 0 || dims.size() != 2 || gathered != 0 || dims[1] == 0) return nullptr;
      // A scale for each row is one for each block that is as long as a row.
      granularity.block_size = dims[1];
      quantized = 1;
      for (Value*& parameter : parameters)
        parameter = parameter ? builder.emit(unsqueeze_op(), {parameter, builder.ints({1})}) : nullptr;
    }
    for (Value*& parameter : parameters) {
      if (parameter && granularity.block_size > 0) parameter = gather_codes(builder, parameter, indices, gathered);
    }
    // Counted from the side that the indices' rank does not move.
    granularity.axis = static_cast<int64_t>(quantized) - static_cast<int64_t>(quantized > gathered ? dims.size() : 0);
  }
  return builder.emit(dequantize_op(granularity, dequantize.to),
                      {gather_codes(builder, table, indices, gathered), parameters[0], parameters[1]});
}

}  // namespace onnxlens
