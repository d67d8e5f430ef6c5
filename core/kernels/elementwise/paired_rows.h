#pragma once

#include "kernels/elementwise/rows.h"

// Two steps of a chain in one loop, with the bits that they give one after the other. As in rows.h, `out` may be an
// operand.
namespace onnxlens::kernels::elementwise {

/// out = a * b + c, of float32, with the product rounded.
void product_sum_row(const Row& a, const Row& b, const Row& c, std::byte* out, size_t count);

/// out = comparison(x, y) ? a : b. It compares float32, and selects from any type of that size.
void compared_select_row(BinaryFunction comparison, const Row& x, const Row& y, const Row& a, const Row& b,
                         std::byte* out, size_t count);

bool can_clamp(ElementType type);
/// out = min(max(x, low), high), all of one such type.
void clamp_row(const Row& x, const Row& low, const Row& high, std::byte* out, size_t count);

}  // namespace onnxlens::kernels::elementwise
