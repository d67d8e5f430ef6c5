#include "runtime/overflow.h"

#include "runtime/summary.h"

namespace onnxlens {

OverflowWatch::Holds OverflowWatch::holds_of(const Value& operand, const Datum& datum) const {
  if (operand.producer && is_float16(datum) && operand.index < results_.size()) return results_[operand.index];
  // A packed weight has no elements to look at.
  if (datum.kind() == DatumKind::Tensor && !datum.tensor().bytes()) return {};
  const TracedValue summary = summarize(operand, datum);
  return {summary.infinities > 0, summary.zeros > 0};
}

bool OverflowWatch::has_overflowed(const Node& node, const Evaluation& c, const TracedValue& result) {
  if (results_.size() <= result.value->index) results_.resize(result.value->index + 1);
  results_[result.value->index] = {result.infinities > 0, result.zeros > 0};
  if (result.infinities == 0 || node.op->has(Op::kControl) || node.sources.empty()) return false;

  const std::string& op = node.sources.front()->op;
  // These give an infinity only at a pole, for an empty set, or where they mask a score.
  for (const char* exact : {"Log", "Atanh", "ReduceLogSum", "ReduceMax", "ReduceMin", "Attention"}) {
    if (op == exact) return false;
  }
  const size_t divisor = op == "Div" || op == "Reciprocal" ? c.input_count() - 1 : (op == "Pow" ? 0 : SIZE_MAX);
  for (size_t i = 0; i < c.input_count(); ++i) {
    const Holds holds = c.has(i) ? holds_of(*node.inputs[i], c.datum(i)) : Holds();
    if (holds.infinity || (holds.zero && i == divisor)) return false;
  }
  return true;
}

}  // namespace onnxlens
