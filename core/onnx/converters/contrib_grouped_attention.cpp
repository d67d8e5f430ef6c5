// onnxruntime's GroupQueryAttention: attention with its rotation, and with a cache that it keeps itself.
#include "onnx/converters/heads.h"
#include "ops/nn/norm.h"
#include "ops/quantized/codes.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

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
  kInputCount,
};

Expr at_least_zero(Expr x) { return x.apply(BinaryFunction::Max, 0.0); }

/// A cache of a fixed capacity, which holds at least the window. When it is full, it drops all that the next token will
/// not see. Counts of tokens have an entry for each sequence of the batch.
class SlidingCache {
 public:
  SlidingCache(Expr past, int64_t window)
      : past_(past),
        capacity_(past.shape(2, 3)),
        dropped_at_once_((capacity_ - window).then(non_negative_op("the cache's capacity less local_window_size")) +
                         1) {}

  Expr capacity() const { return capacity_; }

  /// How many of a sequence's first tokens are gone once it has this many.
  Expr dropped(Expr tokens) const {
    return (at_least_zero(tokens - capacity_) + dropped_at_once_ - 1) / dropped_at_once_ * dropped_at_once_;
  }

  /// As many rows as fit, from `first` on. Those beyond the sequence's end mean nothing.
  Expr rows_from(Expr rows, Expr first) const {
    const Expr places = first.unsqueeze({1, 2}) + positions_along(past_, 2);
    const Expr inside = places.apply(BinaryFunction::Min, rows.shape(2, 3) - 1);
    return rows.then(gather_nd_op(2), {inside.expand(past_.shape(0, 3)).unsqueeze({3})});
  }

 private:
  Expr past_;
  Expr capacity_;
  Expr dropped_at_once_;
};

/// The columns of a bias, which has one for each token so far, that go with keys whose first is token `first`.
Expr bias_from(Expr bias, Expr keys, Expr first) {
  const Expr places = first.unsqueeze({1, 2, 3}) + positions_along(keys, 2);
  const Expr batched = bias.expand(first.unsqueeze({1, 2, 3}).shape());
  const Expr inside = places.apply(BinaryFunction::Min, bias.shape(3) - 1);
  return batched.then(gather_elements_op(3), {inside.expand(batched.slice(3, 0, 1).shape())});
}

/// A cache of signed integers of 8 or 4 bits. Those of 4 are stored with 8 added, two to a byte.
struct CacheQuantization {
  static constexpr int kFourBitOffset = 8;

  Expr quantize(Expr x, Expr scale) const {
    const auto half_range = static_cast<float>(1 << (bits - 1));
    const Expr steps =
        (x.widened() / scale).apply(UnaryFunction::Round).apply(UnaryFunction::Clip, -half_range, half_range - 1);
    return bits == 8 ? steps.cast(ElementType::Int8)
                     : (steps + kFourBitOffset).cast(ElementType::Uint4).then(pack_op());
  }

  Expr dequantize(Expr stored, Expr scale) const {
    if (bits == 8) return stored.cast(ElementType::Float32) * scale;
    return (stored.then(unpack_op(ElementType::Uint4)).cast(ElementType::Float32) - kFourBitOffset) * scale;
  }

