#include "ir/graph.h"

#include <algorithm>
#include "base/work.h"

namespace onnxlens {
namespace {

void drop_use(Value* value, const Node* user) {
  const auto use = std::find(value->users.rbegin(), value->users.rend(), user);
  spend_work(kByteStep * static_cast<double>(use - value->users.rbegin()));
  *use = value->users.back();
  value->users.pop_back();
}

}  // namespace

void Value::take_identity(const Value& other) {
  name = other.name;
  spelling = other.spelling;
  subgraph = other.subgraph;
}

size_t Node::operand_count() const {
  size_t count = inputs.size();
  for (const auto& region : regions) count -= region->captures.size();
  return count;
}

Graph::Graph() = default;
Graph::~Graph() = default;

Value* Graph::add_value(Type type) {
  Value* value = values_.emplace_back(std::make_unique<Value>()).get();
  value->type = std::move(type);
  value->index = values_.size() - 1;
  return value;
}

Node* Graph::add_node(OpPtr op, Values inputs, size_t output_count) {
  Node* node = storage_.emplace_back(std::make_unique<Node>()).get();
  node->op = std::move(op);
  node->inputs = std::move(inputs);
  for (Value* input : node->inputs) {
    if (input) input->users.push_back(node);
  }
  for (size_t i = 0; i < output_count; ++i) node->outputs.emplace_back(add_value({}))->producer = node;
  nodes.push_back(node);
  return node;
}

void Graph::set_outputs(Values values) {
  for (Value* output : outputs) drop_use(output, nullptr);
  outputs = std::move(values);
  for (Value* output : outputs) output->users.push_back(nullptr);
}

void Graph::remove(Node* node) {
  node->removed = true;
  for (Value* input : node->inputs) {
    if (input) drop_use(input, node);
  }
  for (Value* output : node->outputs) output->producer = nullptr;
}

void Graph::replace_uses(Value* old_value, Value* new_value) {
  for (Node* user : std::exchange(old_value->users, {})) {
    Values& list = user ? user->inputs : outputs;
    spend_work(kByteStep * static_cast<double>(list.size()));
    *std::ranges::find(list, old_value) = new_value;
    new_value->users.push_back(user);
  }
}

std::unique_ptr<Graph> Graph::clone() const {
  auto copy = std::make_unique<Graph>();
  for (const auto& value : values_) {
    Value* added = copy->values_.emplace_back(std::make_unique<Value>(*value)).get();
    added->users.clear();
  }
  const auto copies_of = [&](Values list) {
    for (Value*& value : list) value = value ? copy->values_[value->index].get() : nullptr;
    return list;
  };
  for (const Node* node : nodes) {
    Node* added = copy->add_node(node->op, copies_of(node->inputs), 0);
    added->outputs = copies_of(node->outputs);
    for (Value* output : added->outputs) output->producer = added;
    added->sources = node->sources;
    for (const auto& region : node->regions) added->regions.push_back(region->clone());
  }
  copy->name = name;
  copy->subgraph = subgraph;
  copy->inputs = copies_of(inputs);
  copy->captures = copies_of(captures);
  copy->set_outputs(copies_of(outputs));
  return copy;
}

void blame(const Error& error, const Source* source, ErrorCode invalid) {
  Error named(error.code == ErrorCode::InvalidModel ? invalid : error.code, error.message);
  named.node = error.node;
  if (source && error.node.empty()) {
    named.message = format("{}: {}", source->label, error.message);
    named.node = source->id;
  }
  throw std::move(named);
}

void blame(const Error& error, const Node& node, ErrorCode invalid) {
  // A fused node answers for the ONNX node of its own type, such as the Conv in Pad, Conv, Relu.
  const auto own =
      std::ranges::find_if(node.sources, [&](const Source* source) { return source->op == node.op->name(); });
  if (own != node.sources.end()) blame(error, *own, invalid);
  blame(error, node.sources.empty() ? nullptr : node.sources.front(), invalid);
}

}  // namespace onnxlens
