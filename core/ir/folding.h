#pragma once

#include "ir/graph.h"

namespace onnxlens {

/// Marks the results of a newly inferred node as constant, or as known in part, where its operands allow. It
/// evaluates with the interpreter's own code: small results now, large ones when they are loaded.
void find_constant_results(Node& node);

/// Makes `value` constant, or partly known if some of these int64 elements are symbolic.
void set_elements(Value& value, const Tensor& elements);

}  // namespace onnxlens
