// Weights and attributes as tensors, read from the file without converting it.
#include "base/error.h"
#include "onnx/attribute_type.h"
#include "onnx/bodies.h"
#include "onnx/onnx.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

Tensor tensor_of(const ModelFile& file, const pb::AttributeProto& attribute) {
  using Proto = pb::AttributeProto;
  if (!attribute.ref_attr_name().empty())
    fail(ErrorCode::InvalidInput, "each call of the function gives attribute {q} its value", attribute.name());
  const float real = attribute.f();
  const int64_t integer = attribute.i();
  switch (attribute_type(attribute)) {
    case Proto::FLOAT: return Tensor::copy_of(ElementType::Float32, {}, &real);
    case Proto::INT: return Tensor::copy_of(ElementType::Int64, {}, &integer);
    case Proto::STRING: return Tensor::of_strings({}, {&attribute.s(), 1});
    case Proto::TENSOR: return read_tensor(attribute.t(), &file)->load();
    case Proto::SPARSE_TENSOR: return read_sparse_tensor(attribute.sparse_tensor(), &file)->load();
    case Proto::FLOATS:
      return Tensor::copy_of(ElementType::Float32, {attribute.floats_size()}, attribute.floats().data());
    case Proto::INTS: return Tensor::copy_of(ElementType::Int64, {attribute.ints_size()}, attribute.ints().data());
    case Proto::STRINGS: {
      std::vector<std::string> strings;
      for (const std::string& text : attribute.strings()) strings.push_back(text);
      return Tensor::of_strings({attribute.strings_size()}, strings);
    }
    default:
      fail(ErrorCode::InvalidInput, "attribute {q} is {}, which is no tensor", attribute.name(),
           attribute_type_name(attribute_type(attribute)));
  }
}

/// Visits the initializers and Constant nodes, each with a function that reads it.
void for_each_weight(const ModelFile& file, const Body& body,
                     FunctionRef<void(const std::string&, FunctionRef<Tensor()>)> visit) {
  if (body.graph) {
    for (const pb::TensorProto& tensor : body.graph->initializer())
      visit(tensor.name(), [&] { return read_tensor(tensor, &file)->load(); });
    for (const pb::SparseTensorProto& sparse : body.graph->sparse_initializer())
      visit(sparse.values().name(), [&] { return read_sparse_tensor(sparse, &file)->load(); });
  }
  for (const pb::NodeProto& node : *body.nodes) {
    if (node.op_type() == "Constant" && node.output_size() == 1 && node.attribute_size() == 1)
      visit(node.output(0), [&] { return tensor_of(file, node.attribute(0)); });
  }
}

}  // namespace

Tensor read_weight(const ModelFile& file, const std::string& name, const std::optional<std::string>& graph) {
  Tensor found;
  NameIndex owners;
  NameIndex others;
  for_each_body(file, [&](const Body& body) {
    // The main graph comes first, and its names hide those of the rest.
    if ((graph && body.id != *graph) || (owners.contains("") && !body.id.empty())) return;
    for_each_weight(file, body, [&](const std::string& weight, FunctionRef<Tensor()> read) {
      if (weight != name) others.add(weight);
      if (weight == name && owners.add(body.id) && !found) found = read();
    });
  });
  if (owners.size() > 1) fail_on_ambiguous_name(name, owners.names());
  if (found) return found;
  fail(ErrorCode::InvalidInput, "{} has no weight {q}; it has {}",
       graph && !graph->empty() ? format("the graph {q}", *graph) : "the model", name, list_names(others.names()));
}

Tensor read_attribute(const ModelFile& file, const std::string& node_id, const std::string& name) {
  const pb::NodeProto* found = nullptr;
  for_each_body(file, [&](const Body& body) {
    for (const pb::NodeProto& node : *body.nodes) {
      if (!found && body.id_of(node) == node_id) found = &node;
    }
  });
  if (!found) fail(ErrorCode::InvalidInput, "the model has no node {q}", node_id);
  std::vector<std::string> names;
  for (const pb::AttributeProto& attribute : found->attribute()) {
    if (attribute.name() == name) return tensor_of(file, attribute);
    names.push_back(attribute.name());
  }
  fail(ErrorCode::InvalidInput, "node {q} has no attribute {q}; it has {}", node_id, name, list_names(names));
}

}  // namespace onnxlens::onnx
