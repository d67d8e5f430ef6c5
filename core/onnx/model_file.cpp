#include "onnx/model_file.h"

#include <google/protobuf/io/coded_stream.h>
#include "base/error.h"
#include "base/limits.h"
#include "onnx/bounds.h"
#include "onnx/file_kind.h"
#include "onnx/node_order.h"
#include "onnx/onnx.h"
#include "onnx/ort_format.h"
#include "onnx/repairs.h"
#include "onnx/skeleton.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

std::string function_key(const std::string& domain, const std::string& name, const std::string& overload) {
  return format("{q}{q}{q}", domain == kDefaultDomainAlias ? std::string() : domain, name, overload);
}

void for_each_sparse_part(const pb::SparseTensorProto& sparse, FunctionRef<void(const pb::TensorProto&)> visit) {
  visit(sparse.values());
  visit(sparse.indices());
}

void for_each_attribute_tensor(const Repeated<pb::AttributeProto>& attributes,
                               FunctionRef<void(const pb::TensorProto&)> visit) {
  for (const pb::AttributeProto& attribute : attributes) {
    if (attribute.has_t()) visit(attribute.t());
    if (attribute.has_sparse_tensor()) for_each_sparse_part(attribute.sparse_tensor(), visit);
    if (attribute.has_g()) for_each_tensor(attribute.g(), visit);
  }
}

/// Names that the file gives come first, so that a made-up one never displaces them.
void name_nodes(const Repeated<pb::NodeProto>& nodes, ModelFile* remembers_names = nullptr) {
  NameIndex taken;
  std::vector<pb::NodeProto*> all;
  std::vector<size_t> unnamed;
  for_each_node(nodes, [&](const pb::NodeProto& node) {
    if (node.name().empty() || !taken.add(node.name())) unnamed.push_back(all.size());
    all.push_back(const_cast<pb::NodeProto*>(&node));
    if (node.domain() == kDefaultDomainAlias) all.back()->clear_domain();
  });
  if (std::ssize(all) > limits().nodes) {
    fail(ErrorCode::Limit, "the model has {} nodes, past the limit of {} (limits.nodes)", all.size(), limits().nodes);
  }
  for (const size_t index : unnamed) {
    pb::NodeProto& node = *all[index];
    const std::string name = node.name();
    node.set_name(taken.add_unique(name.empty() ? format("{}_{}", node.op_type(), index) : name, '_'));
    if (remembers_names && !name.empty() && remembers_names->renamed_nodes.add(node.name()))
      remembers_names->taken_names.push_back(name);
  }
}

bool parse(const std::string& bytes, pb::ModelProto& model) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               static_cast<int>(bytes.size()));
  // Protobuf's own limit is 100 messages. A subgraph takes three, and a type inside another two.
  input.SetRecursionLimit(static_cast<int>(5 * std::min<int64_t>(limits().nesting, 1000)) + 16);
  const bool is_parsed = model.ParseFromCodedStream(&input) && input.ConsumedEntireMessage();
  // The parser does not say why it gave up, but what it has read by then shows.
  check_structure(model);
  return is_parsed;
}

void index_functions(ModelFile& file) {
  for (pb::FunctionProto& function : *file.proto.mutable_functions()) {
    if (!file.function_keys.add(function_key(function.domain(), function.name(), function.overload()))) {
      reject("the function {q} of domain {q} is defined twice", function.name(), function.domain());
    }
    name_nodes(function.node());
    sort_nodes(function);
  }
}

void find_external_files(ModelFile& file) {
  const auto note = [&](const pb::TensorProto& tensor) {
    if (const std::optional<std::string> location = external_location(tensor)) file.external_locations.add(*location);
  };
  for_each_tensor(file.proto.graph(), note);
  for (const pb::FunctionProto& function : file.proto.functions()) {
    for_each_attribute_tensor(function.attribute_proto(), note);
    for (const pb::NodeProto& node : function.node()) for_each_attribute_tensor(node.attribute(), note);
  }
  file.external_sources.resize(file.external_locations.size());
}

}  // namespace

const pb::FunctionProto* ModelFile::function_for(const pb::NodeProto& node) const {
  if (function_keys.size() == 0) return nullptr;
  const std::optional<size_t> index = function_keys.find(function_key(node.domain(), node.op_type(), node.overload()));
  return index ? &proto.functions(static_cast<int>(*index)) : nullptr;
}

int64_t Opsets::version_of(const std::string& domain) const {
  if (domain.empty() && forced != 0) return forced;
  int64_t version = 0;
  for (const pb::OperatorSetIdProto& import : *imports) {
    const bool matches = import.domain() == domain || (domain.empty() && import.domain() == kDefaultDomainAlias);
    if (matches) version = takes_last ? import.version() : std::max(version, import.version());
  }
  return version == 0 && outer ? outer->version_of(domain) : version;
}

void for_each_node(const Repeated<pb::NodeProto>& nodes, FunctionRef<void(const pb::NodeProto&)> visit) {
  for (const pb::NodeProto& node : nodes) {
    visit(node);
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) for_each_node(attribute.g().node(), visit);
    }
  }
}

void for_each_tensor(const pb::GraphProto& graph, FunctionRef<void(const pb::TensorProto&)> visit) {
  for (const pb::TensorProto& tensor : graph.initializer()) visit(tensor);
  for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) for_each_sparse_part(sparse, visit);
  for (const pb::NodeProto& node : graph.node()) for_each_attribute_tensor(node.attribute(), visit);
}

std::shared_ptr<ModelFile> read_model(std::shared_ptr<const ByteSource> source) {
  if (source->size() > std::min<int64_t>(limits().model_bytes, INT32_MAX)) {
    fail(ErrorCode::Limit,
         "the file has {} bytes, past the limit of {} (limits.modelBytes); a larger model must keep its weights as "
         "external data",
         source->size(), limits().model_bytes);
  }
  auto file = std::make_shared<ModelFile>();
  const Skeleton skeleton = is_ort_format(*source) ? Skeleton{read_ort_skeleton(*source)} : read_skeleton(*source);
  if (skeleton.problem != Skeleton::Problem::None || !parse(skeleton.bytes, file->proto) || !file->proto.has_graph()) {
    reject("not a readable ONNX model: {}", explain_unreadable(*source, skeleton.problem == Skeleton::Problem::CutOff));
  }
  // Opsets came with IR version 3, and are written after the graph.
  if (file->proto.opset_import().empty()) {
    if (file->proto.ir_version() >= 3) reject("the model imports no opset: the file may be cut off");
    file->proto.add_opset_import()->set_version(1);
  }
  file->source = std::move(source);
  repair_model(*file);
  name_nodes(file->proto.graph().node(), file.get());
  sort_nodes(*file->proto.mutable_graph());
  index_functions(*file);
  find_external_files(*file);
  return file;
}

std::vector<std::string> external_files(const ModelFile& file) { return file.external_locations.names(); }

void attach_external(ModelFile& file, const std::string& location, std::shared_ptr<const ByteSource> source) {
  const std::optional<size_t> index = file.external_locations.find(location);
  if (!index) {
    fail(ErrorCode::InvalidInput, "the model has no external data {q}; it has {}", location,
         list_names(external_files(file)));
  }
  file.external_sources[*index] = std::move(source);
}

}  // namespace onnxlens::onnx
