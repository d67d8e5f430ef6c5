#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "tensor/element_type.h"

namespace onnxlens::kernels::reduce {

/// The range and the sum are over the finite elements.
struct Statistics {
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  int64_t count = 0;
  int64_t nans = 0;
  int64_t infinities = 0;
  int64_t zeros = 0;
};

/// Adds elements of a type that `can_cast`.
void add_statistics(Statistics& statistics, const void* elements, ElementType type, size_t count);

}  // namespace onnxlens::kernels::reduce
