#pragma once

#include <cstddef>

#include "tensor/element_type.h"
#include "tensor/functions.h"

// One elementwise operation on `count` consecutive elements, on the calling thread. `out` may be an operand that has
// elements of its size.
namespace onnxlens::kernels::elementwise {

struct Row {
  Row from(size_t index) const { return {data + (is_repeated ? 0 : index * element_size(type)), type, is_repeated}; }

  const std::byte* data = nullptr;
  ElementType type = ElementType::Unknown;
  /// It is one element, which stands for all.
  bool is_repeated = false;
};

/// The result has the operand's type. Integers take Abs, Neg, Sign and Relu exactly, and all else through float64.
void unary_row(const Activation& activation, const Row& x, std::byte* out, size_t count);

/// The result is as if the operands were widened to `compute`, which is float32, float64, int64 or uint64, and then
/// cast to `out_type`. Integers wrap, and dividing one by zero does not trap.
void binary_row(BinaryFunction function, ElementType compute, const Row& a, const Row& b, std::byte* out,
                ElementType out_type, size_t count);

/// out = condition ? a : b, for elements of any type.
void select_row(const Row& condition, const Row& a, const Row& b, std::byte* out, size_t count);

}  // namespace onnxlens::kernels::elementwise
