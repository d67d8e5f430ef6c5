// Rules that keep data as codes between one quantised product and the next.
#include <algorithm>
#include <numeric>

#include "ir/constant.h"
#include "ops/math/elementwise.h"
#include "ops/nn/pool.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "passes/quantized/match.h"
#include "passes/quantized/rules.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

constexpr size_t kCodeCount = 256;

bool takes_maximum(const Node& node) {
  const auto* pool = unwrapped(*node.op).as<Pool>();
  return pool && pool->pooling == Pooling::Max && node.outputs.size() == 1;
}

/// Whether it is a Pad that adds only zeros, which the zero point stands for, or copies of the data.
bool pads_exactly(const Node& node) {
  return node.as<Pad>() && (!node.input(2) || scalar_beside(node.input(2), node.input(0)) == 0);
}

/// Elementwise operators that read nothing but one tensor of codes and single numbers.
class FunctionOfCodes {
 public:
  bool covers(const Node& node) {
    if (!node.op->has(Op::kElementwise) || node.outputs.size() != 1 || ++nodes_ > kMostNodes) return false;
    return std::ranges::all_of(node.inputs, [&](Value* input) {
      if (!input) return true;
      if (input->constant) {
        number_rank_ = std::max(number_rank_, input->type.dims.size());
        return input->constant->size() == 1;
      }
      const bool is_leaf = is_byte_code(input->type.element) && !(input->producer && input->producer->as<Lookup>());
      if (!is_leaf) return input->producer && covers(*input->producer);
      codes_ = codes_ ? codes_ : input;
      return codes_ == input;
    });
  }

  /// Null if the numbers add axes to the result.
  Value* codes() const { return codes_ && number_rank_ <= codes_->type.dims.size() ? codes_ : nullptr; }

  Value* emit_on(Builder& builder, Value* value, Value* argument) const {
    if (value == codes_) return argument;
    if (!value || value->constant) return value;
    Values inputs = value->producer->inputs;
    for (Value*& input : inputs) input = emit_on(builder, input, argument);
    return builder.emit_node(value->producer->op, inputs)->output();
  }

 private:
  static constexpr size_t kMostNodes = 24;

  Value* codes_ = nullptr;
  size_t nodes_ = 0;
  size_t number_rank_ = 0;
};

}  // namespace

bool sink_dequantize(Rewriter& rewriter, Node& node) {
  const Node* source = node.input(0) ? node.input(0)->producer : nullptr;
  const auto* dequantize = source ? source->as<Dequantize>() : nullptr;
  if (!dequantize) return false;
  if (const auto* gather = node.as<Gather>()) {
    Value* rows = emit_quantized_gather(rewriter, *dequantize, source->input(0), source->input(1), source->input(2),
                                        node.input(1), gather->axis);
    if (rows) return rewriter.replace(node.output(), rows);
  }
  const bool moves = node.op->has(Op::kView) || node.op->has(Op::kMovesFirst) ||
                     ((takes_maximum(node) || pads_exactly(node)) && affine_of(source));
  if (!moves || !dequantize->granularity.is_per_tensor) return false;
  Values inputs = node.inputs;
  inputs[0] = source->input(0);
  if (node.as<Pad>()) {
    inputs.resize(std::max<size_t>(inputs.size(), 3));
    inputs[2] = rewriter.scalar(inputs[0]->type.element, affine_of(source)->zero_point);
  }
  const Node* moved = rewriter.emit_node(node.op, inputs, node.outputs.size());
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    rewriter.replace(node.outputs[i],
                     rewriter.emit(source->op, {moved->outputs[i], source->input(1), source->input(2)}));
  }
  return true;
}

bool concatenate_codes(Rewriter& rewriter, Node& node) {
  const Node* concat = node.as<Quantize>() && affine_of(&node) ? sole_producer<Concat>(node.input(0)) : nullptr;
  if (!concat || !std::ranges::all_of(concat->inputs, dequantizer_of)) return false;
  Values parts = concat->inputs;
  for (Value*& part : parts) part = rewriter.emit(node.op, {part, node.input(1), node.input(2)});
  return rewriter.replace(node.output(), concat->op, parts);
}

bool tabulate(Rewriter& rewriter, Node& node) {
  if (!node.as<Quantize>() || !is_byte_code(node.output()->type.element)) return false;
  FunctionOfCodes function;
  Value* codes = function.covers(node) ? function.codes() : nullptr;
  if (!codes) return false;
  Tensor all(codes->type.element, {kCodeCount});
  std::iota(all.data<uint8_t>(), all.data<uint8_t>() + kCodeCount, 0);
  const ConstantPtr results = function.emit_on(rewriter, node.output(), rewriter.constant(all))->constant;
  if (!results) return false;
  const Tensor table = results->load();
  const bool is_identity = table.type() == all.type() && std::memcmp(table.bytes(), all.bytes(), kCodeCount) == 0;
  return rewriter.replace(node.output(), is_identity ? codes : rewriter.emit(make_op<Lookup>(table), {codes}));
}

bool combine_codes(Rewriter& rewriter, Node& node) {
  const std::optional<Affine> result = node.as<Quantize>() ? affine_of(&node) : std::nullopt;
  if (!result) return false;
  const auto [value, limits] = unclamped_input(node, *result);
  const Node* binary = sole_producer<Binary>(value);
  if (!binary) return false;
  const BinaryFunction function = binary->as<Binary>()->function;
  const Node *left = dequantizer_of(binary->input(0)), *right = dequantizer_of(binary->input(1));
  const std::optional<Affine> a = affine_of(left), b = affine_of(right);
  if (!a || !b || (function != BinaryFunction::Add && function != BinaryFunction::Mul)) return false;
  return rewriter.replace(node.output(), rewriter.emit(quantized_binary_op(function, *a, *b, *result, limits),
                                                       {left->input(0), right->input(0)}));
}

}  // namespace onnxlens
