// Folds what surrounds a MatMul or a channels-last Conv into it.
#include <algorithm>
#include <cmath>

#include "ir/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/nn/conv.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/float/float_passes.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;

/// Each fold makes loading the weight one step longer.
constexpr size_t kMostFolds = 8;

/// A float product that nothing else reads, and to which no activation has been applied yet.
Node* open_product(const Value* value) {
  Node* node = sole_producer<Product>(value);
  return node && is_computed_as_float32(value) && node->as<Product>()->activation == Activation() ? node : nullptr;
}

bool replace_with(Rewriter& rewriter, Node& node, const OpPtr& op, Values inputs) {
  return rewriter.replace(node.output(), rewriter.emit_node(op, std::move(inputs))->output());
}

Values operands_of(const Node& product) {
  Values inputs = product.inputs;
  inputs.resize(Product::kResidual + 1);
  return inputs;
}

/// A constant that is one number, or one for each column of the product, as a vector of the second kind.
Value* per_column(Rewriter& rewriter, Value* value, const Value* product) {
  const Dims& dims = product->type.dims;
  if (dims.empty() || !is_known(dims.back()) || !(is_row_of(value, product) || scalar_beside(value, product)))
    return nullptr;
  Value* const row = rewriter.emit(
      expand_op(), {rewriter.emit(reshape_op(), {value, rewriter.ints({-1})}), rewriter.ints({dims.back()})});
  return row->constant ? row : nullptr;
}

/// The weights as [outer, before, columns of an outer block, after].
Dims view_by_columns(const Node& product, const Dims& weights) {
  const int64_t taps = product_of_dims(weights, 2);
  if (const auto* conv = product.as<Conv>(); conv && conv->options.window.transposed) {
    return {conv->options.groups, weights[0] / conv->options.groups, weights[1], taps};
  }
  const auto* matmul = product.as<MatMul>();
  if (matmul && !matmul->options.transpose_b) return {1, weights[0], weights[1], 1};
  return {1, 1, weights[0], weights[1] * taps};
}

/// Null unless the weights can take a factor for each column at no cost in memory or accuracy.
Value* scaled_weights(Rewriter& rewriter, const Node& product, const Value* row) {
  const Value* value = product.input(1);
  const ConstantPtr weights = value->constant;
  if (!weights || weights->type() != ElementType::Float32 || !value->only_user() || weights->cost() > kMostFolds)
    return nullptr;
  if (product.as<MatMul>() && weights->dims().size() != 2) return nullptr;
  const Dims view = view_by_columns(product, weights->dims());
  const Tensor factors = row->constant->load();
  const std::span numbers(factors.data<float>(), factors.size());
  if (view[0] * view[2] != std::ssize(numbers) ||
      !std::ranges::all_of(numbers, [](float x) { return std::isfinite(x); }))
    return nullptr;
  const std::string key = format("{} times {}", view, std::string_view(factors.data<char>(), factors.byte_size()));
  return rewriter.constant(weights->derived(key, ElementType::Float32, weights->dims(), [weights, view, factors] {
    return apply(Binary(Mul), {weights->load().reshaped(view), factors.reshaped({view[0], 1, view[2], 1})})
        .reshaped(weights->dims());
  }));
}

bool fold_factor(Rewriter& rewriter, Node& node, const Node& product, Value* factor, BinaryFunction function) {
  Values inputs = operands_of(product);
  Value*& bias = inputs[Product::kBias];
  if (inputs[Product::kResidual] || (bias && !bias->constant)) return false;
  const auto* op = product.as<Product>();
  if (const std::optional<double> number = scalar_beside(factor, product.output()); number && product.as<MatMul>()) {
    const auto scale = static_cast<float>(function == Mul ? op->scale * *number : op->scale / *number);
    if (!std::isnormal(scale)) return false;
    if (bias) bias = rewriter.emit(binary_op(function), {bias, factor});
    return replace_with(rewriter, node, op->with(scale, {}), inputs);
  }
  Value* row = per_column(rewriter, factor, product.output());
  if (row && function == Div) row = rewriter.emit(unary_op(UnaryFunction::Reciprocal), {row});
  inputs[1] = row && row->constant ? scaled_weights(rewriter, product, row) : nullptr;
  if (!inputs[1]) return false;
  if (bias) bias = rewriter.emit(binary_op(Mul), {bias, row});
  return replace_with(rewriter, node, product.op, inputs);
}

/// Sizes that are not known may turn out to broadcast. The operator then takes its slower path.
bool may_have_same_shape(const Type& a, const Type& b) {
  const auto agree = [](int64_t x, int64_t y) { return (x == 1) == (y == 1); };
  return a.has_rank && b.has_rank && std::ranges::equal(a.dims, b.dims, agree);
}

bool fold_addend(Rewriter& rewriter, Node& node, const Node& product, Value* addend, BinaryFunction function) {
  Values inputs = operands_of(product);
  Value*& bias = inputs[Product::kBias];
  Value* row = !bias || bias->constant ? per_column(rewriter, addend, product.output()) : nullptr;
  if (row) {
    if (function == Sub) row = rewriter.emit(unary_op(UnaryFunction::Neg), {row});
    bias = bias ? rewriter.emit(binary_op(Add), {bias, row}) : row;
  } else if (function == Add && !inputs[Product::kResidual] &&
             may_have_same_shape(product.output()->type, addend->type)) {
    inputs[Product::kResidual] = addend;
  } else {
    return false;
  }
  return replace_with(rewriter, node, product.op, inputs);
}

