#include "ir/module.h"

namespace onnxlens {
namespace {

void check(bool holds, const char* rule, const Value& value) {
  if (!holds) fail(ErrorCode::Unsupported, "internal error, please report it: the IR value {q} {}", value.name, rule);
}

}  // namespace

void verify(const Graph& graph) {
  const size_t count = graph.values().size();
  std::vector<uint8_t> defined(count);
  std::vector<size_t> uses(count);
  const auto index_of = [&](const Value& value) {
    check(value.index < count && graph.values()[value.index].get() == &value, "belongs to another graph", value);
    return value.index;
  };
  const auto define = [&](const Value& value, const Node* producer) {
    check(std::exchange(defined[index_of(value)], 1) == 0, "is defined twice", value);
    check(value.producer == producer, "names the wrong producer", value);
  };
  const auto use = [&](const Value& value) {
    check(defined[index_of(value)] != 0 || (value.constant && !value.producer), "is used before it is defined", value);
    check(!value.constant ||
              (value.constant->type() == value.type.element && !conflict(value.constant->dims(), value.type.dims)),
          "differs from its type", value);
    ++uses[value.index];
  };

  for (const Value* input : graph.inputs) define(*input, nullptr);
  for (const Value* capture : graph.captures) define(*capture, nullptr);
  for (const Node* node : graph.nodes) {
    for (const Value* input : node->inputs) {
      if (input) use(*input);
    }
    for (const auto& region : node->regions) verify(*region);
    for (const Value* output : node->outputs) define(*output, node);
  }
  for (const Value* output : graph.outputs) use(*output);
  for (const auto& value : graph.values())
    check(uses[value->index] == value->users.size(), "has unrecorded uses", *value);
}

}  // namespace onnxlens
