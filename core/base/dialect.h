#pragma once

#include <cstdint>

namespace onnxlens {

/// Whose answer to give where ONNX and onnxruntime differ.
enum class Dialect : uint8_t { Onnx, Onnxruntime };

}  // namespace onnxlens
