#pragma once

#include "ir/graph.h"

// A rewrite may change how a result is rounded only where no reader can turn that into another answer.
namespace onnxlens {

/// Sets `Value::sensitivity` throughout the graph and its regions.
///
/// Floor, a comparison, TopK and their kin jump at exact values. So does whatever reaches them through arithmetic that
/// is exact on round numbers, as in `Floor(x / 41 + 0.5)`. The trail ends at an operator whose last bit nobody can
/// count on, such as Exp, a norm or a matrix product.
void mark_sensitivity(Graph& graph);

/// Whether one operator on `operands` may take the place of the nodes that lead from them to `result`. It would skip
/// their roundings, which for a 16-bit type are large: so no reader may jump, and none outside those nodes may see one
/// of the rounded values.
bool may_skip_roundings(const Value* result, std::initializer_list<const Value*> operands);

}  // namespace onnxlens
