#pragma once

#include <functional>

#include "ir/builder.h"

namespace onnxlens {

/// Emits what computes an operator's results from its operands, of which those left out are null.
using Expansion = std::function<Values(Builder& builder, const Values& operands)>;

/// An operator whose form depends on what only a run knows of its operands, such as their ranks. It is expanded anew
/// into a graph for each set of real types, which the interpreter runs. Messages take their names from `operands`.
OpPtr deferred_op(const char* name, const Values& operands, Expansion expansion);

}  // namespace onnxlens