bool swaps_last_two_axes(const Node* node) {
  const size_t rank = node ? node->output()->type.dims.size() : 0;
  if (rank < 2) return false;
  Dims swapped = Dims::iota(rank);
  std::swap(swapped[rank - 1], swapped[rank - 2]);
  return node->as<Transpose>()->order(rank) == swapped;
}

}  // namespace

bool fuse_arithmetic(Rewriter& rewriter, Node& node) {
  const auto* op = node.as<Binary>();
  if (!op || op->function > Div || !node.input(0) || !node.input(1)) return false;
  const bool commutes = op->function == Add || op->function == Mul;
  for (size_t side = 0; side < (commutes ? 2 : 1); ++side) {
    const Node* product = open_product(node.input(side));
    const auto fold = op->function == Mul || op->function == Div ? fold_factor : fold_addend;
    if (product && fold(rewriter, node, *product, node.input(1 - side), op->function)) return true;
  }
  return false;
}

bool fuse_channel_affine(Rewriter& rewriter, Node& node) {
  const Node* scaled = node.outputs.size() == 1 && made_by(node.output(), Add) ? made_by(node.input(0), Mul) : nullptr;
  if (!scaled || !scaled->output()->only_user() || node.output()->type.element != ElementType::Float32) return false;
  const size_t side = scaled->input(0)->constant ? 1 : 0;
  Value* const x = scaled->input(side);
  // With fewer channels the kernel's vectors would not be full.
  if (x->type.dims.size() < 4 || x->type.dims.back() < 16) return false;
  // An empty axis is no error here, but is one under a window that has no padding.
  const ConvOptions options{.window = {.auto_pad = AutoPad::SameUpper}, .groups = x->type.dims.back()};
  Value* const factors = per_column(rewriter, scaled->input(1 - side), x);
  Value* const bias = per_column(rewriter, node.input(1), x);
  if (!factors || !bias) return false;
  Value* const weights =
      rewriter.emit(unsqueeze_op(), {factors, rewriter.ints(Dims::iota(x->type.dims.size()).slice(1))});
  return replace_with(rewriter, node, conv_op(options), {x, weights, bias});
}

bool fuse_activation(Rewriter& rewriter, Node& node) {
  const Node* product = node.as<Unary>() ? open_product(node.input(0)) : nullptr;
  if (!product) return false;
  const auto* op = product->as<Product>();
  return replace_with(rewriter, node, op->with(op->scale, node.as<Unary>()->activation), product->inputs);
}

bool fuse_padding(Rewriter& rewriter, Node& node) {
  const auto* conv = node.as<Conv>();
  const Node* pad = conv ? sole_producer<Pad>(node.input(0)) : nullptr;
  if (!pad || pad->as<Pad>()->mode != PadMode::Constant) return false;
  ConvOptions options = conv->options;
  if (options.window.transposed || options.window.auto_pad == AutoPad::SameUpper ||
      options.window.auto_pad == AutoPad::SameLower)
    return false;
  if (pad->input(2) && scalar_beside(pad->input(2), pad->input(0)) != 0) return false;
  const size_t rank = pad->input(0)->type.dims.size();
  const std::optional<Dims> pads = constant_ints(pad->input(1));
  const std::optional<Dims> axes = pad->input(3) ? constant_ints(pad->input(3)) : Dims::iota(rank);
  if (rank < 3 || !pads || !axes || pads->size() != 2 * axes->size()) return false;

  Dims& own = options.window.pads;
  if (own.empty()) own = Dims::filled(2 * (rank - 2), 0);
  options.window.auto_pad = AutoPad::NotSet;
  options.window.check(rank - 2);
  for (size_t i = 0; i < pads->size(); ++i) {
    const int64_t amount = (*pads)[i];
    const size_t axis = normalize_axis((*axes)[i % axes->size()], rank);
    if (amount == 0) continue;
    if (amount < 0 || amount > INT16_MAX || axis == 0 || axis == rank - 1) return false;
    own[i / axes->size() * (rank - 2) + axis - 1] += amount;
  }
  Values inputs = node.inputs;
  inputs[0] = pad->input(0);
  return replace_with(rewriter, node, conv_op(std::move(options), conv->activation), inputs);
}

bool fuse_transposition(Rewriter& rewriter, Node& node) {
  const auto* matmul = node.as<MatMul>();
  for (size_t side = 0; matmul && side < 2; ++side) {
    const Value* operand = node.input(side);
    const Node* transpose =
        operand && operand->producer && operand->producer->as<Transpose>() ? operand->producer : nullptr;
    if (!swaps_last_two_axes(transpose) || (side == 0 && !operand->only_user())) continue;
    MatMulOptions options = matmul->options;
    bool& flag = side == 0 ? options.transpose_a : options.transpose_b;
    flag = !flag;
    Values inputs = node.inputs;
    inputs[side] = transpose->input(0);
    return replace_with(rewriter, node, matmul_op(options, matmul->scale, matmul->activation), inputs);
  }
  return false;
}

}  // namespace onnxlens
