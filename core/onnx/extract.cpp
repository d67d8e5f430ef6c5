// Cuts nodes out as a model of their own.
#include "base/error.h"
#include "onnx/node_order.h"
#include "onnx/onnx.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

void declare(const BoundaryValue& value, pb::ValueInfoProto& info) {
  info.set_name(value.name);
  pb::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(static_cast<int>(value.type));
  pb::TensorShapeProto& shape = *type.mutable_shape();
  for (const DimOption& dim : value.dims) {
    pb::TensorShapeProto::Dimension& added = *shape.add_dim();
    if (dim.size >= 0) added.set_dim_value(dim.size);
    if (dim.size < 0 && !dim.symbol.empty()) added.set_dim_param(dim.symbol);
  }
}

/// Lists the graphs that hold wanted nodes or enclose such a graph, innermost first. Returns whether this one is
/// listed.
bool find_graphs(const pb::GraphProto& graph, const NameIndex& wanted, std::vector<const pb::GraphProto*>& graphs) {
  bool is_listed = false;
  for (const pb::NodeProto& node : graph.node()) {
    const bool is_wanted = wanted.contains(node.name());
    is_listed = is_listed || is_wanted;
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (!is_wanted && attribute.has_g() && find_graphs(attribute.g(), wanted, graphs)) is_listed = true;
    }
  }
  if (is_listed) graphs.push_back(&graph);
  return is_listed;
}

}  // namespace

std::string extract_model(const ModelFile& file, const std::vector<std::string>& nodes,
                          const std::vector<BoundaryValue>& inputs, const std::vector<BoundaryValue>& outputs) {
  pb::ModelProto model;
  // Before IR version 4, initializers would have to be listed as inputs too.
  model.set_ir_version(std::max<int64_t>(file.proto.ir_version(), 4));
  model.set_producer_name("onnxlens");
  *model.mutable_opset_import() = file.proto.opset_import();
  *model.mutable_functions() = file.proto.functions();
  pb::GraphProto& graph = *model.mutable_graph();
  graph.set_name("extract");

  NameIndex wanted;
  NameIndex found;
  NameIndex read;
  NameIndex defined;
  defined.add("");
  for (const std::string& id : nodes) wanted.add(id);
  std::vector<const pb::GraphProto*> sources;
  if (!find_graphs(file.proto.graph(), wanted, sources)) sources.push_back(&file.proto.graph());
  for (size_t depth = sources.size(); depth > 0; --depth) {
    for (const pb::NodeProto& node : sources[depth - 1]->node()) {
      if (!wanted.contains(node.name())) continue;
      found.add(node.name());
      *graph.add_node() = node;
      for (const std::string& name : names_read(node)) read.add(name);
      for (const std::string& name : node.output()) defined.add(name);
    }
  }
  for (const std::string& id : nodes) {
    if (!found.contains(id)) fail(ErrorCode::InvalidInput, "the model has no node {q}", id);
  }
  for (const BoundaryValue& input : inputs) {
    if (defined.add(input.name)) declare(input, *graph.add_input());
  }
  for (const BoundaryValue& output : outputs) {
    declare(output, *graph.add_output());
    read.add(output.name);
  }
  for (const pb::GraphProto* source : sources) {
    for (const pb::TensorProto& tensor : source->initializer()) {
      if (read.contains(tensor.name()) && defined.add(tensor.name())) *graph.add_initializer() = tensor;
    }
    for (const pb::SparseTensorProto& sparse : source->sparse_initializer()) {
      if (read.contains(sparse.values().name()) && defined.add(sparse.values().name()))
        *graph.add_sparse_initializer() = sparse;
    }
  }
  for (const std::string& name : read.names()) {
    if (!defined.contains(name))
      fail(ErrorCode::InvalidInput, "the nodes need {q}, which is not among the inputs given", name);
  }
  for_each_tensor(graph, [&](const pb::TensorProto& tensor) {
    if (tensor.external_data_size() > 0)
      write_tensor(read_tensor(tensor, &file)->load(), const_cast<pb::TensorProto&>(tensor));
  });
  return serialized(model);
}

}  // namespace onnxlens::onnx
