// onnxruntime's operators on weights that have a scale for each block.
#include "base/checked.h"
#include "onnx/converters/lowering.h"
#include "ops/math/matmul.h"
#include "ops/quantized/block_matmul.h"
#include "ops/quantized/codebook_matmul.h"
#include "ops/quantized/codes.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

using enum ElementType;

/// The codes in bytes that hold `bits` each.
Expr unpacked(Expr bytes, int64_t bits) { return bits == 8 ? bytes : bytes.then(unpack_op(bits == 4 ? Uint4 : Uint2)); }

/// For the forms that the kernel lacks: zero points that are floats, and a block chosen for each depth by `g_idx`.
Expr dequantized_weights(OnnxNode& node, const BlockWeights& weights, Value* zero_points, Value* block_of_depth) {
  const int64_t blocks = weights.blocks();
  const auto by_column = [&](Value* value) { return Expr(node, value).reshape({weights.columns, -1}); };
  const Expr codes = unpacked(by_column(node.input(1)), weights.bits).slice(1, 0, weights.depth).cast(Float32);
  const Expr scales = operand(node, 2).reshape({weights.columns, blocks}).cast(Float32);
  const auto spread = [&](Expr per_block) {
    if (block_of_depth) return per_block.gather(Expr(node, block_of_depth).slice(0, 0, weights.depth), 1);
    return per_block.unsqueeze({2})
        .expand(node.builder().ints({1, 1, weights.block_size}))
        .reshape({weights.columns, -1})
        .slice(1, 0, weights.depth);
  };
  if (!zero_points) return (codes - (1 << (weights.bits - 1))) * spread(scales);
  const Expr zeros =
      is_float(zero_points->type.element) ? by_column(zero_points) : unpacked(by_column(zero_points), weights.bits);
  return (codes - spread(zeros.slice(1, 0, blocks).cast(Float32))) * spread(scales);
}

void matmul_nbits(OnnxNode& node) {
  const BlockWeights weights{node.get_int("K"),
                             node.get_int("N"),
                             node.get_int("bits", 4),
                             node.get_int("block_size"),
                             node.get_int("accuracy_level", 0) == BlockWeights::kInt8Accuracy,
                             node.optional_input(3) != nullptr};
  weights.check();
  if (node.get_flag("weight_prepacked"))
    fail(ErrorCode::Unsupported, "the weights are packed for a GPU (weight_prepacked)");
  const Expr a = operand(node, 0);
  Value *zero_points = node.optional_input(3), *block_of_depth = node.optional_input(4), *bias = node.optional_input(5);
  if (!block_of_depth && !(zero_points && is_float(zero_points->type.element))) {
    return node.become(make_op<BlockMatMul>(weights), {a, node.input(1), node.input(2), zero_points, bias});
  }
  node.set_output(a.then(matmul_op({.transpose_b = true}),
                         {dequantized_weights(node, weights, zero_points, block_of_depth).cast_like(a), bias}));
}

void matmul_bnb4(OnnxNode& node) {
  node.ignore("training_mode");
  if (!node.get_flag("transB", true)) refuse_feature("transB=0, which is for training,");
  const int64_t codebook = node.get_int("quant_type");
  if (codebook != 0 && codebook != 1) reject("quant_type is {}, not 0 (FP4) or 1 (NF4)", codebook);
  node.become(codebook_matmul_op(static_cast<Codebook>(codebook), node.get_int("K"), node.get_int("N"),
                                 node.get_int("block_size")),
              {node.input(0), operand(node, 1).reshape({-1}), operand(node, 2).reshape({-1})});
}

void gather_block_quantized(OnnxNode& node) {
  Expr table = operand(node, 0), scales = operand(node, 2), zero_points(node, node.optional_input(3));
  const int64_t bits = node.get_int("bits", 4), gather_axis = node.get_int("gather_axis", 0);
  Granularity granularity{node.get_int("quantize_axis", 1), node.get_int("block_size", 128)};
  if (table->type.element == Uint8) {
    if (bits != 2 && bits != 4 && bits != 8) reject("bits is {}, not 2, 4 or 8", bits);
    table = unpacked(table, bits);
    // Each row of zero points is padded to whole bytes.
    zero_points = zero_points
                      ? unpacked(zero_points, bits)
                            .then(slice_op(), {node.builder().ints({0}), scales.shape(-1), node.builder().ints({-1})})
                      : table.number(1 << (bits - 1)).expand(scales.shape());
  } else if (is_float(table->type.element) && table->type.is_complete()) {
    Dims dims = table->type.dims;
    int64_t& length = dims[normalize_axis(granularity.axis, dims.size())];
    if (granularity.block_size == 0) granularity.block_size = std::max<int64_t>(length, 1);
    if (granularity.block_size > 0) length = ceil_div(length, granularity.block_size);
    scales = scales.expand(node.builder().ints(dims));
  }
  if (granularity.block_size <= 0) reject("block_size is {}", granularity.block_size);
  const Dequantize dequantize(granularity, Unknown);
  // Emitted even if it goes unused, to check the operands.
  const Expr whole = table.then(dequantize_op(granularity), {scales, zero_points});
  Value* rows =
      emit_quantized_gather(node.builder(), dequantize, table, scales, zero_points, node.input(1), gather_axis);
  node.set_output(rows ? rows : whole.gather(node.input(1), gather_axis));
}

constexpr Converter kConverters[] = {
    {"GatherBlockQuantized", {1}, gather_block_quantized, 0, Domain::Microsoft},
    {"MatMulBnb4", {1}, matmul_bnb4, 0, Domain::Microsoft},
    {"MatMulNBits", {1}, matmul_nbits, 0, Domain::Microsoft},
};

}  // namespace

Converters block_quantized_converters() { return kConverters; }

}  // namespace onnxlens::onnx
