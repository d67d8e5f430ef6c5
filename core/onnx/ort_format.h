#pragma once

#include <string>

#include "base/byte_source.h"

// onnxruntime's `.ort` files, which hold an ONNX model as FlatBuffers.
namespace onnxlens::onnx {

bool is_ort_format(const ByteSource& source);

/// The model as protobuf, with its large weights left in the file as in skeleton.h.
std::string read_ort_skeleton(const ByteSource& source);

}  // namespace onnxlens::onnx
