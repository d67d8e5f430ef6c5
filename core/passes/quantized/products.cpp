// Rules that make quantised products from float products of dequantised operands.
#include <algorithm>
#include <cmath>
#include <utility>

#include "base/checked.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/quantized/block_matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/products/open_product.h"
#include "passes/quantized/match.h"
#include "passes/quantized/rules.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

using enum ElementType;

/// No 32-bit sum of this many products of codes can overflow.
constexpr int64_t kDeepestSum = INT32_MAX / (255 * 255);

/// The right operand of a product, as it is before it is dequantised.
struct StoredWeights {
  Value* codes() const { return node->input(0); }
  const Dims& dims() const { return codes()->type.dims; }
  const Granularity& granularity() const { return node->as<Dequantize>()->granularity; }
  bool varies_along(size_t axis) const {
    return !granularity().is_per_tensor && normalize_axis(granularity().axis, dims().size()) == axis;
  }
  bool is_fixed_in_each(size_t column_axis) const {
    return granularity().is_per_tensor || (granularity().block_size == 0 && varies_along(column_axis));
  }
  /// Of a matrix product.
  size_t column_axis() const { return dims().size() - (is_transposed ? 2 : 1); }
  size_t depth_axis() const { return dims().size() - (is_transposed ? 1 : 2); }

  const Node* node;
  bool is_transposed;
};

std::optional<StoredWeights> stored_weights(const Node& product) {
  const auto* matmul = product.as<MatMul>();
  StoredWeights weights{product.input(1)->producer, matmul && matmul->options.transpose_b};
  const auto* transpose = matmul && weights.node ? weights.node->as<Transpose>() : nullptr;
  if (transpose && product.input(1)->type.dims.size() == 2 && transpose->order(2)[0] == 1) {
    weights = {weights.node->input(0)->producer, !weights.is_transposed};
  }
  if (!weights.node || !weights.node->as<Dequantize>() || weights.dims().size() < 2) return std::nullopt;
  return weights;
}

/// The integers of a bias that was quantised at the scale of the sums.
Value* bias_as_offset(const Value* bias, const Value* scale, int64_t columns) {
  const Node* node = bias ? bias->producer : nullptr;
  if (!node || !node->as<Dequantize>() || !bias->constant || !scale->constant ||
      node->input(0)->type.element != Int32 || bias->type.dims != Dims{columns} ||
      node->as<Dequantize>()->granularity.block_size != 0) {
    return nullptr;
  }
  if (node->input(2) &&
      std::ranges::any_of(ints_of(node->input(2)->constant->load()), [](int64_t zero) { return zero != 0; }))
    return nullptr;
  const Tensor own = converted(node->input(1)->constant->load(), Float32), wanted = scale->constant->load();
  for (size_t i = 0; i < std::max(own.size(), wanted.size()); ++i) {
    const float target = wanted.data<float>()[i % wanted.size()];
    if (!(std::abs(own.data<float>()[i % own.size()] - target) <= 1e-6F * std::abs(target))) return nullptr;
  }
  return node->input(0);
}

bool is_bare(const Product& product, const Node& node) {
  return product.epilogue.activation == Activation() && !node.input(product.operands.residual) &&
         !node.output()->constant;
}

/// A scale or zero point of the weights, with a row for each column and an entry for each block.
Value* by_column_and_block(Builder& builder, Value* parameter, const StoredWeights& stored,
                           const BlockWeights& weights) {
  if (parameter->type.dims.size() == 2 && stored.granularity().block_size > 0) {
    return stored.is_transposed ? parameter : builder.emit(transpose_op(std::nullopt), {parameter});
  }
  return builder.emit(expand_op(), {builder.emit(reshape_op(), {parameter, builder.ints({-1, 1})}),
                                    builder.ints({weights.columns, weights.blocks()})});
}

}  // namespace

bool multiply_codes(Rewriter& rewriter, Node& node) {
  using enum IntegerProduct::Input;
  const auto* matmul = node.as<MatMul>();
  const bool is_conv = node.is(OpKind::ChannelsFirst) && unwrapped(*node.op).kind() == OpKind::Conv;
  if (!matmul && !is_conv) return false;
  const Product& product = *unwrapped(*node.op).as<Product>();
  const std::optional<ConvOptions>& conv = product.convolution;
  if (conv ? conv->window.transposed : matmul->options.transpose_a) return false;
  const Node* data = dequantizer_of(node.input(0));
  const std::optional<StoredWeights> weights = stored_weights(node);
  if (!is_bare(product, node) || !data || !data->op->has(Op::kElementwise) || !weights ||
      !dequantizer_of(weights->node->output()))
    return false;
  const size_t column_axis = conv ? 0 : weights->column_axis();
  const int64_t depth = conv ? product_of_dims(weights->dims(), 1) : weights->dims()[weights->depth_axis()],
                columns = weights->dims()[column_axis];
  if (!weights->is_fixed_in_each(column_axis) || !is_known(depth) || depth == 0 || depth > kDeepestSum || columns == 0)
    return false;

  Value* scale = rewriter.emit(binary_op(BinaryFunction::Mul), {data->input(1), weights->node->input(1)});
  if (product.epilogue.scale != 1)
    scale = rewriter.emit(binary_op(BinaryFunction::Mul), {scale, rewriter.scalar(Float32, product.epilogue.scale)});
  Value* bias = node.input(PlainProduct::kBias);
  Values inputs = {
      data->input(0), weights->codes(), data->input(2), weights->node->input(2), bias_as_offset(bias, scale, columns),
      scale};
  if (inputs[kOffset]) bias = nullptr;
  if (conv) inputs.push_back(std::exchange(bias, nullptr));
  const OpPtr op = conv ? channels_first(integer_conv_op(*conv)) : integer_matmul_op(weights->is_transposed);
  Value* result = rewriter.emit_node(op, inputs)->output();
  return rewriter.replace(node.output(), bias ? rewriter.emit(binary_op(BinaryFunction::Add), {result, bias}) : result);
}

