#pragma once

#include <cstdint>
#include <limits>

namespace onnxlens {

/// How attention turns scores into weights, shared by the operator that asks for it and the kernel that does it.
struct AttentionRules {
  /// The rows whose weights are zero where a softmax would give NaN.
  enum class Zeroed : uint8_t { None, FullyMasked, All };
  enum class Stage : uint8_t { Product, Capped, Masked, Weights };

  /// When positive, a score s becomes softcap * tanh(s / softcap).
  float softcap = 0;
  /// The score of a key that is not kept.
  float fill = -std::numeric_limits<float>::infinity();
  /// A query sees no key after its own place.
  bool causal = false;
  /// Exempts the last query from that, as onnxruntime does. It matters where there are more keys than queries.
  bool last_sees_all = false;
  /// When positive, a causal query sees only this many keys, its own included.
  int64_t window = 0;
  Zeroed zeroed = Zeroed::None;
  Stage recorded = Stage::Product;
  /// What the masked scores hold for a key that is out of the query's sight.
  float hidden_score = -std::numeric_limits<float>::infinity();
};

}  // namespace onnxlens
