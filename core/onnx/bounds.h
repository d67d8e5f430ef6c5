#pragma once

#include "onnx/model_file.h"

// Checks of a file's structure that fail with `limit` before time or memory is spent on it.
namespace onnxlens::onnx {

/// Nesting, and the lists that are searched for each node. The model may be parsed only in part.
void check_structure(const pb::ModelProto& model);

/// What the calls of model-local functions would expand to.
void check_expansion(const ModelFile& file);

[[noreturn]] void fail_on_expansion();

}  // namespace onnxlens::onnx
