// onnxruntime's attention operators that take a padding mask: Attention, MultiHeadAttention and their variants.
#include "onnx/converters/heads.h"
#include "onnx/converters/quantized.h"
#include "ops/math/matmul.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

/// What Attention and MultiHeadAttention share.
struct MaskedAttention {
  explicit MaskedAttention(OnnxNode& node)
      : options(read_contrib_scale(node)),
        heads(node.get_int("num_heads")),
        filter(node.get_float("mask_filter_value", -10000)) {
    options.rules.causal = node.get_flag("unidirectional");
    options.rules.last_sees_all = true;
    options.rules.hidden_score = std::numeric_limits<float>::lowest();
    options.rules.recorded = AttentionRules::Stage::Masked;
  }

  /// A mask has 0 for a key to hide, or has one axis: where each sequence ends, and then perhaps where each starts.
  Expr mask_as_bias(Expr mask, Expr key) const {
    Expr hidden = mask.apply(BinaryFunction::LessOrEqual, 0.0);
    if (mask->type.dims.size() == 1) {
      const Expr batch = key.shape(0, 1);
      const Expr entries = positions_along(key, 0).unsqueeze({1});
      const Expr places = positions_along(key, 2).cast_like(mask);
      const Expr has_starts = mask.shape().apply(BinaryFunction::Equal, batch * 2);
      const Expr starts = mask.gather(entries + batch * has_starts.cast_like(batch)) * has_starts.cast_like(mask);
      hidden =
          places.apply(BinaryFunction::GreaterOrEqual, mask.gather(entries)).apply(BinaryFunction::Or, places < starts);
    }
    const Expr bias = hidden.select(key.number(filter), key.number(0));
    return hidden->type.dims.size() == 2 ? bias.unsqueeze({1, 2}) : bias.unsqueeze({1});
  }

  void emit(Lowering& l, Expr query, Expr key, Expr value, Expr mask, Expr bias, Expr past_key) const {
    if (mask) bias = bias ? bias + mask_as_bias(mask, key) : mask_as_bias(mask, key);
    Value* const offsets = past_key ? past_key.shape(2, 3) : past_key;
    l.set_output(0, merge_heads(emit_attention(l, options, {query, key, value, nullptr, bias, nullptr, offsets}, 3)));
  }

  AttentionOptions options;
  int64_t heads;
  float filter;
};

/// The parts of the last axis that are for the query, the key and the value. They are equal unless `widths` says so.
Values split_in_three(Builder& builder, Value* whole, const Dims& widths) {
  if (!whole) return Values(3);
  return builder.emit_node(split_op(-1), {whole, widths.empty() ? nullptr : builder.ints(widths)}, 3)->outputs;
}

Values float_projections(Lowering& l, const Dims& widths) {
  Values parts = split_in_three(l.builder, l.input(1, 2, 2), widths);
  const Values biases = split_in_three(l.builder, l.optional(2, 1, 1), widths);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = l.input(0, 3, 3).then(matmul_op(), {parts[i], biases[i]});
  return parts;
}

Values integer_projections(Lowering& l, const Dims& widths) {
  const Quantized data{l.input(0, 3, 3), l.input(3), l.optional(6)};
  const Quantized weights{l.input(1, 2, 2), l.input(4), l.optional(7)};
  return split_in_three(l.builder, float_product(l.builder, data, weights, l.input(2, 1, 1)), widths);
}

/// Attention and QAttention, which have the weights of their projections, and keys and values in one cache.
void projected_attention(OnnxNode& node) {
  for (const char* flag : {"do_rotary", "past_present_share_buffer"}) {
    if (node.get_flag(flag)) refuse_feature(flag);
  }
  node.ignore("rotary_embedding_dim");
  const bool is_quantized = node.variant<bool>();
  const MaskedAttention attention(node);
  const Dims widths = node.get_ints("qkv_hidden_sizes", {});
  if (!widths.empty() && widths.size() != 3) reject("qkv_hidden_sizes is {}, but must have three values", widths);
  lower(node, is_quantized ? "QAttention" : "Attention", is_quantized ? 9 : 7, 2, [=](Lowering& l) {
    const Values projections = (is_quantized ? integer_projections : float_projections)(l, widths);
    const Expr mask = l.optional(is_quantized ? 5 : 3, 1, 3);
    const Expr past = l.optional(is_quantized ? 8 : 4, 5, 5);
    const Expr bias = is_quantized ? Expr(l.builder, nullptr) : l.optional(5, 4, 4);
    const auto heads = [&](size_t i) { return split_heads({l.builder, projections[i]}, attention.heads); };
    const auto past_half = [&](int64_t i) {
      return past ? past.gather(l.builder.scalar(ElementType::Int64, i)) : past;
    };
    const Expr query = heads(0);
    const Expr past_key = past_half(0);
    const Expr key = after_past(past_key, heads(1));
    const Expr value = after_past(past_half(1), heads(2));
    attention.emit(l, query, key, value, mask, bias, past_key);
    if (l.outputs.size() > 1) l.set_output(1, key.unsqueeze({0}).then(concat_op(0), {value.unsqueeze({0})}));
  });
}

