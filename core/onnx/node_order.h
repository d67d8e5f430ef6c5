#pragma once

#include "onnx/model_file.h"

namespace onnxlens::onnx {

/// Puts each node after those that make what it and its subgraphs read, moving as few as it can. Rejects a cycle.
void sort_nodes(pb::GraphProto& graph);
void sort_nodes(pb::FunctionProto& function);

/// The names that a node reads, with those that its subgraphs take from outside.
std::vector<std::string> names_read(const pb::NodeProto& node);

}  // namespace onnxlens::onnx