  /// Zero for a cache of floats.
  int64_t bits = 0;
  bool is_per_channel = false;
};

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(OnnxNode& node)
      : options_(read_contrib_scale(node)),
        query_heads_(node.get_int("num_heads")),
        key_heads_(node.get_int("kv_num_heads")),
        rotary_{RotaryOptions::kAsTables, node.get_flag("rotary_interleaved")},
        norm_epsilon_(node.get_float("qk_norm_epsilon", 1e-6F)),
        rotates_(node.get_flag("do_rotary")),
        is_smooth_(node.get_int("smooth_softmax", 0) == 1),
        slides_(node.get_flag("sliding_window_cache")),
        quantization_{read_quantization(node, "k_quant_type"), read_quantization(node, "v_quant_type")} {
    if (std::min(query_heads_, key_heads_) < 1 || std::max(query_heads_, key_heads_) > INT32_MAX) {
      reject("num_heads is {} and kv_num_heads {}: out of range", query_heads_, key_heads_);
    }
    options_.short_masks = true;
    options_.rules = {
        .softcap = node.get_float("softcap", 0),
        .causal = node.get_flag("causal", true),
        .window = node.get_int("local_window_size", -1),
        .zeroed = AttentionRules::Zeroed::FullyMasked,
        .recorded = node.get_int("qk_output", 0) == 2 ? AttentionRules::Stage::Weights : AttentionRules::Stage::Masked,
        .hidden_score = 0,
    };
    if (slides_ && options_.rules.window < 1) reject("sliding_window_cache needs a positive local_window_size");
    if (slides_ && node.wants_output(3)) refuse_feature("output_qk with sliding_window_cache");
  }

  void operator()(Lowering& l) const {
    const bool is_packed = !l.optional(kKey);
    Expr query = split_heads(l.input(kQuery, 3, 3), query_heads_ + (is_packed ? 2 * key_heads_ : 0));
    const auto part = [&](size_t index, int64_t first) {
      return is_packed ? query.slice(1, first, first + key_heads_) : split_heads(l.input(index, 3, 3), key_heads_);
    };
    Expr key = part(kKey, query_heads_);
    Expr value = part(kValue, query_heads_ + key_heads_);
    if (is_packed) query = query.slice(1, 0, query_heads_);

    Expr lengths = l.input(kLastPlaces).cast(ElementType::Int64).reshape(query.shape(0, 1)) + 1;
    // A first prompt may be padded on the right, and so be longer than its length.
    Expr key_starts = at_least_zero(lengths - key.shape(2, 3));
    // A layer that reads the cache of another brings no keys of its own.
    const bool has_own_keys = is_packed || same_dim(l.input(kQuery)->type.dims[1], l.input(kKey)->type.dims[1]);
    Expr query_starts = has_own_keys ? key_starts : at_least_zero(lengths - query.shape(2, 3));
    if (l.optional(kQueryNorm)) {
      query = query.then(rms_norm_op(-1, norm_epsilon_), {l.input(kQueryNorm)});
      key = key.then(rms_norm_op(-1, norm_epsilon_), {l.input(kKeyNorm)});
    }
    if (rotates_) {
      const Expr cos = l.input(kCos, 2, 2), sin = l.input(kSin, 2, 2);
      const Expr positions = positions_of(l, query, query_starts);
      query = rotate_heads(query, cos, sin, positions, rotary_);
      key = rotate_heads(key, cos, sin, has_own_keys ? positions : leading(positions, 1, key.shape(2, 3)), rotary_);
    }

    Expr total = l.input(kTotal);
    Expr dropped(l.builder, nullptr);
    std::optional<SlidingCache> sliding;
    if (slides_) {
      // The new entries join those that remain, in a longer array, and what is still needed is then taken from that.
      sliding.emplace(l.input(kPastKey, 4, 4), options_.rules.window);
      dropped = sliding->dropped(key_starts);
      total = sliding->capacity() + key.shape(2, 3);
    }
    const Expr first_kept = slides_ ? sliding->dropped(lengths) - dropped : dropped;
    if (slides_) {
      for (Expr* places : {&lengths, &key_starts, &query_starts}) *places = *places - dropped;
    }
    for (const size_t i : {0, 1}) {
      Expr& x = i == 0 ? key : value;
      const CacheQuantization& quantization = quantization_[i];
      Expr scale = l.optional(kKeyScale + i);
      if (quantization.bits != 0) {
        scale = l.input(kKeyScale + i).reshape(quantization.is_per_channel ? Dims{key_heads_, 1, -1} : Dims());
        x = quantization.quantize(x, scale);
      }
      x = l.optional(kPastKey + i).then(cache_append_op(), {x, key_starts, total});
      l.set_output(1 + i, slides_ ? sliding->rows_from(x, first_kept) : x);
      if (quantization.bits != 0) x = quantization.dequantize(x, scale).cast_like(query);
    }

    Expr bias = l.optional(kBias, 4, 4);
    if (bias && slides_) bias = bias_from(bias, key, dropped);
    Expr sinks = l.optional(kSinks);
    if (!sinks && is_smooth_) sinks = query.number(0).expand(query.shape(1, 2));
    l.set_output(0, merge_heads(emit_attention(l, options_,
                                               {query, key, value, nullptr, bias, lengths, query_starts, sinks}, 3)));
  }

 private:
  static CacheQuantization read_quantization(OnnxNode& node, const char* attribute) {
    const size_t kind = node.get_choice(attribute, {"NONE", "PER_TENSOR", "PER_CHANNEL"}, "NONE");
    const int64_t bits = node.get_int("kv_cache_bit_width", 8);
    if (kind == 0) return {};
    if (bits != 4 && bits != 8) reject("kv_cache_bit_width is {}, not 4 or 8", bits);
    return {bits, kind == 2};
  }

  /// As [batch, length].
  static Expr positions_of(Lowering& l, Expr query, Expr starts) {
    const Expr steps = positions_along(query, 2);
    const Expr given = l.optional(kPositions, 2, 2);
    if (!given) return starts.unsqueeze({1}) + steps;
    const Expr batch = query.shape(0, 1), length = query.shape(2, 3);
    const Expr listed = given.reshape({-1});
    // A first prompt counts on from the very first position, whatever the others are.
    const Expr is_first = l.input(kTotal).cast(ElementType::Int64).apply(BinaryFunction::Equal, length);
    const Expr each = leading(listed, 0, batch * length).reshape(batch.then(concat_op(0), {length}));
    return checked_positions(is_first.select(listed.slice(0, 0, 1) + steps, each));
  }

  AttentionOptions options_;
  int64_t query_heads_;
  int64_t key_heads_;
  RotaryOptions rotary_;
  float norm_epsilon_;
  bool rotates_;
  bool is_smooth_;
  bool slides_;
  /// Of the keys and of the values.
  CacheQuantization quantization_[2];
};

void group_query_attention(OnnxNode& node) {
  lower(node, "GroupQueryAttention", kInputCount, 4, GroupQueryAttention(node));
}

constexpr Converter kConverters[] = {
    {"GroupQueryAttention", {1}, group_query_attention, 0, Domain::Microsoft},
};

}  // namespace

Converters contrib_grouped_attention_converters() { return kConverters; }

}  // namespace onnxlens::onnx
