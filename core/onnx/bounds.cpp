#include "onnx/bounds.h"

#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

constexpr int kLongestList = 256;
/// A node with many operands, such as Sum, is lowered to as many.
constexpr int kOperandsPerNode = 16;

void check_length(int length, const std::string& owner, const char* items) {
  if (length > kLongestList)
    fail(ErrorCode::Limit, "{q} has {} {}; the most is {}", owner, length, items, kLongestList);
}

void check_nodes(const Repeated<pb::NodeProto>& nodes, int64_t depth);

void check_graph(const pb::GraphProto& graph, int64_t depth) {
  if (depth > limits().nesting) {
    fail(ErrorCode::Limit, "subgraphs nest deeper than the limit of {} (limits.nesting)", limits().nesting);
  }
  SymbolTable symbols;
  for (const auto* infos : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const pb::ValueInfoProto& info : *infos) {
      if (!info.type().has_tensor_type()) read_type(info.type(), symbols);
    }
  }
  check_nodes(graph.node(), depth);
}

void check_nodes(const Repeated<pb::NodeProto>& nodes, int64_t depth) {
  for (const pb::NodeProto& node : nodes) {
    check_length(node.attribute_size(), node.name().empty() ? node.op_type() : node.name(), "attributes");
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) check_graph(attribute.g(), depth + 1);
    }
  }
}

class Expansion {
 public:
  explicit Expansion(const ModelFile& file) : file_(&file) {}

  /// Of the function that a node calls, if any. The import itself refuses recursion and deep nesting.
  double size_of_call(const pb::NodeProto& node, int64_t depth = 0) {
    const pb::FunctionProto* function = file_->function_for(node);
    if (!function || depth > limits().nesting) return 0;
    const auto [known, is_new] = sizes_.try_emplace(function, 0);
    if (!is_new) return known->second;
    std::vector<const pb::NodeProto*> body;
    for_each_node(function->node(), [&](const pb::NodeProto& inner) { body.push_back(&inner); });
    double size = 0;
    for (const pb::NodeProto* inner : body) {
      const int weight = 1 + (inner->input_size() + inner->output_size()) / kOperandsPerNode;
      size += weight + size_of_call(*inner, depth + 1);
    }
    return sizes_[function] = size;
  }

 private:
  const ModelFile* file_;
  std::unordered_map<const pb::FunctionProto*, double> sizes_;
};

}  // namespace

void check_structure(const pb::ModelProto& model) {
  check_length(model.opset_import_size(), "opset_import", "entries");
  check_graph(model.graph(), 0);
  for (const pb::FunctionProto& function : model.functions()) {
    check_length(function.opset_import_size(), function.name(), "opsets");
    check_length(function.attribute_proto_size(), function.name(), "attributes");
    check_nodes(function.node(), 0);
  }
}

void check_expansion(const ModelFile& file) {
  Expansion expansion(file);
  double size = 0;
  for_each_node(file.proto.graph().node(), [&](const pb::NodeProto& node) { size += expansion.size_of_call(node); });
  if (size > static_cast<double>(limits().function_expansion)) fail_on_expansion();
}

void fail_on_expansion() {
  fail(ErrorCode::Limit, "functions expand past the limit of {} nodes (limits.functionExpansion)",
       limits().function_expansion);
}

}  // namespace onnxlens::onnx
