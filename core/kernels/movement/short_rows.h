#pragma once

#include "kernels/movement/strided.h"

namespace onnxlens::kernels::movement {

/// Copies from the loop's first tensor to its second, if rows are too short to repay a call for each. The offsets of a
/// few hundred elements are listed once, and serve every block of that shape. Returns false for longer rows.
bool copy_short_rows(const StridedLoop& loop, const std::byte* from, std::byte* to, size_t element_size);

}  // namespace onnxlens::kernels::movement
