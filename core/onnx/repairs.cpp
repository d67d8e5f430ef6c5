#include "onnx/repairs.h"

#include <array>

#include "onnx/attribute_type.h"
#include "onnx/converter.h"

namespace onnxlens::onnx {
namespace {

/// Keeps the items' order. They belong to the file's arena.
template <class T>
void remove_if(Repeated<T>& items, FunctionRef<bool(const T&)> is_unwanted) {
  int kept = 0;
  for (int i = 0; i < items.size(); ++i) {
    if (!is_unwanted(items[i])) items.SwapElements(i, kept++);
  }
  while (items.size() > kept) items.RemoveLast();
}

bool is_constant(const pb::NodeProto& node) {
  return node.op_type() == "Constant" && node.domain().empty() && node.output_size() == 1;
}

/// onnxruntime reads a Constant's first attribute by its type, whatever its name, and looks at nothing else.
void repair_constant(pb::NodeProto& node, ModelFile& file) {
  // By attribute type.
  constexpr std::array<const char*, 12> kNames = {nullptr,         "value_float", "value_int",    "value_string",
                                                  "value",         nullptr,       "value_floats", "value_ints",
                                                  "value_strings", nullptr,       nullptr,        "sparse_value"};
  if (node.attribute_size() == 0) return;
  pb::AttributeProto& first = *node.mutable_attribute(0);
  const auto type = static_cast<size_t>(attribute_type(first));
  if (type >= kNames.size() || !kNames[type] || first.name().starts_with("__")) return;
  // The converter copes with an empty list of any type, and with a sparse tensor as `value`.
  const bool is_named_well = first.name() == kNames[type] || is_empty_list(first) || first.has_sparse_tensor();
  if (is_named_well && node.attribute_size() == 1 && node.input_size() == 0) return;
  file.repairs.push_back(
      {"the Constant {q} is read from its first attribute alone, by that one's type", node.output(0)});
  *first.mutable_name() = kNames[type];
  while (node.attribute_size() > 1) node.mutable_attribute()->RemoveLast();
  node.clear_input();
}

/// onnxruntime gathers the initializers, then the Constant nodes and then the sparse initializers, by name.
void keep_last_weights(pb::GraphProto& graph, ModelFile& file) {
  NameIndex names;
  std::vector<const void*> last;
  const auto define = [&](const std::string& name, const void* definition) {
    const size_t index = names.number(name);
    if (index < last.size())
      file.repairs.push_back({"the weight {q} is defined twice, and the last one is used", name});
    last.resize(names.size());
    last[index] = definition;
  };
  const auto is_replaced = [&](const std::string& name, const void* definition) {
    return last[names.number(name)] != definition;
  };
  for (const pb::TensorProto& tensor : graph.initializer()) define(tensor.name(), &tensor);
  for (const pb::NodeProto& node : graph.node()) {
    if (is_constant(node)) define(node.output(0), &node);
  }
  for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) define(sparse.values().name(), &sparse);

  remove_if<pb::TensorProto>(*graph.mutable_initializer(),
                             [&](const pb::TensorProto& tensor) { return is_replaced(tensor.name(), &tensor); });
  remove_if<pb::NodeProto>(*graph.mutable_node(), [&](const pb::NodeProto& node) {
    return is_constant(node) && is_replaced(node.output(0), &node);
  });
}

void drop_unconnected_nodes(pb::GraphProto& graph, ModelFile& file) {
  remove_if<pb::NodeProto>(*graph.mutable_node(), [&](const pb::NodeProto& node) {
    if (node.input_size() + node.output_size() + node.attribute_size() > 0) return false;
    file.repairs.push_back({"a {q} node has no inputs and no outputs, and is left out", node.op_type()});
    return true;
  });
}

/// onnxruntime imports every domain that it knows, at its newest version.
void import_domain(const std::string& domain, ModelFile& file) {
  const int64_t newest = newest_version_of(domain);
  if (newest == 0 || Opsets{.imports = &file.proto.opset_import()}.version_of(domain) != 0) return;
  file.repairs.push_back({"the domain {q} is used but not imported, so its newest version is taken",
                          domain.empty() ? std::string(kDefaultDomainAlias) : domain});
  pb::OperatorSetIdProto& import = *file.proto.add_opset_import();
  *import.mutable_domain() = domain;
  import.set_version(newest);
}

}  // namespace

void repair_model(ModelFile& file) {
  pb::GraphProto& graph = *file.proto.mutable_graph();
  drop_unconnected_nodes(graph, file);
  for_each_node(graph.node(), [&](const pb::NodeProto& found) {
    auto& node = const_cast<pb::NodeProto&>(found);
    if (node.domain() == kDefaultDomainAlias) node.clear_domain();
    if (is_constant(node)) repair_constant(node, file);
    import_domain(node.domain(), file);
  });
  keep_last_weights(graph, file);
}

}  // namespace onnxlens::onnx
