// The model as JSON, just as the file states it.
#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/json.h"
#include "onnx/attribute_type.h"
#include "onnx/onnx.h"
#include "onnx/support.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

constexpr int kMostItems = 16;
constexpr size_t kMostCharacters = 200;

NameIndex& add_initializer_names(const pb::GraphProto& graph, NameIndex& names) {
  for (const pb::TensorProto& tensor : graph.initializer()) names.add(tensor.name());
  for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) names.add(sparse.values().name());
  return names;
}

std::vector<const pb::ValueInfoProto*> fed_inputs(const pb::GraphProto& graph) {
  NameIndex initializers;
  add_initializer_names(graph, initializers);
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
  void write_graph(const pb::GraphProto& graph) {
    json.key("inputs").open('[');
    for (const pb::ValueInfoProto* input : fed_inputs(graph)) json.text(input->name());
    json.close(']').key("outputs").open('[');
    for (const pb::ValueInfoProto& output : graph.output()) json.text(output.name());
    json.close(']').key("nodes").open('[');
    for (const pb::NodeProto& node : graph.node()) write_node(node);
    json.close(']').key("values").open('[');
    write_values(graph);
    json.close(']');
  }

  JsonWriter json;

 private:
  std::string attribute_text(const pb::AttributeProto& attribute) {
    using Proto = pb::AttributeProto;
    switch (attribute_type(attribute)) {
      case Proto::FLOAT: return decimal(attribute.f(), true);
      case Proto::INT: return std::to_string(attribute.i());
      case Proto::STRING: return shortened(attribute.s());
      case Proto::TENSOR: return type_text(declared_type(attribute.t()), symbols_);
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

  void write_node(const pb::NodeProto& node) {
    json.open('{').key("id").text(node.name()).key("op").text(node.op_type()).key("domain").text(node.domain());
    json.key("sources").open('[').text(node.name()).close(']');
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
      write_graph(attribute.g());
      json.close('}');
    }
    json.close(']').close('}');
  }

  void write_values(const pb::GraphProto& graph) {
    NameIndex declared;
    std::vector<const pb::TypeProto*> types;
    for (const auto* infos : {&graph.input(), &graph.output(), &graph.value_info()}) {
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
    for (const pb::NodeProto& node : graph.node()) {
      const bool is_constant = node.op_type() == "Constant";
      const bool has_tensor = is_constant && node.attribute_size() == 1 && node.attribute(0).has_t();
      for (const std::string& output : node.output())
        write(output, has_tensor ? &node.attribute(0).t() : nullptr, is_constant);
    }
  }

  SymbolTable symbols_;
};

}  // namespace

std::string describe_model(const ModelFile& file) {
  const pb::GraphProto& graph = file.proto.graph();
  Describer describer;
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
  Describer describer;
  describer.json.open('{');
  describer.write_graph(file.proto.graph());
  return describer.json.close('}').take();
}

Tensor read_weight(const ModelFile& file, const std::string& name) {
  std::vector<const pb::GraphProto*> graphs = {&file.proto.graph()};
  const pb::TensorProto* literal = nullptr;
  for_each_node(file.proto.graph().node(), [&](const pb::NodeProto& node) {
    const bool makes_it = node.op_type() == "Constant" && node.output_size() == 1 && node.output(0) == name;
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) graphs.push_back(&attribute.g());
      if (makes_it && attribute.has_t()) literal = &attribute.t();
    }
  });
  for (const pb::GraphProto* graph : graphs) {
    for (const pb::TensorProto& tensor : graph->initializer()) {
      if (tensor.name() == name) return read_tensor(tensor, &file)->load();
    }
    for (const pb::SparseTensorProto& sparse : graph->sparse_initializer()) {
      if (sparse.values().name() == name) return read_sparse_tensor(sparse, &file)->load();
    }
  }
  if (literal) return read_tensor(*literal, &file)->load();
  NameIndex names;
  fail(ErrorCode::InvalidInput, "the model has no weight {q}; it has {}", name,
       list_names(add_initializer_names(file.proto.graph(), names).names()));
}

}  // namespace onnxlens::onnx
