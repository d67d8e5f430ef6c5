#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "session/run.h"

namespace onnxlens {

class Module;
struct RunInputs;

/// An ONNX value, known by the node that computes it, since only node ids are unique across subgraphs.
struct WalkStop {
  std::string node;
  std::string name;
};

/// A traced run done again, one ONNX node at a time. `advance` returns true at each stop, where `outputs` is that one
/// value until the next `advance`, and at the end.
class Walk : public Run {
 public:
  /// Which stop it is at; none at the end.
  virtual std::optional<size_t> stop() const = 0;
  /// Lets the rest of the run read this in place of the value, cast to its type. Returns false where it cannot: for
  /// text, another number of elements, or a constant or a shape, which later nodes were prepared for.
  virtual bool replace(const Tensor& tensor) = 0;
  /// Whether both are at tensors of the same shape and bits, which then need not be copied out to be compared.
  bool agrees_with(const Walk& other) const;
};

/// Unless it `may_replace`, no value is copied.
std::unique_ptr<Walk> start_walk(const RunInputs& inputs, const std::vector<WalkStop>& stops, bool may_replace);

/// JSON: `{ graph, scopes }`, the IR as imported and the PyTorch `name_scopes` of each node that has them, as pairs.
std::string describe_structure(const Module& module);

}  // namespace onnxlens
