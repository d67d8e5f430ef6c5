// Moves what follows a product into its epilogue. A move that gives the very same bits is always made. One that
// reorders arithmetic, or skips a rounding to 16 bits, is made only if no reader jumps: `Floor(sum / 41)` must stay 4
// where the sum is 164, and `Floor(sum * (1 / 41))` is 3.
#include <algorithm>
#include <cmath>

#include "ir/convert.h"
#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/nn/conv.h"
#include "ops/quantized/block_matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/view.h"
#include "passes/products/open_product.h"
#include "passes/products/rules.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/pattern.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;

constexpr Capture kProduct{0}, kOther{1}, kShift{2};
constexpr Pattern kTimes = sole(kProduct) * kOther;
constexpr Pattern kOver = sole(kProduct) / kOther;
constexpr Pattern kPlus = sole(kProduct) + kOther;
constexpr Pattern kMinus = sole(kProduct) - kOther;
constexpr Pattern kAffine = sole(kProduct * kOther) + kShift;

/// Each fold makes loading the weight one step longer.
constexpr size_t kMostFolds = 8;
/// A larger factor could overflow a weight although the product, of small data, stays finite.
constexpr float kLargestFoldedFactor = 0x1p40F;

bool is_float32(const Value* value) { return value->type.element == ElementType::Float32; }

/// Also looks behind the Cast that turns integer sums into floats, which a scale does too.
std::optional<OpenProduct> product_to_scale(const Value* value) {
  const Node* cast = is_float32(value) ? sole_producer<Cast>(value) : nullptr;
  std::optional<OpenProduct> product = OpenProduct::behind(cast ? cast->input(0) : value);
  return cast && product && !product->op->as<IntegerProduct>() ? std::nullopt : product;
}

/// The weights, or the scales of their blocks, as [groups, before, columns of a group, after].
Dims view_by_columns(const Product& product, const Dims& stored) {
  if (const auto* blocks = product.as<BlockMatMul>()) return {1, 1, blocks->weights.columns, blocks->weights.blocks()};
  const int64_t taps = product_of_dims(stored, 2);
  if (const auto& conv = product.convolution; conv && conv->window.transposed)
    return {conv->groups, stored[0] / conv->groups, stored[1], taps};
  const auto* matmul = product.as<MatMul>();
  if (matmul && !matmul->options.transpose_b) return {1, stored[0], stored[1], 1};
  return {1, 1, stored[0], stored[1] * taps};
}

/// Fails unless the weights can take a number for each column at no cost in memory or range.
bool fold_into_weights(Rewriter& rewriter, OpenProduct& product, const Value* row, BinaryFunction function) {
  const size_t operand = product.op->as<BlockMatMul>() ? size_t{BlockMatMul::kScales} : Product::kWeights;
  const Value* value = product.get(operand);
  const ConstantPtr stored = value->constant;
  if (!row || !row->constant || !stored || !is_float32(value) || !value->only_user() || stored->cost() > kMostFolds)
    return false;
  if (product.op->as<MatMul>() && stored->dims().size() != 2) return false;
  const Dims view = view_by_columns(*product.op, stored->dims());
  const Tensor numbers = row->constant->load();
  const auto is_moderate = [&](float x) { return std::abs(function == Mul ? x : 1 / x) <= kLargestFoldedFactor; };
  if (view[0] * view[2] != static_cast<int64_t>(numbers.size()) ||
      !std::all_of(numbers.data<float>(), numbers.data<float>() + numbers.size(), is_moderate))
    return false;
  const std::string key =
      format("{} {} {}", view, function, std::string_view(numbers.data<char>(), numbers.byte_size()));
  const auto recipe = [stored, view, numbers, function] {
    return apply(Binary(function), {stored->load().reshaped(view), numbers.reshaped({view[0], 1, view[2], 1})})
        .reshaped(stored->dims());
  };
  product.set(operand, rewriter.constant(stored->derived(key, ElementType::Float32, stored->dims(), recipe)));
  return true;
}

bool fold_factor(Rewriter& rewriter, Value* result, const Match& found, BinaryFunction function) {
  std::optional<OpenProduct> product = product_to_scale(found[kProduct]);
  if (!product || !is_computed_as_float32(result)) return false;
  const EpilogueOperands& operands = product->op->operands;
  Value* const bias = product->get(operands.bias);
  // Scaling a 16-bit bias would round it, or overflow.
  if (product->get(operands.residual) || (bias && !(bias->constant && is_float32(bias)))) return false;
  const bool may_reorder = product->may_round_otherwise(result);
  const bool is_first_scale = function == Mul && is_float32(result) && !bias && !product->has_scale();
  if (!may_reorder && !is_first_scale) return false;

  Value* const factor = found[kOther];
  const std::optional<double> number = scalar_beside(factor, found[kProduct]);
  const std::optional<Columns> columns = product->columns();
  const bool is_per_column = columns && columns->fits(factor);
  if (operands.column_scale != EpilogueOperands::kNone) {
    if (!is_per_column) return false;
    Value* scale = product->get(operands.column_scale);
    if (!scale && function == Div) scale = rewriter.scalar(ElementType::Float32, 1);
    Value* const row = flattened(rewriter, factor);
    product->set(operands.column_scale, scale ? rewriter.emit(binary_op(function), {scale, row}) : row);
  } else if (number && !product->op->convolution) {
    float& scale = product->epilogue.scale;
    scale = static_cast<float>(function == Mul ? scale * *number : scale / *number);
    if (!std::isnormal(scale)) return false;
  } else if (!may_reorder || !is_per_column || !is_float32(factor) ||
             !fold_into_weights(rewriter, *product, columns->spread(rewriter, factor), function)) {
    return false;
  }
  if (bias) product->set(operands.bias, rewriter.emit(binary_op(function), {bias, flattened(rewriter, factor)}));
  return product->replace(rewriter, result);
}

