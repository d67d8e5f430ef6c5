#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/builder.h"
#include "ir/dialect.h"
#include "onnx/converter.h"

namespace onnx {
class AttributeProto;
class NodeProto;
}  // namespace onnx

namespace onnxlens::onnx {

class Scope;

/// A subgraph, imported.
struct Region {
  std::unique_ptr<Graph> graph;
  /// For each of the graph's captures, the value outside.
  Values captured;
};

/// What a subgraph says of itself. Any part of a type may be missing, and real files get shapes wrong.
struct Signature {
  std::vector<Type> inputs;
  std::vector<Type> outputs;
};

/// One ONNX node as its converter sees it. The import fails if the converter leaves an attribute or an input unread,
/// or an output that the model names unset.
class OnnxNode {
 public:
  OnnxNode(const ::onnx::NodeProto& proto, Scope& scope, int64_t opset, int variant);
  ~OnnxNode();
  OnnxNode(const OnnxNode&) = delete;
  OnnxNode& operator=(const OnnxNode&) = delete;

  /// The model's opset for this node's domain.
  int64_t opset() const { return opset_; }
  template <class T = int>
  T variant() const {
    return static_cast<T>(variant_);
  }

  /// For the places where ONNX and onnxruntime part.
  DialectSite site() const;

  size_t input_count() const { return inputs_.size(); }
  /// Rejects an input that is left out.
  Value* input(size_t index);
  /// Null for one that is left out.
  Value* optional_input(size_t index);
  /// From `first` on, with null for those left out.
  Values inputs(size_t first = 0);

  /// Up to the last output that has a name.
  size_t output_count() const { return outputs_.size(); }
  bool wants_output(size_t index) const;
  /// An output that the node does not have is ignored.
  void set_output(size_t index, Value* value);
  void set_output(Value* value) { set_output(0, value); }

  // Without a fallback, a missing attribute is rejected. One of the wrong type always is.
  bool has(const char* name) const;
  void ignore(const char* name);
  int64_t get_int(const char* name);
  int64_t get_int(const char* name, int64_t fallback);
  bool get_flag(const char* name, bool fallback = false);
  float get_float(const char* name);
  float get_float(const char* name, float fallback);
  std::string get_string(const char* name, const char* fallback = nullptr);
  /// The position of a string attribute among `choices`.
  size_t get_choice(const char* name, std::initializer_list<const char*> choices, const char* fallback = nullptr);
  template <class Enum>
  Enum get_enum(const char* name, std::initializer_list<const char*> choices, const char* fallback = nullptr) {
    return static_cast<Enum>(get_choice(name, choices, fallback));
  }
  ElementType get_element_type(const char* name);
  ElementType get_element_type(const char* name, ElementType fallback);
  Dims get_ints(const char* name);
  Dims get_ints(const char* name, const Dims& fallback);
  // These lists are empty when the attribute is missing.
  std::vector<float> get_floats(const char* name);
  std::vector<std::string> get_strings(const char* name);
  /// A tensor, dense or sparse.
  ConstantPtr get_tensor(const char* name);
  Type get_type(const char* name);
  /// An `ints` attribute that later became an input: as a constant, or null when it is missing.
  Value* ints_as_input(const char* name);

  Builder& builder();
  Value* emit(const OpPtr& op, std::initializer_list<Value*> inputs);
  /// Emits an operator whose results are this node's outputs.
  void become(const OpPtr& op, std::initializer_list<Value*> inputs);
  void become(const OpPtr& op, const Values& inputs);

  Signature signature(const char* subgraph);
  /// Imports a subgraph whose inputs have these types.
  Region import_region(const char* subgraph, const std::vector<Type>& inputs);
  /// Imports a subgraph that has no inputs into the current graph, and returns its outputs.
  Values import_inline(const char* subgraph);
  /// Emits a ControlOp.
  Node* emit_control(const OpPtr& op, Values operands, std::vector<Region> regions, size_t output_count);

  /// For the importer: makes the checks above, and gives the outputs.
  const Values& finish() const;

 private:
  struct Attribute;
  bool read_odd_flag(const char* name, int64_t value) const;
  Attribute* find(const char* name) const;
  const ::onnx::AttributeProto& read(const char* name, int type);

  const ::onnx::NodeProto* proto_;
  Scope* scope_;
  int64_t opset_;
  int variant_;
  Values inputs_;
  std::vector<uint8_t> input_is_read_;
  Values outputs_;
  std::unique_ptr<Attribute[]> attributes_;
  size_t attribute_count_ = 0;
};

}  // namespace onnxlens::onnx
