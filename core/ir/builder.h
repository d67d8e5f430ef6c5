#pragma once

#include "ir/graph.h"

namespace onnxlens {

/// Appends nodes to a graph, inferring their types and the results that are constant.
class Builder {
 public:
  /// With `defers_errors`, a node that does not fit its operands gets unknown types and fails only if it runs. That is
  /// for regions: a branch that is not taken must not fail the model.
  Builder(Graph& graph, SymbolTable& symbols, bool defers_errors = false)
      : graph_(&graph), symbols_(&symbols), defers_errors_(defers_errors) {}

  Graph& graph() const { return *graph_; }
  /// What the nodes that follow come from.
  void set_source(const Source* source) { source_ = source; }
  const Source* source() const { return source_; }

  Value* add_input(Type type);
  Value* constant(ConstantPtr constant);
  Value* constant(const Tensor& tensor);
  /// A one-dimensional int64 constant.
  Value* ints(const Dims& values);
  Value* scalar(ElementType type, double value);

  /// A null input leaves an optional operand out.
  Value* emit(const OpPtr& op, std::initializer_list<Value*> inputs);
  Node* emit_node(const OpPtr& op, Values inputs, size_t output_count = 1);

 private:
  void infer(Node& node);

  Graph* graph_;
  SymbolTable* symbols_;
  const Source* source_ = nullptr;
  bool defers_errors_;
};

}  // namespace onnxlens
