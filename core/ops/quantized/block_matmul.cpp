#include "ops/quantized/block_matmul.h"

#include "base/checked.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "kernels/block/gemm.h"

namespace onnxlens {
namespace {

using enum ElementType;

kernels::block::BlockShape shape_of(const BlockWeights& weights) {
  return {checked_size(weights.depth), checked_size(weights.columns), checked_size(weights.bits),
          checked_size(weights.block_size), weights.has_zero_points};
}

Tensor pack_blocks(const BlockWeights& weights, const Tensor& codes, const Tensor& scales, const Tensor& zero_points) {
  const kernels::block::BlockShape shape = shape_of(weights);
  Tensor packed(Uint8, {shape.packed_bytes()});
  kernels::block::pack_weights(shape, codes.data<uint8_t>(), converted(scales, Float32).data<float>(),
                               zero_points.data<uint8_t>(), packed.bytes());
  return packed;
}

/// Old exporters flatten these operands, so only their sizes are compared.
void expect_count(const Inference& c, size_t operand, const Dims& dims) {
  if (c.has(operand) && c.has_rank(operand) && conflict(product_of_dims(c.dims(operand)), product_of_dims(dims))) {
    reject("{} has shape {}, where {} is needed", c.name(operand), shape_text(c.dims(operand)), dims);
  }
}

class UnsignedRows final : public Op {
 public:
  explicit UnsignedRows(int64_t row_bytes) : Op("UnsignedRows"), row_bytes_(row_bytes) {}

  void infer(Inference& c) const override { c.set(0, Uint8, {c.dims(0)[0], row_bytes_}); }

  void eval(Evaluation& c) const override {
    const Tensor& codes = c.input(0);
    const auto length = static_cast<size_t>(codes.dims()[1]);
    const uint32_t bits = traits(codes.type()).bits, mask = (1U << bits) - 1;
    const uint32_t offset = traits(codes.type()).kind == ElementKind::Signed ? 1U << (bits - 1) : 0;
    auto* row = c.output().data<uint8_t>();
    std::memset(row, 0, c.output().size());
    for (const auto *code = codes.data<uint8_t>(), *end = code + codes.size(); code != end; row += row_bytes_) {
      for (size_t bit = 0; bit < length * bits; bit += bits) row[bit / 8] |= ((*code++ + offset) & mask) << (bit % 8);
    }
  }

 private:
  int64_t row_bytes_;
};

}  // namespace

int64_t BlockWeights::blocks() const { return ceil_div(depth, block_size); }

void BlockWeights::check() const {
  constexpr int64_t kMostSize = int64_t{1} << 28;
  if (bits != 2 && bits != 4 && bits != 8) reject("bits is {}, not 2, 4 or 8", bits);
  if (block_size <= 0 || block_size % 16 != 0 || block_size > kMostSize)
    reject("block_size is {}, not a multiple of 16", block_size);
  if (depth < 0 || columns < 0 || depth > kMostSize || columns > kMostSize)
    reject("K is {} and N is {}", depth, columns);
}

void BlockMatMul::infer(Inference& c) const {
  const ElementType type = c.expect_one_of(kData, {Float32, Float16, Bfloat16});
  c.expect_one_of(kWeights, {Uint8});
  c.expect_float(kScales);
  if (c.has(kZeroPoints)) c.expect_one_of(kZeroPoints, {Uint8});
  c.common_element({kData, kBias, kResidual});
  expect_count(c, kWeights, {weights.columns, weights.blocks(), weights.block_size * weights.bits / 8});
  expect_count(c, kScales, {weights.columns, weights.blocks()});
  expect_count(c, kZeroPoints, {weights.columns, ceil_div<int64_t>(weights.blocks() * weights.bits, 8)});
  expect_count(c, kBias, {weights.columns});
  c.expect_rank(kData, 1, SIZE_MAX);
  if (!c.has_rank(kData)) return c.set(0, type);
  if (conflict(c.dims(kData).back(), weights.depth))
    reject("K is {}, but {} has shape {}", weights.depth, c.name(kData), shape_text(c.dims(kData)));
  set_result(c, type, product_dims(c.dims(kData), {}));
}

Dims BlockMatMul::product_dims(const Dims& data, const Dims& /*codes*/) const {
  Dims dims = data;
  dims.back() = weights.columns;
  return dims;
}

void BlockMatMul::multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                           Tensor& product) const {
  spend_on_sums(product.size(), weights.columns, weights.depth);
  const Tensor packed = prepared.packed ? prepared.packed
                                        : pack_blocks(weights, c.input(kWeights), c.input(kScales),
                                                      c.has(kZeroPoints) ? c.input(kZeroPoints) : Tensor());
  const kernels::block::BlockProduct call{shape_of(weights), packed.bytes(), weights.rounds_data, fused};
  kernels::block::multiply(c.input(kData).data<float>(), product.size() / call.shape.columns, call,
                           product.data<float>());
}

void BlockMatMul::describe(Attributes& attributes) const {
  attributes.add("bits", weights.bits).add("block_size", weights.block_size).flag("rounds_data", weights.rounds_data);
  Product::describe(attributes);
}

Tensor BlockMatMul::pack(Preparation& c) const {
  const Constant *scales = c.constant(kScales), *zero_points = c.constant(kZeroPoints);
  if (!c.constant(kWeights) || !scales || (weights.has_zero_points && !zero_points)) return {};
  const std::string key =
      format("blocks {} {}", Dims{weights.depth, weights.columns, weights.bits, weights.block_size},
             Dims{static_cast<int64_t>(scales->id()), zero_points ? static_cast<int64_t>(zero_points->id()) : 0});
  c.is_read[kScales] = 0;
  if (zero_points) c.is_read[kZeroPoints] = 0;
  return c.pack(kWeights, key, [&](const Tensor& codes) {
    return pack_blocks(weights, codes, scales->load(), zero_points ? zero_points->load() : Tensor());
  });
}

OpPtr unsigned_rows_op(int64_t row_bytes) { return make_op<UnsignedRows>(row_bytes); }

}  // namespace onnxlens
