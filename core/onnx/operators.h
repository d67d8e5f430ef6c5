#pragma once

#include <string>

namespace onnxlens::onnx {

/// JSON: `[{ domain, op, versions }]`, an entry for each converter.
std::string describe_converters();

}  // namespace onnxlens::onnx
