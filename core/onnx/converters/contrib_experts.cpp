// Mixtures of experts: each token goes through the few feed-forward networks that its router ranks highest.
#include <cmath>

#include "base/checked.h"
#include "onnx/converters/lowering.h"
#include "ops/math/matmul.h"
#include "ops/math/search.h"
#include "ops/nn/experts.h"
#include "ops/nn/softmax.h"
#include "ops/quantized/block_matmul.h"
#include "ops/quantized/codes.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

/// Where the node has the inputs of one of its two layers.
struct LayerInputs {
  size_t weights;
  size_t bias;
  size_t scales = kAbsent;
  size_t zero_points = kAbsent;
};

constexpr LayerInputs kFloatLayers[] = {{2, 3}, {4, 5}};
constexpr LayerInputs kQuantizedLayers[] = {{2, 4, 3, 11}, {5, 7, 6, 12}};
constexpr size_t kThirdFloatWeights = 6;
constexpr size_t kThirdQuantizedWeights = 8;
constexpr size_t kMixingWeights = 14;

class Mixture {
 public:
  explicit Mixture(OnnxNode& node)
      : is_quantized_(node.variant<bool>()),
        chosen_(node.get_int("k", 1)),
        normalizes_(node.get_flag("normalize_routing_weights")),
        activation_(node.get_enum<Function>("activation_type", {"relu", "gelu", "silu", "identity", "swiglu"}, "relu")),
        alpha_(node.get_float("activation_alpha", 1)),
        beta_(node.get_float("activation_beta", 0)),
        limit_(node.get_float("swiglu_limit", INFINITY)) {
    // onnxruntime's CPU kernels route in the same way with it and without.
    node.ignore("use_sparse_mixer");
    if (chosen_ < 1) reject("k is {}, but must be positive", chosen_);
    const bool is_interleaved = node.get_int("swiglu_fusion", 0) == 1;
    if (node.optional_input(is_quantized_ ? kThirdQuantizedWeights : kThirdFloatWeights) ||
        (activation_ == Function::Swiglu && !is_interleaved)) {
      refuse_feature("a gate that is not interleaved with the first layer (swiglu_fusion=1)");
    }
    if (is_quantized_) read_quantization(node);
  }

  void operator()(Lowering& l) const {
    const Expr x = l.input(0, 2, 3);
    const Dims& last_weights = l.input(layer(1).weights, 3, 3)->type.dims;
    const int64_t experts = last_weights[0];
    const int64_t hidden = is_known(x->type.dims.back()) ? x->type.dims.back() : last_weights[1];
    const Expr tokens = x.widened().reshape(x.shape(0, -1).then(concat_op(0), {l.builder.ints({hidden})}));
    const Expr rows = tokens.unsqueeze({-2}).expand(l.builder.ints({chosen_, 1})).reshape({-1, hidden});
    const auto [choices, shares] = route(l, experts);
    const Expr listed = choices.reshape({-1});
    const int64_t width = column_count(l, 0, hidden);
    const Expr inner = activate(multiply(l, 0, rows, hidden, listed));
    const Expr results = multiply(l, 1, inner, activation_ == Function::Swiglu ? width / 2 : width, listed);
    const Expr mixed = shares.unsqueeze({1}).then(matmul_op(), {results.reshape({-1, chosen_, hidden})});
    l.set_output(0, mixed.reshape(x.shape()).cast_like(x));
  }

 private:
  enum class Function : uint8_t { Relu, Gelu, Silu, Identity, Swiglu };

  /// Both are [tokens, k].
  struct Routes {
    Expr choices;
    Expr shares;
  };

  void read_quantization(OnnxNode& node) {
    if (node.get_string("quant_type", "int") != "int") refuse_feature("a quant_type other than int");
    if (node.get_int("weights_prepacked", -1) == 1) refuse_feature("a GPU's layout (weights_prepacked)");
    const int64_t bits = node.get_int("expert_weight_bits", 4);
    bits_[0] = node.get_int("fc1_expert_weight_bits", bits);
    bits_[1] = node.get_int("fc2_expert_weight_bits", bits);
    node.ignore("fc3_expert_weight_bits");
    for (const int64_t width : bits_) BlockWeights{.bits = width}.check();
    block_size_ = node.get_int("block_size", 0);
    rounds_data_ = node.get_int("accuracy_level", 0) == BlockWeights::kInt8Accuracy;
  }

  const LayerInputs& layer(size_t index) const { return (is_quantized_ ? kQuantizedLayers : kFloatLayers)[index]; }

  Routes route(Lowering& l, int64_t experts) const {
    const Expr logits = l.input(1, 2, 2).widened();
    // onnxruntime gives a tie to the later expert, and TopK to the earlier place, so the experts are ranked backwards.
    const Expr backwards = static_cast<double>(experts - 1) - Expr(l.builder, l.builder.ints(Dims::iota(experts)));
    const Expr checked = logits.reshape(logits.shape(0, 1).then(concat_op(0), {l.builder.ints({experts})}));
    const Node* best = l.builder.emit_node(top_k_op(1), {checked.gather(backwards, 1), l.builder.ints({chosen_})}, 2);
    const Expr choices = backwards.gather(best->outputs[1]);
    const Expr given = is_quantized_ ? l.optional(kMixingWeights, 2, 2) : Expr(l.builder, nullptr);
    const Expr shares = (given ? given.widened() : logits.then(softmax_op(1))).then(gather_elements_op(1), {choices});
    // QMoE takes the softmax of the chosen logits alone, whatever the attribute says.
    if (!normalizes_ && (!is_quantized_ || given)) return {choices, shares};
    const Expr total = shares.reduce(ReduceFunction::Sum, {1});
    return {choices, total.apply(BinaryFunction::Equal, 0.0).select(total, shares / total)};
  }

