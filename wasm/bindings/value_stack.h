#pragma once

#include <vector>

#include "tensor/datum.h"

namespace onnxlens::bindings {

/// Values cross the boundary on a stack, in both directions: JavaScript pushes the parts of a feed and joins them, and
/// takes a result apart from the top down. So a run makes no JavaScript handle for each value.
std::vector<NamedDatum>& value_stack();

NamedDatum pop_value();
void push_value(Datum datum);

/// The bytes that JavaScript wrote after its last `stageBytes`.
const std::string& staged_bytes();

/// Fails with `invalid-input` for a number that is not a type's.
ElementType element_type_from(int number);

}  // namespace onnxlens::bindings
