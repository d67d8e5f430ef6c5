// Moves what comes before a product into it.
#include "ops/math/matmul.h"
#include "ops/quantized/integer_product.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "passes/products/rules.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

/// Whether a Pad adds what the convolution takes for its own padding: zeros, or the data's zero point.
bool pads_like(const Node& pad, const Node& conv) {
  if (pad.as<Pad>()->mode != PadMode::Constant) return false;
  const Value* fill = pad.input(2);
  if (!conv.as<IntegerProduct>()) return !fill || scalar_beside(fill, pad.input(0)) == 0;
  const auto code_of = [](const Value* value) { return value ? constant_ints(value) : Dims{0}; };
  const Value* zero_point = conv.input(IntegerProduct::kZeroPoint);
  return fill == zero_point || (code_of(fill) && code_of(fill) == code_of(zero_point));
}

/// The operand of the Transpose that gives `value` by swapping the last two axes, or null.
Value* before_swap(const Value* value) {
  const Transpose* transpose = value->producer ? value->producer->as<Transpose>() : nullptr;
  const size_t rank = value->type.dims.size();
  return transpose && rank >= 2 && transpose->order(rank) == last_two_swapped(rank) ? value->producer->input(0)
                                                                                    : nullptr;
}

}  // namespace

bool fuse_padding(Rewriter& rewriter, Node& node) {
  const auto* conv = node.as<Product>();
  const Node* pad = conv && conv->convolution ? sole_producer<Pad>(node.input(0)) : nullptr;
  if (!pad || !pads_like(*pad, node)) return false;
  WindowOptions window = conv->convolution->window;
  if (window.transposed || window.auto_pad == AutoPad::SameUpper || window.auto_pad == AutoPad::SameLower) return false;
  const size_t rank = pad->input(0)->type.dims.size();
  const std::optional<Dims> pads = constant_ints(pad->input(1));
  const std::optional<Dims> axes = pad->input(3) ? constant_ints(pad->input(3)) : Dims::iota(rank);
  if (rank < 3 || !pads || !axes || pads->size() != 2 * axes->size()) return false;

  if (window.pads.empty()) window.pads = Dims::filled(2 * (rank - 2), 0);
  window.auto_pad = AutoPad::NotSet;
  window.check(rank - 2);
  for (size_t i = 0; i < pads->size(); ++i) {
    const int64_t amount = (*pads)[i];
    const size_t axis = normalize_axis((*axes)[i % axes->size()], rank);
    if (amount == 0) continue;
    if (amount < 0 || amount > INT16_MAX || axis == 0 || axis == rank - 1) return false;
    window.pads[i / axes->size() * (rank - 2) + axis - 1] += amount;
  }
  Values inputs = node.inputs;
  inputs[Product::kData] = pad->input(0);
  return rewriter.replace(node.output(), conv->with(window), inputs);
}

bool fuse_transposition(Rewriter& rewriter, Node& node) {
  const auto* matmul = node.as<MatMul>();
  if (!matmul) return false;
  // The kernel transposes the data itself, so that is a gain only if the Transpose goes away.
  Value* const data = node.input(0)->only_user() ? before_swap(node.input(0)) : nullptr;
  Value* const weights = before_swap(node.input(1));
  if (!data && !weights) return false;
  MatMulOptions options = matmul->options;
  options.transpose_a ^= data != nullptr;
  options.transpose_b ^= weights != nullptr;
  Values inputs = node.inputs;
  if (data) inputs[Product::kData] = data;
  if (weights) inputs[Product::kWeights] = weights;
  return rewriter.replace(node.output(), MatMul(options).with(matmul->epilogue), inputs);
}

}  // namespace onnxlens
