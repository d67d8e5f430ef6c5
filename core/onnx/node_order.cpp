#include "onnx/node_order.h"

#include <algorithm>

#include "base/error.h"

namespace onnxlens::onnx {
namespace {

constexpr int kNoNode = -1;

struct Definitions {
  void add(const std::string& name, int node) {
    if (!name.empty() && names.add(name)) producers.push_back(node);
  }
  void add_given(const pb::GraphProto& graph) {
    for (const pb::ValueInfoProto& input : graph.input()) add(input.name(), kNoNode);
    for (const pb::TensorProto& tensor : graph.initializer()) add(tensor.name(), kNoNode);
    for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) add(sparse.values().name(), kNoNode);
  }
  int producer(const std::string& name) const {
    const std::optional<size_t> index = names.find(name);
    return index ? producers[*index] : kNoNode;
  }
  bool is_visible_outside(const std::string& name) const {
    return outer &&
           ((outer->names.contains(name) && outer->producer(name) != owner) || outer->is_visible_outside(name));
  }

  NameIndex names;
  std::vector<int> producers;
  const Definitions* outer = nullptr;
  /// The node of the outer graph that holds this one.
  int owner = kNoNode;
};

void sort_list(Repeated<pb::NodeProto>& nodes, Definitions& defined) {
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& output : nodes[i].output()) defined.add(output, i);
  }
  std::vector<std::vector<int>> needs(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    for (pb::AttributeProto& attribute : *nodes[i].mutable_attribute()) {
      if (!attribute.has_g()) continue;
      Definitions inner{.outer = &defined, .owner = i};
      inner.add_given(attribute.g());
      sort_list(*attribute.mutable_g()->mutable_node(), inner);
    }
    for (const std::string& name : names_read(nodes[i])) {
      // Until a subgraph defines a name anew, it means the outer value.
      const int producer = defined.producer(name);
      if (producer != kNoNode && (producer < i || !defined.is_visible_outside(name))) needs[i].push_back(producer);
    }
  }

  enum State : uint8_t { kWaiting, kOnPath, kPlaced };
  std::vector<uint8_t> states(nodes.size(), kWaiting);
  std::vector<pb::NodeProto*> sorted;
  std::vector<int> path;
  for (int root = 0; root < nodes.size(); ++root) {
    if (states[root] == kWaiting) path.push_back(root);
    while (!path.empty()) {
      const int node = path.back();
      states[node] = needs[node].empty() ? kPlaced : kOnPath;
      if (states[node] == kPlaced) {
        sorted.push_back(&nodes[node]);
        path.pop_back();
        continue;
      }
      const int needed = needs[node].back();
      needs[node].pop_back();
      if (states[needed] == kWaiting) path.push_back(needed);
      if (states[needed] != kOnPath) continue;
      Error error(ErrorCode::InvalidModel, format("the graph has a cycle: {} {q} depends on its own output",
                                                  nodes[needed].op_type(), nodes[needed].name()));
      error.node = nodes[needed].name();
      throw std::move(error);
    }
  }
  std::copy(sorted.begin(), sorted.end(), nodes.pointer_begin());
}

}  // namespace

std::vector<std::string> names_read(const pb::NodeProto& node) {
  std::vector<std::string> names(node.input().begin(), node.input().end());
  for (const pb::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    Definitions inner;
    inner.add_given(attribute.g());
    const auto read = [&](const std::string& name) {
      if (!inner.names.contains(name)) names.push_back(name);
    };
    for (const pb::NodeProto& nested : attribute.g().node()) {
      std::ranges::for_each(names_read(nested), read);
      for (const std::string& output : nested.output()) inner.add(output, kNoNode);
    }
    for (const pb::ValueInfoProto& output : attribute.g().output()) read(output.name());
  }
  return names;
}

void sort_nodes(pb::GraphProto& graph) {
  Definitions defined;
  defined.add_given(graph);
  sort_list(*graph.mutable_node(), defined);
}

void sort_nodes(pb::FunctionProto& function) {
  Definitions defined;
  for (const std::string& input : function.input()) defined.add(input, kNoNode);
  sort_list(*function.mutable_node(), defined);
}

}  // namespace onnxlens::onnx
