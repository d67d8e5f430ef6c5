#pragma once

#include <string>

#include "tensor/datum.h"

namespace onnxlens::fuzz {

enum class Closeness : uint8_t { SameShape, Near, Same };

/// What differs between two results of one model, or nothing.
std::string difference(const Datum& found, const Datum& wanted, Closeness closeness);

}  // namespace onnxlens::fuzz
