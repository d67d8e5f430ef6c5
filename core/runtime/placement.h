#pragma once

#include "runtime/plan.h"

namespace onnxlens {

/// Gives each result whose shape is known its place in the arena, and settles the modes of the steps. The plan's types
/// must have been inferred. Fails with `limit` if the arena would be too large.
void place_results(Plan& plan, const Executable& executable);

}  // namespace onnxlens
