// Rules that move what follows a quantised product into its epilogue.
#include <algorithm>

#include "ir/constant.h"
#include "ir/convert.h"
#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/quantized/block_matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/quantized/match.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

using enum IntegerProduct::Input;

/// Whether `value` broadcasts to `dims`, and varies along no other axis than this.
bool runs_along(const Value* value, const Dims& dims, size_t axis) {
  const Dims& own = value->type.dims;
  if (!value->type.has_rank || own.size() > dims.size()) return false;
  for (size_t i = 0, at = dims.size() - own.size(); i < own.size(); ++i, ++at) {
    if (own[i] != 1 && (at != axis || !same_dim(own[i], dims[at]))) return false;
  }
  return true;
}

/// An integer product whose result has one use, and its operands, ready to be changed.
struct OpenProduct {
  static std::optional<OpenProduct> behind(const Value* value) {
    const Node* node = value->only_user() ? value->producer : nullptr;
    if (!node) return std::nullopt;
    const auto* wrapper = node->as<ChannelsFirst>();
    const auto* op = dynamic_cast<const IntegerProduct*>(wrapper ? wrapper->inner.get() : node->op.get());
    if (!op || !value->type.has_rank || node->input(kWeights)->type.dims.size() < 2 || node->input(kResultZeroPoint) ||
        op->tail.activation != Activation())
      return std::nullopt;
    OpenProduct product{op, wrapper != nullptr, node->inputs, value->type.dims};
    product.inputs.resize(kInputCount);
    return product;
  }

  /// Whether broadcasting `value` to the result gives one number to each column.
  bool is_per_column(const Value* value) const {
    return runs_along(value, dims, is_channels_first ? 1 : dims.size() - 1);
  }
  bool has_only(size_t end) const {
    return std::all_of(inputs.begin() + end, inputs.end(), [](const Value* input) { return !input; });
  }

  bool replace(Rewriter& rewriter, const Node& node, const IntegerProduct::Tail& tail = {}) {
    // Quantisers store a zero point for each column even when all are equal.
    const Value* zero_points = inputs[kWeightZeroPoint];
    if (zero_points && zero_points->constant && zero_points->constant->size() > 1) {
      const Dims codes = ints_of(zero_points->constant->load());
      if (codes == Dims::filled(codes.size(), codes[0]))
        inputs[kWeightZeroPoint] = rewriter.scalar(zero_points->type.element, static_cast<double>(codes[0]));
    }
    while (!inputs.back()) inputs.pop_back();
    return rewriter.replace(
        node.output(),
        rewriter.emit_node(is_channels_first ? channels_first(op->with(tail)) : op->with(tail), inputs)->output());
  }

  const IntegerProduct* op;
  bool is_channels_first;
  Values inputs;
  Dims dims;
};

bool has_shape(const Value* value, const Dims& dims) {
  return value->type.has_rank && same_dims(value->type.dims, dims);
}

bool fuse_block_tail(Rewriter& rewriter, const Node& node, size_t side) {
  const Node* product = sole_producer<BlockMatMul>(node.input(side));
  if (!product || product->as<BlockMatMul>()->activation != Activation() ||
      node.output()->type.element != ElementType::Float32)
    return false;
  const BlockWeights& weights = product->as<BlockMatMul>()->weights;
  Values inputs = product->inputs;
  Activation activation;
  if (const auto* unary = node.as<Unary>()) {
    activation = unary->activation;
  } else {
    Value* addend = node.input(1 - side);
    const Dims& dims = product->output()->type.dims;
    if (dims.empty() || product->input(BlockMatMul::kResidual)) return false;
    const bool is_bias = !product->input(BlockMatMul::kBias) && runs_along(addend, dims, dims.size() - 1) &&
                         product_of_dims(addend->type.dims) == weights.columns;
    if (!is_bias && !has_shape(addend, dims)) return false;
    inputs.resize(is_bias ? BlockMatMul::kBias : BlockMatMul::kResidual);
    inputs.push_back(addend);
  }
  return rewriter.replace(node.output(),
                          rewriter.emit_node(make_op<BlockMatMul>(weights, activation), inputs)->output());
}

}  // namespace

/// An offset, a scale or a bias for each column; also a second one, such as a BatchNorm's.
bool fuse_integer_columns(Rewriter& rewriter, Node& node) {
  const bool multiplies = node.as<Binary>() && made_by(node.output(), BinaryFunction::Mul);
  if (!multiplies && !(node.as<Binary>() && made_by(node.output(), BinaryFunction::Add))) return false;
  const bool is_float32 = node.output()->type.element == ElementType::Float32;
  for (size_t side = 0; side < 2 && (is_float32 || !multiplies); ++side) {
    const Node* cast = multiplies ? sole_producer<Cast>(node.input(side)) : nullptr;
    std::optional<OpenProduct> product = OpenProduct::behind(cast ? cast->input(0) : node.input(side));
    Value* values = node.input(1 - side);
    if (!product || !product->has_only(kResidual) || !product->is_per_column(values)) continue;
    const auto flat = [&](Value* value) { return rewriter.emit(reshape_op(), {value, rewriter.ints({-1})}); };
    const auto merge = [&](Value*& operand) {
      operand = operand ? rewriter.emit(node.op, {flat(operand), flat(values)}) : values;
    };
    merge(product->inputs[multiplies ? kScale : is_float32 ? kBias : kOffset]);
    if (multiplies && product->inputs[kBias]) merge(product->inputs[kBias]);
    return product->replace(rewriter, node);
  }
  return false;
}

bool fuse_requantize(Rewriter& rewriter, Node& node) {
  const std::optional<Affine> affine = node.as<Quantize>() ? affine_of(&node) : std::nullopt;
  if (!affine) return false;
  const auto [value, limits] = unclamped_input(node, *affine);
  std::optional<OpenProduct> product = OpenProduct::behind(value);
  if (!product || !product->has_only(kBias)) return false;
  Value*& scale = product->inputs[kScale];
  scale = rewriter.emit(binary_op(BinaryFunction::Div), {scale, rewriter.scalar(ElementType::Float32, affine->scale)});
  product->inputs[kResultZeroPoint] = rewriter.scalar(affine->type, affine->zero_point);
  return product->replace(rewriter, node, {.limits = limits == code_limits(affine->type) ? CodeLimits() : limits});
}

/// A residual or an activation.
bool fuse_quantized_tail(Rewriter& rewriter, Node& node) {
  const auto* unary = node.as<Unary>();
  if (!unary && !(node.as<Binary>() && made_by(node.output(), BinaryFunction::Add))) return false;
  for (size_t side = 0; side < node.inputs.size(); ++side) {
    if (fuse_block_tail(rewriter, node, side)) return true;
    std::optional<OpenProduct> product = OpenProduct::behind(node.input(side));
    if (!product || !product->inputs[kScale]) continue;
    if (unary) return product->replace(rewriter, node, {unary->activation});
    if (product->is_channels_first || product->inputs[kResidual] || !has_shape(node.input(1 - side), product->dims))
      continue;
    product->inputs[kResidual] = node.input(1 - side);
    return product->replace(rewriter, node);
  }
  return false;
}

}  // namespace onnxlens