bool multiply_by_blocks(Rewriter& rewriter, Node& node) {
  const auto* matmul = node.as<MatMul>();
  if (!matmul || matmul->options.transpose_a || matmul->epilogue.scale != 1 || !is_bare(*matmul, node) ||
      !node.input(1)->constant)
    return false;
  const std::optional<StoredWeights> stored = stored_weights(node);
  if (!stored || stored->dims().size() != 2 || stored->dims().contains(0)) return false;
  Value* codes = stored->codes();
  const ElementType type = codes->type.element;
  if (!is_integer(type) || element_size(type) != 1) return false;
  BlockWeights weights{stored->dims()[stored->depth_axis()], stored->dims()[stored->column_axis()], traits(type).bits,
                       stored->granularity().block_size};
  if (stored->is_fixed_in_each(stored->column_axis())) {
    weights.block_size = round_up<int64_t>(weights.depth, 16);
  } else if (weights.block_size == 0 || weights.block_size % 16 != 0 || weights.block_size > 2 * weights.depth ||
             !stored->varies_along(stored->depth_axis())) {
    return false;
  }
  weights.check();

  if (!stored->is_transposed) codes = rewriter.emit(transpose_op(std::nullopt), {codes});
  // A signed zero is the middle of the range already.
  weights.has_zero_points = stored->node->input(2) || traits(type).kind != ElementKind::Signed;
  const int64_t row_bytes = weights.blocks() * weights.block_size * weights.bits / 8;
  Values inputs = {node.input(0), rewriter.emit(unsigned_rows_op(row_bytes), {codes}),
                   by_column_and_block(rewriter, stored->node->input(1), *stored, weights)};
  if (weights.has_zero_points) {
    Value* const zero_points = stored->node->input(2) ? stored->node->input(2) : rewriter.scalar(type, 0);
    inputs.push_back(rewriter.emit(unsigned_rows_op(ceil_div<int64_t>(weights.blocks() * weights.bits, 8)),
                                   {by_column_and_block(rewriter, zero_points, *stored, weights)}));
  }
  // Gemm's addend may have any shape that broadcasts. Added afterwards, it would cost a 16-bit result a rounding.
  Value* const addend = node.input(PlainProduct::kBias);
  inputs.resize(is_row_of(addend, node.output()) ? BlockMatMul::kBias : BlockMatMul::kResidual);
  inputs.push_back(addend);
  return rewriter.replace(node.output(), make_op<BlockMatMul>(weights), inputs);
}

bool share_zero_point(Rewriter& rewriter, Node& node) {
  const Value* stored =
      unwrapped(*node.op).as<IntegerProduct>() ? node.input(IntegerProduct::kWeightZeroPoint) : nullptr;
  // Unless both ranks are known, the zero points have yet to be checked against the weights.
  if (!stored || !stored->constant || stored->constant->size() <= 1 || !node.output()->type.has_rank) return false;
  const Dims codes = ints_of(stored->constant->load());
  if (codes != Dims::filled(codes.size(), codes[0])) return false;
  Values inputs = node.inputs;
  inputs[IntegerProduct::kWeightZeroPoint] = rewriter.scalar(stored->type.element, static_cast<double>(codes[0]));
  return rewriter.replace(node.output(), node.op, inputs);
}

bool fuse_requantize(Rewriter& rewriter, Node& node) {
  const std::optional<Affine> affine = node.as<Quantize>() ? affine_of(&node) : std::nullopt;
  if (!affine) return false;
  const auto [value, limits] = unclamped_input(node, *affine);
  std::optional<OpenProduct> product = OpenProduct::behind(value);
  if (!product) return false;
  const EpilogueOperands& operands = product->op->operands;
  Value* const scale = product->get(operands.column_scale);
  if (!scale || product->get(operands.bias) || product->get(operands.residual)) return false;
  product->set(operands.column_scale,
               rewriter.emit(binary_op(BinaryFunction::Div), {scale, rewriter.scalar(Float32, affine->scale)}));
  product->set(operands.result_zero_point, rewriter.scalar(affine->type, affine->zero_point));
  if (limits != code_limits(affine->type)) product->epilogue.limits = limits;
  return product->replace(rewriter, node.output());
}

}  // namespace onnxlens
