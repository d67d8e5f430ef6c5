// onnxruntime's attention operators.
#include "onnx/converters/heads.h"
#include "ops/math/matmul.h"
#include "ops/nn/norm.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

[[noreturn]] void refuse_feature(const char* what) { fail(ErrorCode::Unsupported, "{} is not supported", what); }

/// What Attention and MultiHeadAttention share.
struct MaskedAttention {
  explicit MaskedAttention(OnnxNode& node)
      : options(read_contrib_scale(node)),
        heads(node.get_int("num_heads")),
        filter(node.get_float("mask_filter_value", -10000)) {
    options.rules.causal = node.get_flag("unidirectional");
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

void projected_attention(OnnxNode& node) {
  for (const char* flag : {"do_rotary", "past_present_share_buffer"}) {
    if (node.get_flag(flag)) refuse_feature(flag);
  }
  node.ignore("rotary_embedding_dim");
  node.optional_input(6);
  const MaskedAttention attention(node);
  const Dims widths = node.get_ints("qkv_hidden_sizes", {});
  if (!widths.empty() && widths.size() != 3) reject("qkv_hidden_sizes is {}, but must have three values", widths);
  lower(node, "Attention", 6, 2, [=](Lowering& l) {
    const auto thirds = [&](Value* whole) {
      if (!whole) return Values(3);
      return l.builder.emit_node(split_op(-1), {whole, widths.empty() ? nullptr : l.builder.ints(widths)}, 3)->outputs;
    };
    const Values weights = thirds(l.input(1, 2, 2));
    const Values biases = thirds(l.optional(2, 1, 1));
    const Expr past = l.optional(4, 5, 5);
    const auto project = [&](size_t i) {
      return split_heads(l.input(0, 3, 3).then(matmul_op(), {weights[i], biases[i]}), attention.heads);
    };
    const auto past_half = [&](int64_t i) {
      return past ? past.gather(l.builder.scalar(ElementType::Int64, i)) : past;
    };
    const Expr query = project(0);
    const Expr past_key = past_half(0);
    const Expr key = after_past(past_key, project(1));
    const Expr value = after_past(past_half(1), project(2));
    attention.emit(l, query, key, value, l.optional(3, 1, 3), l.optional(5, 4, 4), past_key);
    if (l.outputs.size() > 1) l.set_output(1, key.unsqueeze({0}).then(concat_op(0), {value.unsqueeze({0})}));
  });
}

void multi_head_attention(OnnxNode& node) {
  if (node.optional_input(8) || node.optional_input(9)) refuse_feature("sharing the past's buffer");
  const MaskedAttention attention(node);
  lower(node, "MultiHeadAttention", 8, 4, [=](Lowering& l) {
    const Expr bias = l.optional(3, 1, 1);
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
      return split_heads(x, attention.heads);
    };
    const Expr query = next(0);
    const Expr past_key = l.optional(6, 4, 4);
    const Expr key = after_past(past_key, next(1));
    const Expr value = after_past(l.optional(7, 4, 4), next(2));
    attention.emit(l, query, key, value, l.optional(4, 1, 3), l.optional(5, 4, 4), past_key);
    l.set_output(1, key);
    l.set_output(2, value);
  });
}

struct GroupQueryAttention {
  enum Input : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPlaces,
    kTotal,
    kCos,
    kSin,
    kPositions,
    kBias,
    kSinks,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kCount,
  };

