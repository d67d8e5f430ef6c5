#pragma once

#include <array>

#include "ir/op.h"
#include "tensor/attention_rules.h"

namespace onnxlens {

struct AttentionOptions {
  /// Without one, it is 1 / sqrt(depth).
  std::optional<double> scale;
  AttentionRules rules;
  /// A mask may have fewer columns than there are keys, and hides the rest.
  bool short_masks = false;
  /// For the query, key, value and result: the transpose that gives [batch, heads, length, depth], or nothing. It
  /// leaves the last axis in place.
  std::array<Dims, 4> orders;
};

/// softmax(query * key^T) * value, for operands of one rank from 2 to 4 whose leading axes broadcast. The key and value
/// may have a divisor of the query's heads. A second result is the scores at `rules.recorded`.
class Attention final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Attention;

  /// kernels/sequence/attention.h says what the optional ones do. The masks broadcast against the scores.
  enum Input : uint8_t { kQuery, kKey, kValue, kKeep, kBias, kLengths, kOffsets, kSinks };
  static constexpr size_t kResultOrder = 3;

  explicit Attention(AttentionOptions options)
      : Op(kKind, "Attention", kWidensFloats | kReadsGrowingCaches), options(std::move(options)) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const AttentionOptions options;
};

OpPtr attention_op(const AttentionOptions& options);

/// (past?, entries, starts, length), with data as [batch, heads, length, depth]: each batch entry keeps its past up to
/// its start, and has the new entries from there, then zeros. It is as long as the past or `length`, whichever is more.
OpPtr cache_append_op();

/// (query, key, value, state?, decay?, rates?) as ONNX's LinearAttention, whose rule follows from the operands. The
/// state has the type of the others, and a scale of 0 is 1 / sqrt(depth).
OpPtr linear_attention_op(int64_t query_heads, int64_t key_heads, float scale);

}  // namespace onnxlens
