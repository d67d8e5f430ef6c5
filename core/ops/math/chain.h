#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "tensor/element_step.h"

namespace onnxlens {

struct ChainStep {
  ElementStep step;
  /// The node that it stands for, which errors name.
  const char* name;
  const Source* source;
};

/// The node as a step, with its inputs yet to be numbered. None if it cannot be one.
std::optional<ChainStep> as_chain_step(const Node& node);

/// Elementwise operators that run in one pass over their operands, and give what they would one by one.
OpPtr chain_op(std::vector<ChainStep> steps);

}  // namespace onnxlens
