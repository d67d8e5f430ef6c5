#pragma once

#include <cstdint>

#include "tensor/element_type.h"

namespace onnxlens {

/// The range that quantised values are clamped to.
struct CodeLimits {
  bool operator==(const CodeLimits&) const = default;

  int32_t lowest = INT32_MIN;
  int32_t highest = INT32_MAX;
};

/// Of an integer type of at most 16 bits.
CodeLimits code_limits(ElementType type);

}  // namespace onnxlens
