#include "ir/builder.h"

#include "ir/convert.h"
#include "ir/folding.h"

namespace onnxlens {

Value* Builder::add_input(Type type) {
  for (int64_t& dim : type.dims) dim = symbols_->identify(dim);
  return graph_->inputs.emplace_back(graph_->add_value(std::move(type)));
}

Value* Builder::constant(ConstantPtr constant) {
  Value* value = graph_->add_value(Type::tensor(constant->type(), constant->dims()));
  value->constant = std::move(constant);
  return value;
}

Value* Builder::constant(const Tensor& tensor) { return constant(Constant::of(tensor)); }
Value* Builder::ints(const Dims& values) { return constant(Tensor::of_ints(values)); }
Value* Builder::scalar(ElementType type, double value) { return constant(scalar_tensor(type, value)); }

Value* Builder::emit(const OpPtr& op, std::initializer_list<Value*> inputs) { return emit_node(op, inputs)->output(); }

Node* Builder::emit_node(const OpPtr& op, Values inputs, size_t output_count) {
  while (!inputs.empty() && !inputs.back() && !op->has(Op::kControl)) inputs.pop_back();
  Node* node = graph_->add_node(op, std::move(inputs), output_count);
  if (source_) node->sources = {source_};
  try {
    infer(*node);
  } catch (const Error& error) {
    if (!defers_errors_ || error.code != ErrorCode::InvalidModel) throw;
  }
  return node;
}

void Builder::infer(Node& node) {
  std::vector<Operand> operands;
  for (const Value* input : node.inputs) {
    operands.push_back(!input ? Operand()
                              : Operand{.type = &input->type,
                                        .constant = input->constant.get(),
                                        .partial = input->partial ? &input->partial : nullptr,
                                        .name = &input->name});
  }
  std::vector<Inferred> results(node.outputs.size());
  Inference inference(operands, results);
  node.op->infer(inference);

  for (size_t i = 0; i < results.size(); ++i) {
    Value& output = *node.outputs[i];
    output.type = std::move(results[i].type);
    for (int64_t& dim : output.type.dims) dim = symbols_->identify(dim);
    if (results[i].elements) set_elements(output, results[i].elements);
  }
  find_constant_results(node);
}

}  // namespace onnxlens