bool fold_bias(Rewriter& rewriter, Value* result, const Match& found, BinaryFunction function) {
  std::optional<OpenProduct> product = OpenProduct::behind(found[kProduct]);
  const std::optional<Columns> columns = product ? product->columns() : std::nullopt;
  Value* const addend = found[kOther];
  if (!columns || !columns->fits(addend)) return false;
  const EpilogueOperands& operands = product->op->operands;
  // Integer sums take it as their offset, which is exact.
  const bool is_offset = !is_float(result->type.element);
  const size_t operand = is_offset ? operands.offset : operands.bias;
  Value* const earlier = product->get(operand);
  const bool has_residual = product->get(operands.residual);
  // Two biases are added ahead of the run, which must not round them to 16 bits.
  if (earlier && !(earlier->constant && addend->constant && (is_offset || is_float32(result)))) return false;
  // With unknown weights, the result's columns may be the residual's alone.
  if (has_residual && !product->get(Product::kWeights)->constant) return false;
  if (!is_offset && !addend->constant && !has_residual && may_have_same_shape(found[kProduct]->type, addend->type))
    return false;
  const bool is_exact = is_offset || (is_float32(result) && !earlier && !has_residual && !product->has_scale());
  if (!is_exact && !product->may_round_otherwise(result)) return false;

  Value* row = columns->spread(rewriter, addend);
  if (!row) return false;
  if (function == Sub) row = rewriter.emit(unary_op(UnaryFunction::Neg), {row});
  product->set(operand, earlier ? rewriter.emit(binary_op(Add), {earlier, row}) : row);
  return product->replace(rewriter, result);
}

/// Whether an operand is an integer product, or the Cast of one.
bool reads_integer_product(const Node& node) {
  return std::ranges::any_of(node.inputs, [](const Value* input) {
    const std::optional<OpenProduct> product = input ? product_to_scale(input) : std::nullopt;
    return product && product->op->as<IntegerProduct>();
  });
}

}  // namespace

bool fuse_factor(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  return match(kTimes, result, [&](const Match& found) { return fold_factor(rewriter, result, found, Mul); }) ||
         match(kOver, result, [&](const Match& found) { return fold_factor(rewriter, result, found, Div); });
}

bool fuse_bias(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  return match(kPlus, result, [&](const Match& found) { return fold_bias(rewriter, result, found, Add); }) ||
         match(kMinus, result, [&](const Match& found) { return fold_bias(rewriter, result, found, Sub); });
}

bool fuse_integer_columns(Rewriter& rewriter, Node& node) {
  return node.is(OpKind::Binary) && reads_integer_product(node) &&
         (fuse_factor(rewriter, node) || fuse_bias(rewriter, node));
}

bool fuse_residual(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  return match(kPlus, result, [&](const Match& found) {
    std::optional<OpenProduct> product = OpenProduct::behind(found[kProduct]);
    if (!product || !is_computed_as_float32(result) || product->is_channels_first) return false;
    const size_t operand = product->op->operands.residual;
    if (product->get(operand) || !may_have_same_shape(found[kProduct]->type, found[kOther]->type)) return false;
    const bool is_exact = is_float32(result) && !product->has_scale();
    if (!is_exact && !product->may_round_otherwise(result)) return false;
    product->set(operand, found[kOther]);
    return product->replace(rewriter, result);
  });
}

bool fuse_activation(Rewriter& rewriter, Node& node) {
  const auto* unary = node.as<Unary>();
  std::optional<OpenProduct> product = unary ? OpenProduct::behind(node.input(0)) : std::nullopt;
  if (!product || !is_computed_as_float32(product->result)) return false;
  if (!is_float32(product->result) && !product->may_round_otherwise(product->result)) return false;
  product->epilogue.activation = unary->activation;
  return product->replace(rewriter, node.output());
}

bool fuse_channel_affine(Rewriter& rewriter, Node& node) {
  Value* const result = node.output();
  if (!is_float32(result) || result->sensitivity != Sensitivity::Smooth) return false;
  return match(kAffine, result, [&](const Match& found) {
    Value* const x = found[kProduct];
    const Dims& dims = x->type.dims;
    // With fewer channels the kernel's vectors would not be full.
    if (x->constant || dims.size() < 4 || dims.back() < 16) return false;
    const Columns channels{dims, dims.size() - 1};
    for (const Value* numbers : {found[kOther], found[kShift]}) {
      if (!numbers->constant || !channels.fits(numbers)) return false;
    }
    Value* const weights = rewriter.emit(
        unsqueeze_op(), {channels.spread(rewriter, found[kOther]), rewriter.ints(Dims::iota(dims.size()).slice(1))});
    // An empty axis is no error here, but is one under a window that has no padding.
    const OpPtr conv = conv_op({.window = {.auto_pad = AutoPad::SameUpper}, .groups = channels.count()});
    return rewriter.replace(result, conv, {x, weights, channels.spread(rewriter, found[kShift])});
  });
}

}  // namespace onnxlens
