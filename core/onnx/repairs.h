#pragma once

#include "onnx/model_file.h"

namespace onnxlens::onnx {

/// Rewrites what ONNX forbids and onnxruntime accepts into the valid model that onnxruntime takes it for, and lists
/// each change in `file.repairs`. It comes before the nodes are named and sorted.
void repair_model(ModelFile& file);

}  // namespace onnxlens::onnx