/// The query, the key and the value as heads, each with its part of the bias added.
std::array<Expr, 3> biased_heads(Lowering& l, Expr bias, int64_t heads) {
  Value* bias_start = l.builder.ints({0});
  // Five axes are [batch, length, heads, parts, depth], where the parts are this input and those that follow.
  Expr packed = l.input(0, 3, 5);
  int64_t part = 0;
  const auto next = [&](size_t index) {
    if (index > 0 && packed->type.dims.size() != 5) packed = l.input(index, 3, 5);
    Expr x = packed;
    if (x->type.dims.size() == 5)
      x = merge_heads(x.gather(l.builder.scalar(ElementType::Int64, part++), 3).transpose({0, 2, 1, 3}));
    // With four axes it is a cache, which has had its bias.
    if (bias && x->type.dims.size() == 3) {
      Value* const bias_end = x.shape(2) + bias_start;
      x = x + bias.then(slice_op(), {std::exchange(bias_start, bias_end), bias_end});
    }
    return split_heads(x, heads);
  };
  return {next(0), next(1), next(2)};
}

/// In a beam search, each place of the past is read from the beam that `sources`, [batch, beams, capacity], names.
/// onnxruntime does that only for a single query.
Expr from_beams(Expr past, Expr sources, Expr query) {
  const Expr entries = positions_along(past, 0).unsqueeze({1});
  const Expr beams = sources.shape(1, 2);
  const Expr rows = sources.reshape(past.shape(0, 1).then(concat_op(0), {sources.shape(2)}));
  const Expr named = leading(rows, 1, past.shape(2, 3)).then(non_negative_op("a beam")).cast(ElementType::Int64);
  const Expr chosen =
      query.shape(2, 3).apply(BinaryFunction::Equal, 1.0).select(entries / beams * beams + named, entries);
  return past.then(gather_elements_op(0), {chosen.unsqueeze({1, 3}).expand(past.shape())});
}

/// Where a node has its inputs, after the query, the key and the value. The past's value follows its key.
struct MultiHeadInputs {
  const char* op;
  uint8_t projection_bias;
  uint8_t mask;
  uint8_t score_bias;
  uint8_t past_key;
  uint8_t past_length;
  uint8_t beam_sources;
  uint8_t count;
};

constexpr MultiHeadInputs kMultiHeadInputs[] = {{"MultiHeadAttention", 3, 4, 5, 6, 8, 9, 10},
                                                {"DecoderMaskedMultiHeadAttention", 10, 3, 4, 5, 7, 9, 11}};

void multi_head_attention(OnnxNode& node) {
  const MultiHeadInputs& inputs = kMultiHeadInputs[node.variant()];
  // The inputs and outputs that are present say as much.
  node.ignore("past_present_share_buffer");
  node.ignore("output_qk");
  const MaskedAttention attention(node);
  lower(node, inputs.op, inputs.count, 4, [=](Lowering& l) {
    std::array<Expr, 3> heads = biased_heads(l, l.optional(inputs.projection_bias, 1, 1), attention.heads);
    const Expr past_length = l.optional(inputs.past_length), beam_sources = l.optional(inputs.beam_sources, 3, 3);
    Expr past(l.builder, nullptr);
    for (const size_t i : {1, 2}) {
      const Expr added = heads[i], stored = l.optional(inputs.past_key + i - 1, 4, 4);
      if (!stored || !past_length) {
        past = stored;
        l.set_output(i, heads[i] = after_past(past, added));
        continue;
      }
      // The past is a buffer of fixed size, of which only the start is in use.
      const Expr used = past_length.cast(ElementType::Int64).reshape({1}).then(non_negative_op("past_sequence_length"));
      const Expr capacity = stored.shape(2, 3);
      const Expr spare = (capacity - used - added.shape(2, 3)).then(non_negative_op("the room left in the cache"));
      // The past is cut at a place that comes from `spare`, so that its check stays when the present is not wanted.
      const Expr end = capacity - spare;
      past = leading(stored, 2, end - added.shape(2, 3));
      const Expr unused = stored.then(slice_op(), {end, capacity, l.builder.ints({2})});
      l.set_output(i, past.then(concat_op(2), {added, unused}));
      heads[i] = after_past(beam_sources ? from_beams(past, beam_sources, heads[0]) : past, added);
    }
    attention.emit(l, heads[0], heads[1], heads[2], l.optional(inputs.mask, 1, 3), l.optional(inputs.score_bias, 4, 4),
                   past);
  });
}

constexpr Converter kConverters[] = {
    {"Attention", {1}, projected_attention, 0, Domain::Microsoft},
    {"DecoderMaskedMultiHeadAttention", {1}, multi_head_attention, 1, Domain::Microsoft},
    {"MultiHeadAttention", {1}, multi_head_attention, 0, Domain::Microsoft},
    {"QAttention", {1}, projected_attention, 1, Domain::Microsoft},
};

}  // namespace

Converters contrib_attention_converters() { return kConverters; }

}  // namespace onnxlens::onnx
