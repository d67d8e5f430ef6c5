#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ir/constant.h"
#include "ir/op.h"

namespace onnxlens {

/// A subgraph of the ONNX file. Where one is referred to, null stands for the main graph.
struct Subgraph {
  /// The id of its node and the name of its attribute: `choose/then_branch`.
  std::string id;
  /// From 1, in the order of import.
  size_t number = 0;
};

inline size_t number_of(const Subgraph* subgraph) { return subgraph ? subgraph->number : 0; }

/// An ONNX node that IR nodes came from.
struct Source {
  /// The node's name, or a stable id. Inside a model-local function it is that of the call.
  std::string id;
  std::string op;
  /// How messages name it: `Conv "stem/conv1" (opset 13)`.
  std::string label;
  /// Its place in the order of import.
  size_t order = 0;
  const Subgraph* subgraph = nullptr;
};

struct Node;
class Graph;

/// What a change in the last bits of a value can do to the results of the graph.
enum class Sensitivity : uint8_t {
  /// It changes their last bits too.
  Smooth,
  /// It can move a quantised value by one step.
  Quantized,
  /// It can change an answer outright, as when Floor or a comparison reads the value.
  Jumps,
};

struct Value {
  bool is_constant() const { return constant != nullptr; }
  /// The one node that reads it, unless it has other uses too.
  Node* only_user() const { return users.size() == 1 ? users.front() : nullptr; }
  /// Makes it stand for the same ONNX value as `other`.
  void take_identity(const Value& other);

  Type type;
  /// The ONNX name; empty for a value that only the IR has.
  std::string name;
  /// That name as the IR text spells it.
  std::string spelling;
  /// Where the file defines that name. Two subgraphs may use one name for different values.
  const Subgraph* subgraph = nullptr;
  /// When not empty, this is the ONNX value `name` transposed by these axes.
  Dims layout;
  /// Null for an input, a capture or a stored constant.
  Node* producer = nullptr;
  /// An entry for each use; null stands for an output of the graph.
  std::vector<Node*> users;
  /// Set when it is the same in every run. Its producer stays until folding removes it.
  ConstantPtr constant;
  /// For an input: what it is when it is not fed.
  ConstantPtr fallback;
  /// For a small int64 tensor computed from shapes: its elements, some of them symbolic.
  Tensor partial;
  /// Known only while the passes run.
  Sensitivity sensitivity = Sensitivity::Smooth;
  /// Its place in the graph's storage.
  size_t index = 0;
};

using Values = std::vector<Value*>;

struct Node {
  /// The operator, if it is a T.
  template <class T>
  const T* as() const {
    return op->as<T>();
  }
  bool is(OpKind kind) const { return op->kind() == kind; }
  /// Null for an operand that is left out.
  Value* input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  Value* output() const { return outputs.front(); }
  /// The inputs that come before the captures.
  size_t operand_count() const;

  OpPtr op;
  /// The operands, then the outer values that each region captures.
  Values inputs;
  Values outputs;
  std::vector<const Source*> sources;
  std::vector<std::unique_ptr<Graph>> regions;
  bool removed = false;
};

/// SSA nodes in the order they run. It refers to nothing outside itself: a region has values of its own for what it
/// captures.
class Graph {
 public:
  Graph();
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  Value* add_value(Type type);
  /// Appends a node and records its uses.
  Node* add_node(OpPtr op, Values inputs, size_t output_count);
  void set_outputs(Values values);
  /// Drops the node's uses. It stays in `nodes`, marked, until a sweep leaves it out.
  static void remove(Node* node);
  void replace_uses(Value* old_value, Value* new_value);

  std::unique_ptr<Graph> clone() const;
  /// All that were ever made, by `Value::index`.
  const std::vector<std::unique_ptr<Value>>& values() const { return values_; }

  std::string name;
  /// What a region was imported from.
  const Subgraph* subgraph = nullptr;
  Values inputs;
  Values captures;
  Values outputs;
  std::vector<Node*> nodes;

 private:
  std::vector<std::unique_ptr<Value>> values_;
  std::vector<std::unique_ptr<Node>> storage_;
};

/// Rethrows an operator's error with the node's name in front. `invalid` replaces the code `invalid-model`.
[[noreturn]] void blame(const Error& error, const Source* source, ErrorCode invalid = ErrorCode::InvalidModel);
[[noreturn]] void blame(const Error& error, const Node& node, ErrorCode invalid = ErrorCode::InvalidModel);

}  // namespace onnxlens
