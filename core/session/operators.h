#pragma once

#include <string>

namespace onnxlens {

/// JSON: `[{ domain, op, versions }]`. An operator has several entries where its versions are converted differently.
std::string supported_operators();

}  // namespace onnxlens