  Expr activate(Expr x) const {
    using enum UnaryFunction;
    constexpr UnaryFunction kPlain[] = {Relu, GeluTanh, Swish};
    if (activation_ == Function::Identity) return x;
    if (activation_ != Function::Swiglu)
      return x.apply(kPlain[static_cast<int>(activation_)], activation_ == Function::Silu ? 1 : 0);
    Builder& builder = x.builder();
    const auto every_other = [&](int64_t first, float lowest) {
      const Expr half =
          x.then(slice_op(), {builder.ints({first}), builder.ints({INT64_MAX}), builder.ints({1}), builder.ints({2})});
      return std::isinf(limit_) ? half : half.apply(Clip, lowest, limit_);
    };
    const Expr linear = every_other(1, -limit_);
    return every_other(0, -INFINITY).apply(Swish, alpha_) * (beta_ == 0 ? linear : linear + beta_);
  }

  /// In elements of the weights' type.
  int64_t stored_depth(size_t index, int64_t depth) const { return is_quantized_ ? depth * bits_[index] / 8 : depth; }

  /// Old files declare the last two axes the other way round, over the same bytes, so only their product counts.
  int64_t column_count(Lowering& l, size_t index, int64_t depth) const {
    const Dims& dims = l.input(layer(index).weights, 3, 3)->type.dims;
    const int64_t size = product_of_dims(dims, 1), stored = stored_depth(index, depth);
    if (dims[0] < 1 || size < 1 || stored < 1 || size % stored != 0)
      reject("the weights of layer {} have shape {}, but its rows have {} values", index + 1, dims, depth);
    return size / stored;
  }

  Expr multiply(Lowering& l, size_t index, Expr rows, int64_t depth, Expr choices) const {
    const LayerInputs& inputs = layer(index);
    const int64_t columns = column_count(l, index, depth);
    const Expr weights = l.input(inputs.weights).reshape({0, columns, -1});
    Expr bias = l.optional(inputs.bias, 2, 2);
    if (bias) bias = bias.reshape({0, columns}).cast_like(rows);
    if (!is_quantized_)
      return rows.then(expert_product_op(matmul_op({.transpose_b = true})), {weights.cast_like(rows), bias, choices});

    const Expr scales = l.input(inputs.scales, 2, 3);
    Expr zero_points = l.optional(inputs.zero_points, 2, 3);
    const int64_t bits = bits_[index], blocks = product_of_dims(scales->type.dims, 2);
    // A column that has a single scale is one block, filled up to a size that the kernel has.
    const int64_t block_size = blocks <= 1       ? round_up<int64_t>(depth, 16)
                               : block_size_ > 0 ? block_size_
                                                 : depth / blocks;
    const BlockWeights layout{depth, columns, bits, block_size, rounds_data_, zero_points != nullptr};
    layout.check();
    const int64_t filling = stored_depth(index, layout.blocks() * block_size) - stored_depth(index, depth);
    const Expr whole_blocks =
        filling == 0 ? weights : weights.then(pad_op(PadMode::Constant), {l.builder.ints({0, 0, 0, 0, 0, filling})});
    // Without blocks, the zero points of neighbouring columns share a byte.
    if (zero_points && zero_points->type.dims.size() == 2 && bits < 8) {
      const OpPtr unpack = unpack_op(bits == 4 ? ElementType::Uint4 : ElementType::Uint2);
      zero_points = zero_points.then(unpack).slice(1, 0, columns).cast(ElementType::Uint8);
    }
    return rows.then(expert_product_op(make_op<BlockMatMul>(layout)),
                     {whole_blocks, scales, zero_points, bias, choices});
  }

  bool is_quantized_;
  int64_t chosen_;
  bool normalizes_;
  Function activation_;
  float alpha_;
  float beta_;
  float limit_;
  int64_t bits_[2] = {};
  int64_t block_size_ = 0;
  bool rounds_data_ = false;
};

void mixture_of_experts(OnnxNode& node) {
  const bool is_quantized = node.variant<bool>();
  bool knows_weights = true;
  for (const LayerInputs& layer : is_quantized ? kQuantizedLayers : kFloatLayers) {
    knows_weights = knows_weights && node.input(layer.weights)->type.is_complete() &&
                    (!is_quantized || node.input(layer.scales)->type.is_complete());
  }
  lower(node, is_quantized ? "QMoE" : "MoE", is_quantized ? kMixingWeights + 1 : kThirdFloatWeights, 1, Mixture(node),
        knows_weights);
}

constexpr Converter kConverters[] = {
    {"MoE", {1}, mixture_of_experts, 0, Domain::Microsoft},
    {"QMoE", {1}, mixture_of_experts, 1, Domain::Microsoft},
};

}  // namespace

Converters contrib_experts_converters() { return kConverters; }

}  // namespace onnxlens::onnx
