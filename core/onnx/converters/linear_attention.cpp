// Layers that carry a state of fixed size from token to token, and the gates that onnxruntime fuses around them.
#include "onnx/converters/heads.h"
#include "ops/nn/conv.h"
#include "ops/nn/norm.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"

namespace onnxlens::onnx {
namespace {

constexpr int16_t kContrib = 1;

void refuse_state_window(OnnxNode& node) {
  if (node.variant() == kContrib && node.get_int("state_window", 0) != 0) refuse_feature("state_window");
}

/// Repeats each head of [batch, steps, heads * depth] until the width is `width`. Both sizes are lists of one.
Expr repeat_heads(Expr x, Expr depth, Expr width) {
  const Expr own_width = x.shape(2), one(x.builder(), x.builder().ints({1}));
  const Expr heads = x.reshape(x.shape(0, 2).then(concat_op(0), {own_width / depth, one, depth}));
  const Expr repeated = heads.expand((width / own_width).then(concat_op(0), {one}));
  return repeated.reshape(x.shape(0, 2).then(concat_op(0), {width}));
}

void linear_attention(OnnxNode& node) {
  node.ignore("chunk_size");
  refuse_state_window(node);
  const size_t rule = node.get_choice("update_rule", {"linear", "gated", "delta", "gated_delta"}, "gated_delta");
  const Expr query = operand(node, 0);
  Value* const state = node.optional_input(3);
  const bool is_gated = rule % 2 == 1, is_delta = rule >= 2;
  // onnxruntime passes over an input that the rule does not use.
  const bool is_contrib = node.variant() == kContrib;
  if (node.optional_input(4) ? !is_gated && !is_contrib : is_gated)
    reject("decay is an input of the gated rules, and only those");
  if (node.optional_input(5) ? !is_delta && !is_contrib : is_delta)
    reject("beta is an input of the delta rules, and only those");
  // The state may be wider than the rest.
  Values operands;
  for (Value* const input : {node.input(0), node.input(1), node.input(2), state, is_gated ? node.input(4) : nullptr,
                             is_delta ? node.input(5) : nullptr}) {
    operands.push_back(input ? Expr(node, input).cast(ElementType::Float32) : input);
  }
  int64_t query_heads = node.get_int("q_num_heads");
  const int64_t state_heads = node.get_int("kv_num_heads");
  if (is_contrib && query_heads > 0 && state_heads > 0) {
    // There may be fewer heads of queries and of keys than of values. Each is then shared.
    const Expr depth = query.shape(2) / query_heads;
    const Dims &query_dims = query->type.dims, &key_dims = operands[1]->type.dims;
    const bool is_key_whole = query_dims.size() == 3 && key_dims.size() == 3 && is_known(query_dims[2]) &&
                              key_dims[2] == multiply_dims(query_dims[2] / query_heads, state_heads);
    if (!is_key_whole) operands[1] = repeat_heads({node, operands[1]}, depth, depth * state_heads);
    if (query_heads < state_heads) operands[0] = repeat_heads({node, operands[0]}, depth, depth * state_heads);
    query_heads = std::max(query_heads, state_heads);
  }
  const OpPtr op = linear_attention_op(query_heads, state_heads, node.get_float("scale", 0));
  const Values& results = node.builder().emit_node(op, operands, 2)->outputs;
  node.set_output(0, Expr(node, results[0]).cast_like(query));
  node.set_output(1, Expr(node, results[1]).cast_like(state ? state : query));
}

void causal_conv_with_state(OnnxNode& node) {
  const bool has_swish = node.get_choice("activation", {"none", "silu", "swish"}, "none") != 0;
  const bool is_contrib = node.variant() == kContrib;
  refuse_state_window(node);
  if (is_contrib && node.get_int("ndim", 1) != 1) refuse_feature("an ndim other than 1");
  const int64_t dilation = is_contrib ? node.get_int("dilation", 1) : 1;
  if (dilation < 1) reject("dilation is {}, but must be positive", dilation);
  const bool channels_last = is_contrib && node.get_flag("channels_last");
  const auto body = [=](Lowering& l) {
    // Channels that come last may be spread over several axes.
    const Expr x = l.input(0, 3, channels_last ? SIZE_MAX : 3);
    const size_t rank = x->type.dims.size();
    const Expr weights = l.input(1, 3, 3);
    const Expr past = l.optional(3, rank, rank);
    const int64_t time = channels_last ? 1 : 2, channels = weights->type.dims[0];
    const int64_t carried = multiply_dims(weights->type.dims[2] - 1, dilation);
    if (past && conflict(past->type.dims[time], carried)) {
      reject("past_state has length {}, but the kernel needs {}", past->type.dims[time], carried);
    }
    const Expr padded =
        past ? past.then(concat_op(time), {x})
             : x.then(pad_op(PadMode::Constant), {l.builder.ints({carried, 0}), nullptr, l.builder.ints({time})});
    ConvOptions options{.groups = channels};
    if (dilation > 1) options.window.dilations = {dilation};
    const OpPtr conv = conv_op(options);
    const Expr y = channels_last
                       ? padded.reshape({0, 0, channels}).then(conv, {weights, l.optional(2)}).reshape(x.shape())
                       : padded.then(channels_first(conv), {weights, l.optional(2)});
    l.set_output(0, has_swish ? y.apply(UnaryFunction::Swish, 1) : y);
    l.set_output(1, padded.slice(time, -carried, carried == 0 ? 0 : INT64_MAX));
  };
  lower(node, "CausalConvWithState", 4, 2, body, node.input(1)->type.is_complete());
}

void linear_attention_gate(OnnxNode& node) {
  const Expr decay = operand(node, 0);
  const Expr softened = (decay.cast(ElementType::Float32) + node.input(1)).apply(UnaryFunction::Softplus);
  node.set_output(0, (softened * node.input(2)).cast_like(decay));
  if (node.optional_input(3) || node.wants_output(1))
    node.set_output(1, operand(node, 3).apply(UnaryFunction::Sigmoid));
}

/// Normalises each run of the last axis that is as long as the scale.
void gated_rms_norm(OnnxNode& node) {
  const bool is_sigmoid = node.get_choice("activation", {"sigmoid", "silu", "swish"}, "silu") == 0;
  const Expr x = operand(node, 0), scale = operand(node, 1).widened(), gate = operand(node, 2).widened();
  const Expr runs = x.widened().reshape(concat(node, 0, {x.shape(0, -1), x.shape(-1) / scale.shape(), scale.shape()}));
  const Expr normal = runs.then(rms_norm_op(-1, node.get_float("epsilon", 1e-5F)), {scale}).reshape(x.shape());
  const Expr opened = is_sigmoid ? gate.apply(UnaryFunction::Sigmoid) : gate.apply(UnaryFunction::Swish, 1);
  node.set_output((normal * opened).cast_like(x));
}

void gated_add(OnnxNode& node) { node.set_output(operand(node, 0) + operand(node, 1) * node.input(2)); }

constexpr Converter kConverters[] = {
    {"CausalConvWithState", {27}, causal_conv_with_state},
    {"LinearAttention", {27}, linear_attention},
    {"CausalConvWithState", {1}, causal_conv_with_state, kContrib, Domain::Microsoft},
    {"GatedAdd", {1}, gated_add, 0, Domain::Microsoft},
    {"GatedRMSNorm", {1}, gated_rms_norm, 0, Domain::Microsoft},
    {"LinearAttention", {1}, linear_attention, kContrib, Domain::Microsoft},
    {"LinearAttentionGate", {1}, linear_attention_gate, 0, Domain::Microsoft},
};

}  // namespace

Converters linear_attention_converters() { return kConverters; }

}  // namespace onnxlens::onnx
