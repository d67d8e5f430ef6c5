// Attention, as the standard has them.
#include "onnx/converters/heads.h"
#include "ops/control/control_flow.h"
#include "ops/math/matmul.h"
#include "ops/nn/softmax.h"

namespace onnxlens::onnx {
namespace {

void attention(OnnxNode& node) {
  AttentionOptions options{.short_masks = true};
  if (node.has("scale")) options.scale = node.get_float("scale");
  const int64_t mode = node.get_int("qk_matmul_output_mode", 0);
  if (mode < 0 || mode > 3) reject("qk_matmul_output_mode is {}, but must be from 0 to 3", mode);
  options.rules = {.softcap = node.get_float("softcap", 0),
                   .causal = node.get_flag("is_causal"),
                   .zeroed = AttentionRules::Zeroed::FullyMasked,
                   .recorded = static_cast<AttentionRules::Stage>(mode)};
  // Narrower softmaxes are computed in float32 all the same.
  const bool is_precise = node.get_element_type("softmax_precision", ElementType::Float32) == ElementType::Float64;
  const int64_t query_heads = node.get_int("q_num_heads", 0);
  const int64_t key_heads = node.get_int("kv_num_heads", 0);
  lower(node, "Attention", node.opset() < 24 ? 6 : 7, 4, [=](Lowering& l) {
    const Expr query = l.input(0, 3, 4);
    const Expr past_key = l.optional(4, 4, 4);
    const Expr past_value = l.optional(5, 4, 4);
    if (!past_key != !past_value) reject("past_key and past_value must be given together");
    const Expr key = after_past(past_key, split_heads(l.input(1, 3, 4), key_heads));
    const Expr value = after_past(past_value, split_heads(l.input(2, 3, 4), key_heads));
    ElementType type = is_precise ? ElementType::Float64 : query->type.element;
    if (is_float(value->type.element) && value->type.element != type) {
      type = value->type.element == ElementType::Float64 ? value->type.element : compute_type(type);
    }
    if (!is_float(query->type.element)) reject("the query is {}, but must be a float type", query->type.element);
    const Expr mask = l.optional(3, 0, 4);
    const bool is_keep = mask && mask->type.element == ElementType::Bool;
    const Expr result = emit_attention(l, options,
                                       {split_heads(query, query_heads).cast(type), key.cast(type), value.cast(type),
                                        is_keep ? mask : static_cast<Value*>(nullptr),
                                        mask && !is_keep ? mask.cast(type) : static_cast<Value*>(nullptr),
                                        l.optional(6, 1, 1), past_key ? past_key.shape(2, 3) : past_key},
                                       3);
    l.set_output(0, (query->type.dims.size() == 3 ? merge_heads(result) : result).cast_like(query));
    l.set_output(1, key);
    l.set_output(2, value);
    if (l.outputs.size() > 3) l.set_output(3, Expr(l.builder, l.outputs[3]).cast_like(query));
  });
}

Expr modified(OnnxNode& node, const char* modifier, Expr x) {
  if (!node.has(modifier)) return x;
  std::vector<Region> regions;
  regions.push_back(node.import_region(modifier, {x->type}));
  const Graph& body = *regions[0].graph;
  if (body.inputs.size() != 1 || body.outputs.size() != 1) reject("{} must have one input and one output", modifier);
  return {node, node.emit_control(apply_op(x->type), {x}, std::move(regions), 1)->output()};
}

void flex_attention(OnnxNode& node) {
  const ElementType precision = node.get_element_type("softmax_precision", ElementType::Unknown);
  const Expr query = precision == ElementType::Unknown ? operand(node, 0).widened() : operand(node, 0).cast(precision);
  const Expr key = operand(node, 1).cast_like(query);
  const Expr value = operand(node, 2).cast_like(query);
  AttentionOptions options;
  if (node.has("scale")) options.scale = node.get_float("scale");
  if (!node.has("score_mod") && !node.has("prob_mod")) {
    return node.set_output(query.then(attention_op(options), {key, value}).cast_like(node.input(0)));
  }
  // Values of no width leave just the scores to compute.
  Value* const no_values = value.slice(-1, 0, 0);
  const Expr scores(node, node.builder().emit_node(attention_op(options), {query, key, no_values}, 2)->outputs[1]);
  const Expr weights = modified(node, "prob_mod", modified(node, "score_mod", scores).then(softmax_op(-1)));
  const Expr shared_heads = value.shape(1, 2);
  const Expr grouped =
      concat(node, 0, {scores.shape(0, 1), shared_heads, scores.shape(1, 2) / shared_heads, scores.shape(2)});
  const Expr result = weights.reshape(grouped).then(matmul_op(), {value.unsqueeze({2})});
  node.set_output(result.reshape(concat(node, 0, {scores.shape(0, 3), value.shape(3)})).cast_like(node.input(0)));
}

constexpr Converter kConverters[] = {
    {"Attention", {23, 24}, attention},
    {"FlexAttention", {1}, flex_attention, 0, Domain::Preview},
};

}  // namespace

Converters attention_converters() { return kConverters; }

}  // namespace onnxlens::onnx
