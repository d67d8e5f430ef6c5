#pragma once

#include "onnx/model_file.h"

// The ids by which people and programs refer to the graphs and nodes of a file.
namespace onnxlens::onnx {

/// The nodes of the main graph, of a subgraph or of a function.
struct Body {
  static Body of_main_graph(const ModelFile& file);
  static Body of_function(const pb::FunctionProto& function);
  Body of_subgraph(const pb::NodeProto& node, const pb::AttributeProto& attribute) const;

  std::string id_of(const pb::NodeProto& node) const { return node_prefix + node.name(); }

  /// Empty for the main graph.
  std::string id;
  /// Names of nodes are unique only within a function, so its id goes before them.
  std::string node_prefix;
  const Repeated<pb::NodeProto>* nodes = nullptr;
  /// Null for a function.
  const pb::GraphProto* graph = nullptr;
};

/// Visits the main graph, then its subgraphs, then the functions with theirs.
void for_each_body(const ModelFile& file, FunctionRef<void(const Body&)> visit);

}  // namespace onnxlens::onnx
