#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tensor/element_type.h"
#include "tensor/functions.h"

namespace onnxlens {

/// One operation in a chain of elementwise ones. The last step gives the chain's result.
struct ElementStep {
  static constexpr size_t kMostOperands = 8;
  static constexpr size_t kMostSteps = 24;

  enum class Kind : uint8_t { Unary, Binary, Select, Cast };

  size_t input_count() const { return kind == Kind::Select ? 3 : kind == Kind::Binary ? 2 : 1; }

  Kind kind;
  /// Of its result.
  ElementType type;
  /// The chain's operands are numbered from 0, and the results of its steps from `kMostOperands`.
  std::array<uint8_t, 3> inputs = {0, 1, 2};
  BinaryFunction function = BinaryFunction::Add;
  Activation activation;
  CastOptions cast;
};

}  // namespace onnxlens
