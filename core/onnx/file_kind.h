#pragma once

#include <string>

#include "base/byte_source.h"

namespace onnxlens::onnx {

/// Says what a file that did not parse as a model seems to be, and what to do about it.
std::string explain_unreadable(const ByteSource& source, bool ends_early);

}  // namespace onnxlens::onnx
