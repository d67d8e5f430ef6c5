#pragma once

#include <optional>
#include <string>

#include "ir/graph.h"

namespace onnxlens {

/// The same text for two nodes of a graph only if they compute the same. Nothing for an operator whose description may
/// leave something out, since `describe` is for people.
std::optional<std::string> computation_key(const Node& node);

/// The same for constants. Exporters repeat small ones, such as shapes, for each use, so those go by their elements.
std::string constant_key(const Constant& constant);

}  // namespace onnxlens
