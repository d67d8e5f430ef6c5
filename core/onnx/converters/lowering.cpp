#include "onnx/converters/lowering.h"

#include <algorithm>

#include "ops/control/deferred.h"

namespace onnxlens::onnx {

Expr Lowering::optional(size_t index, size_t lowest_rank, size_t highest_rank) const {
  Value* const value = index < inputs_.size() ? inputs_[index] : nullptr;
  if (value) {
    const Operand operand{.type = &value->type, .name = &value->name};
    Inference({&operand, 1}, {}).expect_rank(0, lowest_rank, highest_rank);
  }
  return {builder, value};
}

Expr Lowering::input(size_t index, size_t lowest_rank, size_t highest_rank) const {
  const Expr value = optional(index, lowest_rank, highest_rank);
  if (!value) reject("input {} is missing", index);
  return value;
}

void Lowering::set_output(size_t index, Value* value) {
  if (index < outputs.size()) outputs[index] = value;
}

void refuse_feature(const char* what) { fail(ErrorCode::Unsupported, "{} is not supported", what); }

void lower(OnnxNode& node, const char* name, size_t most_inputs, size_t most_outputs,
           const std::function<void(Lowering&)>& body, bool is_ready) {
  Values inputs;
  for (size_t i = 0; i < std::min(most_inputs, node.input_count()); ++i) {
    const Value* input = inputs.emplace_back(node.optional_input(i));
    if (input && (!input->type.has_rank || input->type.element == ElementType::Unknown)) is_ready = false;
  }
  const size_t count = std::clamp<size_t>(node.output_count(), 1, most_outputs);
  const auto expand = [body, count](Builder& builder, const Values& operands) {
    Lowering lowering(builder, operands, count);
    body(lowering);
    return std::move(lowering.outputs);
  };
  const Values outputs = is_ready ? expand(node.builder(), inputs)
                                  : node.builder().emit_node(deferred_op(name, inputs, expand), inputs, count)->outputs;
  for (size_t i = 0; i < count; ++i) node.set_output(i, outputs[i]);
}

}  // namespace onnxlens::onnx
