// The model as JSON, just as the file states it.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "onnx/attribute_type.h"
#include "onnx/bodies.h"
#include "onnx/onnx.h"
#include "onnx/support.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

// The lists of a tree ensemble run to millions. `read_attribute` gives any of them whole.
constexpr int kMostItems = 1024;
constexpr size_t kMostCharacters = 200;

std::vector<const pb::ValueInfoProto*> fed_inputs(const pb::GraphProto& graph) {
  NameIndex initializers;
  for (const pb::TensorProto& tensor : graph.initializer()) initializers.add(tensor.name());
  for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) initializers.add(sparse.values().name());
  std::vector<const pb::ValueInfoProto*> inputs;
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (!initializers.contains(input.name())) inputs.push_back(&input);
  }
  return inputs;
}

std::string list_text(int count, FunctionRef<std::string(int)> item) {
  std::vector<std::string> items;
  for (int i = 0; i < std::min(count, kMostItems); ++i) items.push_back(item(i));
  if (count > kMostItems) items.push_back(format("... {} in all", count));
  return format("[{}]", join(items));
}

std::string shortened(const std::string& text) {
  return text.size() > kMostCharacters ? text.substr(0, kMostCharacters) + "..." : text;
}

class Describer {
 public:
  explicit Describer(const ModelFile& file) : file_(&file) {}

  void write_infos(const char* key, std::span<const pb::ValueInfoProto* const> infos) {
    json.key(key).open('[');
    for (const pb::ValueInfoProto* info : infos) {
      write_type(json.open('{').key("name").text(info->name()), read_type(info->type(), symbols_), symbols_);
      json.close('}');
    }
    json.close(']');
  }

  void write_unsupported(const UnsupportedOperator& entry) {
    json.open('{').key("op").text(entry.op).key("domain").text(entry.domain).key("version").integer(entry.version);
    json.key("reason").text(entry.reason).key("nodes").open('[');
    for (const std::string& node : entry.nodes) json.text(node);
    json.close(']').close('}');
  }

  void write_metadata(const pb::ModelProto& model) {
    const bool has_version = !model.producer_version().empty();
    json.key("irVersion").integer(model.ir_version());
    json.key("producer").text(model.producer_name() + (has_version ? " " : "") + model.producer_version());
    json.key("graphName").text(model.graph().name()).key("doc").text(model.doc_string()).key("opsets").open('{');
    for (const pb::OperatorSetIdProto& opset : model.opset_import()) {
      json.key(opset.domain() == "ai.onnx" ? std::string() : opset.domain()).integer(opset.version());
    }
    json.close('}').key("properties").open('{');
    for (const pb::StringStringEntryProto& entry : model.metadata_props()) json.key(entry.key()).text(entry.value());
    int64_t nodes = 0;
    double parameters = 0;
    double bits = 0;
    for_each_node(model.graph().node(), [&](const pb::NodeProto&) { ++nodes; });
    for_each_tensor(model.graph(), [&](const pb::TensorProto& tensor) {
      double count = 1;
      for (const int64_t dim : tensor.dims()) count *= static_cast<double>(std::max<int64_t>(dim, 0));
      parameters += count;
      bits += count * traits(declared_type(tensor).element).bits;
    });
    json.close('}').key("nodeCount").integer(nodes).key("parameterCount").number(parameters);
    json.key("weightBytes").number(std::ceil(bits / 8));
  }

  /// The fields of an open object.
  void write_graph(const Body& body) {
    const pb::GraphProto& graph = *body.graph;
    json.key("inputs").open('[');
    for (const pb::ValueInfoProto* input : fed_inputs(graph)) json.text(input->name());
    json.close(']').key("outputs").open('[');
    for (const pb::ValueInfoProto& output : graph.output()) json.text(output.name());
    json.close(']');
    write_body(body, nullptr);
  }

  void write_function(const pb::FunctionProto& function) {
    json.open('{').key("name").text(function.name()).key("domain").text(function.domain());
    write_names("inputs", function.input());
    write_names("outputs", function.output());
    write_body(Body::of_function(function), &function);
    json.close('}');
  }

  JsonWriter json;

 private:
  void write_body(const Body& body, const pb::FunctionProto* function) {
    json.key("id").text(body.id).key("nodes").open('[');
    for (const pb::NodeProto& node : *body.nodes) write_node(body, node);
    json.close(']').key("values").open('[');
    write_values(body, function);
    json.close(']');
  }

  std::string tensor_text(const pb::TensorProto& tensor) {
    const Type type = declared_type(tensor);
    std::string text = type_text(type, symbols_);
    if (tensor.ByteSizeLong() > kMostCharacters) return text;
    try {
      return text + elements_text(*read_tensor(tensor, nullptr));
    } catch (const Error&) {
      // A model that cannot be converted can still be looked at.
      return text;
    }
  }