  explicit GroupQueryAttention(OnnxNode& node)
      : options(read_contrib_scale(node)),
        query_heads(node.get_int("num_heads")),
        key_heads(node.get_int("kv_num_heads")),
        rotary{RotaryOptions::kAsTables, node.get_flag("rotary_interleaved")},
        norm_epsilon(node.get_float("qk_norm_epsilon", 1e-6F)),
        rotates(node.get_flag("do_rotary")),
        is_smooth(node.get_int("smooth_softmax", 0) == 1) {
    if (node.get_flag("sliding_window_cache")) refuse_feature("sliding_window_cache");
    if (node.get_string("k_quant_type", "NONE") != "NONE" || node.get_string("v_quant_type", "NONE") != "NONE") {
      refuse_feature("a quantised cache");
    }
    node.ignore("kv_cache_bit_width");
    if (std::min(query_heads, key_heads) < 1 || std::max(query_heads, key_heads) > INT32_MAX) {
      reject("num_heads is {} and kv_num_heads {}: out of range", query_heads, key_heads);
    }
    options.short_masks = true;
    options.rules = {
        .softcap = node.get_float("softcap", 0),
        .causal = node.get_flag("causal", true),
        .window = node.get_int("local_window_size", -1),
        .zeroed = AttentionRules::Zeroed::FullyMasked,
        .recorded = node.get_int("qk_output", 0) == 2 ? AttentionRules::Stage::Weights : AttentionRules::Stage::Masked,
        .hidden_score = 0,
    };
  }

  void operator()(Lowering& l) const {
    const bool is_packed = !l.optional(kKey);
    Expr query = split_heads(l.input(kQuery, 3, 3), query_heads + (is_packed ? 2 * key_heads : 0));
    const auto part = [&](size_t index, int64_t first) {
      return is_packed ? query.slice(1, first, first + key_heads) : split_heads(l.input(index, 3, 3), key_heads);
    };
    Expr key = part(kKey, query_heads);
    Expr value = part(kValue, query_heads + key_heads);
    if (is_packed) query = query.slice(1, 0, query_heads);

    const Expr lengths = l.input(kLastPlaces).cast(ElementType::Int64).reshape(query.shape(0, 1)) + 1;
    // A first prompt may be padded on the right, and so be longer than its length.
    const Expr starts = (lengths - key.shape(2, 3)).apply(BinaryFunction::Max, 0.0);
    if (l.optional(kQueryNorm)) {
      query = query.then(rms_norm_op(-1, norm_epsilon), {l.input(kQueryNorm)});
      key = key.then(rms_norm_op(-1, norm_epsilon), {l.input(kKeyNorm)});
    }
    if (rotates) {
      Expr positions = checked_positions(l.optional(kPositions, 2, 2));
      if (!positions) positions = starts.unsqueeze({1}) + positions_along(query, 2);
      for (Expr* x : {&query, &key}) *x = rotate_heads(*x, l.input(kCos, 2, 2), l.input(kSin, 2, 2), positions, rotary);
    }
    key = l.optional(kPastKey).then(cache_append_op(), {key, starts, l.input(kTotal)});
    value = l.optional(kPastValue).then(cache_append_op(), {value, starts, l.input(kTotal)});
    Expr sinks = l.optional(kSinks);
    if (!sinks && is_smooth) sinks = query.number(0).expand(query.shape(1, 2));
    l.set_output(0, merge_heads(emit_attention(
                        l, options, {query, key, value, nullptr, l.optional(kBias), lengths, starts, sinks}, 3)));
    l.set_output(1, key);
    l.set_output(2, value);
  }

  AttentionOptions options;
  int64_t query_heads;
  int64_t key_heads;
  RotaryOptions rotary;
  float norm_epsilon;
  bool rotates;
  bool is_smooth;
};

void group_query_attention(OnnxNode& node) {
  lower(node, "GroupQueryAttention", GroupQueryAttention::kCount, 4, GroupQueryAttention(node));
}

constexpr Converter kConverters[] = {
    {"Attention", {1}, projected_attention, 0, Domain::Microsoft},
    {"GroupQueryAttention", {1}, group_query_attention, 0, Domain::Microsoft},
    {"MultiHeadAttention", {1}, multi_head_attention, 0, Domain::Microsoft},
};

}  // namespace

Converters contrib_attention_converters() { return kConverters; }

}  // namespace onnxlens::onnx
