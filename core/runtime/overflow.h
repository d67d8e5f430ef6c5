#pragma once

#include <vector>

#include "ir/trace_record.h"

namespace onnxlens {

/// Tells a float16 result that was too large for its type from an infinity that was passed on, as in a mask, or that is
/// the exact answer, as in 1 / 0. It follows one graph as it runs.
class OverflowWatch {
 public:
  /// Call it for each float16 result, in order. Returns whether this one overflowed.
  bool has_overflowed(const Node& node, const Evaluation& c, const TracedValue& result);

 private:
  struct Holds {
    bool infinity = false;
    bool zero = false;
  };

  Holds holds_of(const Value& operand, const Datum& datum) const;

  /// By `Value::index`. A result may overwrite its operand, so what that held is noted when it is made.
  std::vector<Holds> results_;
};

}  // namespace onnxlens