  std::string attribute_text(const pb::AttributeProto& attribute) {
    using Proto = pb::AttributeProto;
    if (!attribute.ref_attr_name().empty()) return "@" + attribute.ref_attr_name();
    switch (attribute_type(attribute)) {
      case Proto::FLOAT: return decimal(attribute.f(), true);
      case Proto::INT: return std::to_string(attribute.i());
      case Proto::STRING: return shortened(attribute.s());
      case Proto::TENSOR: return tensor_text(attribute.t());
      case Proto::TYPE_PROTO: return type_text(read_type(attribute.tp(), symbols_), symbols_);
      case Proto::FLOATS:
        return list_text(attribute.floats_size(), [&](int i) { return decimal(attribute.floats(i), true); });
      case Proto::INTS:
        return list_text(attribute.ints_size(), [&](int i) { return std::to_string(attribute.ints(i)); });
      case Proto::STRINGS:
        return list_text(attribute.strings_size(), [&](int i) { return quote(shortened(attribute.strings(i))); });
      default: return attribute_type_name(attribute_type(attribute));
    }
  }

  void write_names(const char* key, const Repeated<std::string>& names) {
    json.key(key).open('[');
    for (const std::string& name : names) name.empty() ? json.null() : json.text(name);
    json.close(']');
  }

  /// What the file says about a node besides what it computes.
  void write_notes(const Body& body, const pb::NodeProto& node) {
    const std::optional<size_t> renamed = file_->renamed_nodes.find(body.id_of(node));
    if (renamed) json.key("name").text(file_->taken_names[*renamed]);
    if (!node.doc_string().empty()) json.key("doc").text(node.doc_string());
    if (node.metadata_props().empty()) return;
    json.key("metadata").open('{');
    for (const pb::StringStringEntryProto& entry : node.metadata_props()) json.key(entry.key()).text(entry.value());
    json.close('}');
  }

  void write_node(const Body& body, const pb::NodeProto& node) {
    const std::string id = body.id_of(node);
    json.open('{').key("id").text(id).key("op").text(node.op_type()).key("domain").text(node.domain());
    json.key("sources").open('[').text(id).close(']');
    if (const pb::FunctionProto* called = file_->function_for(node))
      json.key("function").text(Body::of_function(*called).id);
    write_notes(body, node);
    write_names("inputs", node.input());
    write_names("outputs", node.output());
    json.key("attributes").open('{');
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (!attribute.has_g()) json.key(attribute.name()).text(attribute_text(attribute));
    }
    json.close('}').key("regions").open('[');
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (!attribute.has_g()) continue;
      json.open('{').key("name").text(attribute.name());
      write_graph(body.of_subgraph(node, attribute));
      json.close('}');
    }
    json.close(']').close('}');
  }

  void write_values(const Body& body, const pb::FunctionProto* function) {
    const pb::GraphProto& graph = function ? pb::GraphProto::default_instance() : *body.graph;
    const Repeated<pb::ValueInfoProto>& inner = function ? function->value_info() : graph.value_info();
    NameIndex declared;
    std::vector<const pb::TypeProto*> types;
    for (const auto* infos : {&graph.input(), &graph.output(), &inner}) {
      for (const pb::ValueInfoProto& info : *infos) {
        if (declared.add(info.name())) types.push_back(&info.type());
      }
    }
    NameIndex written;
    const auto write = [&](const std::string& name, const pb::TensorProto* stored, bool is_constant) {
      if (name.empty() || !written.add(name)) return;
      const std::optional<size_t> index = declared.find(name);
      json.open('{').key("id").text(name).key("name").text(name).key("constant").boolean(is_constant);
      write_type(json, stored ? declared_type(*stored) : (index ? read_type(*types[*index], symbols_) : Type()),
                 symbols_);
      json.close('}');
    };
    for (const pb::TensorProto& tensor : graph.initializer()) write(tensor.name(), &tensor, true);
    for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) write(sparse.values().name(), nullptr, true);
    for (const pb::ValueInfoProto& input : graph.input()) write(input.name(), nullptr, false);
    for (int i = 0; function && i < function->input_size(); ++i) write(function->input(i), nullptr, false);
    for (const pb::NodeProto& node : *body.nodes) {
      const bool is_constant = node.op_type() == "Constant";
      const bool has_tensor = is_constant && node.attribute_size() == 1 && node.attribute(0).has_t();
      for (const std::string& output : node.output())
        write(output, has_tensor ? &node.attribute(0).t() : nullptr, is_constant);
    }
  }

  const ModelFile* file_;
  SymbolTable symbols_;
};

}  // namespace

std::string describe_model(const ModelFile& file) {
  const pb::GraphProto& graph = file.proto.graph();
  Describer describer(file);
  describer.json.open('{');
  describer.write_infos("inputs", fed_inputs(graph));
  describer.write_infos("outputs", {graph.output().data(), static_cast<size_t>(graph.output_size())});
  describer.json.key("unsupported").open('[');
  for (const UnsupportedOperator& entry : find_unsupported(file, {.imports = &file.proto.opset_import()}))
    describer.write_unsupported(entry);
  describer.json.close(']').key("metadata").open('{');
  describer.write_metadata(file.proto);
  return describer.json.close('}').close('}').take();
}

std::string describe_graph(const ModelFile& file) {
  Describer describer(file);
  describer.json.open('{');
  describer.write_graph(Body::of_main_graph(file));
  if (file.proto.functions_size() > 0) {
    describer.json.key("functions").open('[');
    for (const pb::FunctionProto& function : file.proto.functions()) describer.write_function(function);
    describer.json.close(']');
  }
  return describer.json.close('}').take();
}

}  // namespace onnxlens::onnx
