#include "ir/node_key.h"

#include <algorithm>

namespace onnxlens {
namespace {

constexpr size_t kMostSpelledElements = 64;

bool is_described_in_full(const Op& op) {
  using enum OpKind;
  constexpr OpKind kKinds[] = {Unary, Binary, Where,  Cast,  Transpose, Concat,   Slice,
                               Split, Expand, Gather, Range, MatMul,    Quantize, Dequantize};
  return op.has(Op::kView) || std::ranges::find(kKinds, op.kind()) != std::end(kKinds);
}

}  // namespace

std::string constant_key(const Constant& constant) {
  if (constant.cost() > 0 || constant.size() > kMostSpelledElements || constant.type() == ElementType::String)
    return std::to_string(constant.id());
  const Tensor tensor = constant.load();
  return format("{}{q}", tensor, std::string_view(tensor.data<char>(), tensor.byte_size()));
}

std::optional<std::string> computation_key(const Node& node) {
  if (!is_described_in_full(*node.op)) return std::nullopt;
  std::string key = node.op->name();
  Attributes attributes;
  node.op->describe(attributes);
  for (const Attribute& attribute : attributes.entries) key += format(" {}={}", attribute.name, attribute.text());
  for (const Value* input : node.inputs) {
    key += ',';
    if (input) key += input->constant ? constant_key(*input->constant) : format("%{}", input->index);
  }
  for (const Value* output : node.outputs) {
    key += format(";{}", output->type.element);
    // Sizes that only a run knows follow from the operands, but may have a symbol each.
    if (output->type.is_complete()) key += to_text(output->type.dims);
  }
  return key;
}

}  // namespace onnxlens
