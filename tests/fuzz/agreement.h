#pragma once

#include <string>

#include "ir/graph.h"

namespace onnxlens::fuzz {

enum class Closeness : uint8_t { SameShape, Near, Same };

/// What differs between two results of one model, or nothing.
std::string difference(const Datum& found, const Datum& wanted, Closeness closeness);

/// Where a graph's outputs are not as inference has said, on which rewrites rely; or nothing.
std::string broken_inference(const Graph& graph, const std::vector<NamedDatum>& feeds,
                             const std::vector<NamedDatum>& outputs);

}  // namespace onnxlens::fuzz
