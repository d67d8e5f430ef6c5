#pragma once

#include "ir/builder.h"
#include "ir/module.h"
#include "onnx/model_file.h"
#include "onnx/node.h"

namespace onnxlens::onnx {

/// What all scopes of one import share.
struct Import {
  const ModelFile* file;
  Module* module;
  /// The model's own.
  const Opsets* opsets;
  int64_t nodes = 0;
  int64_t function_nodes = 0;
};

/// One call of a model-local function, which is inlined.
struct FunctionCall {
  const pb::FunctionProto* function;
  const pb::NodeProto* node;
  const Source* source;
  /// The call that `node` is inside, if any.
  const FunctionCall* outer;
  /// Goes before the names inside, which each call repeats.
  std::string prefix;
};

/// The names of one graph or function body, and the importing of its nodes.
class Scope {
 public:
  Scope(Import& import, Builder& builder, const Opsets& opsets)
      : import_(&import), builder_(&builder), opsets_(&opsets) {}

  Builder& builder() const { return *builder_; }
  const ModelFile& file() const { return *import_->file; }
  SymbolTable& symbols() const { return import_->module->symbols; }
  /// Of the node that is being imported.
  DialectSite site() const { return DialectSite(*import_->module, builder_->source()); }

  /// Gives `value` the name, which must be new in this scope.
  void define(const std::string& name, Value* value);
  /// Null for an input that a function's caller left out.
  Value* lookup(const std::string& name);
  /// The attribute itself, or inside a function, the caller's that it refers to. Null if the caller gave none.
  const pb::AttributeProto* resolve(const pb::AttributeProto& attribute) const;

  void for_each_initializer(const pb::GraphProto& graph,
                            FunctionRef<void(const std::string&, ConstantPtr)> visit) const;
  /// Imports the nodes and returns the graph's outputs.
  Values import_body(const pb::GraphProto& graph);
  /// `graph` is that attribute of the node which is being converted.
  Region import_region(const char* attribute, const pb::GraphProto& graph, const std::vector<Type>& inputs);
  Values import_inline(const char* attribute, const pb::GraphProto& graph);

 private:
  Scope(Scope& parent, Builder& builder);
  void bind(const std::string& name, Value* value);
  Value* capture(const std::string& name, Value* outer);
  const Subgraph* subgraph_in(const char* attribute) const;
  Values import_subgraph(const pb::GraphProto& graph);
  void import_node(const pb::NodeProto& node);
  const Source* add_source(const pb::NodeProto& node);
  const pb::FunctionProto* function_to_call(const pb::NodeProto& node) const;
  int64_t opset_for(const pb::NodeProto& node) const;
  Values convert(const pb::NodeProto& node);
  Values call(const pb::FunctionProto& function, const pb::NodeProto& node);

  Import* import_;
  Builder* builder_;
  const Opsets* opsets_;
  /// Whose names this scope sees. A function's body sees none.
  Scope* parent_ = nullptr;
  const FunctionCall* call_ = nullptr;
  const Subgraph* subgraph_ = nullptr;
  /// The node that is being converted.
  const pb::NodeProto* node_ = nullptr;
  int64_t depth_ = 0;
  NameIndex names_;
  Values values_;
  NameIndex captured_names_;
  Values captured_;
};

}  // namespace onnxlens::onnx
