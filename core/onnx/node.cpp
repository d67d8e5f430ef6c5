#include "onnx/node.h"

#include <algorithm>

#include "onnx/attribute_type.h"
#include "onnx/scope.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {

using Proto = pb::AttributeProto;

struct OnnxNode::Attribute {
  const std::string* name = nullptr;
  const Proto* proto = nullptr;
  bool is_read = false;
};

OnnxNode::OnnxNode(const pb::NodeProto& proto, Scope& scope, int64_t opset, int variant)
    : proto_(&proto),
      scope_(&scope),
      opset_(opset),
      variant_(variant),
      attributes_(std::make_unique<Attribute[]>(proto.attribute_size())) {
  for (const std::string& name : proto.input()) inputs_.push_back(name.empty() ? nullptr : scope.lookup(name));
  input_is_read_.resize(inputs_.size());
  for (int i = 0; i < proto.output_size(); ++i) {
    if (!proto.output(i).empty()) outputs_.resize(i + 1);
  }
  for (const Proto& attribute : proto.attribute()) {
    // By ONNX's convention, names that start with two underscores are a tool's own notes. `consumed_inputs` was a hint
    // about memory.
    if (attribute.name().starts_with("__") || (opset < 6 && attribute.name() == "consumed_inputs")) continue;
    if (const Proto* resolved = scope.resolve(attribute))
      attributes_[attribute_count_++] = {&attribute.name(), resolved};
  }
}

OnnxNode::~OnnxNode() = default;

DialectSite OnnxNode::site() const { return scope_->site(); }

Value* OnnxNode::optional_input(size_t index) {
  if (index >= inputs_.size()) return nullptr;
  input_is_read_[index] = 1;
  return inputs_[index];
}

Value* OnnxNode::input(size_t index) {
  Value* value = optional_input(index);
  if (!value) reject("input {} is missing", index);
  return value;
}

Values OnnxNode::inputs(size_t first) {
  Values values;
  for (size_t i = first; i < inputs_.size(); ++i) values.push_back(optional_input(i));
  return values;
}

bool OnnxNode::wants_output(size_t index) const {
  return index < outputs_.size() && !proto_->output(static_cast<int>(index)).empty();
}

void OnnxNode::set_output(size_t index, Value* value) {
  if (index < outputs_.size()) outputs_[index] = value;
}

OnnxNode::Attribute* OnnxNode::find(const char* name) const {
  for (Attribute& attribute : std::span(attributes_.get(), attribute_count_)) {
    if (*attribute.name == name) return &attribute;
  }
  return nullptr;
}

bool OnnxNode::has(const char* name) const { return find(name) != nullptr; }

void OnnxNode::ignore(const char* name) {
  if (Attribute* attribute = find(name)) attribute->is_read = true;
}

const Proto& OnnxNode::read(const char* name, int type) {
  Attribute* attribute = find(name);
  if (!attribute) reject("attribute {q} is missing", name);
  attribute->is_read = true;
  const int found = attribute_type(*attribute->proto);
  if (found != type && !(is_list_type(type) && is_empty_list(*attribute->proto))) {
    reject("attribute {q} is {}, but must be {}", name, attribute_type_name(found), attribute_type_name(type));
  }
  return *attribute->proto;
}

int64_t OnnxNode::get_int(const char* name) { return read(name, Proto::INT).i(); }
int64_t OnnxNode::get_int(const char* name, int64_t fallback) { return has(name) ? get_int(name) : fallback; }

bool OnnxNode::get_flag(const char* name, bool fallback) {
  const int64_t value = get_int(name, fallback ? 1 : 0);
  return value == 0 || value == 1 ? value == 1 : read_odd_flag(name, value);
}

/// Runtimes disagree on what any other number means. Some of onnxruntime's kernels test for 1, and some for 0.
bool OnnxNode::read_odd_flag(const char* name, int64_t value) const {
  constexpr std::string_view kFalseUnlessOne =
      " keepdims noop_with_empty_axes ceil_mode is_causal interleaved largest sorted ";
  constexpr std::string_view kTrueUnlessZero =
      " transA transB count_include_pad select_last_index inverse onesided detect_negative detect_positive antialias "
      "align_corners periodic exclude_outside upper ";
  constexpr const char* kCause = "attribute {q} is {}, but must be 0 or 1";
  const std::string word = format(" {} ", name);
  const bool is_true = kTrueUnlessZero.find(word) != std::string::npos;
  if (!is_true && kFalseUnlessOne.find(word) == std::string::npos) reject(kCause, name, value);
  site().tolerate_in_dialect(kCause, name, value);
  return is_true;
}

float OnnxNode::get_float(const char* name) { return read(name, Proto::FLOAT).f(); }
float OnnxNode::get_float(const char* name, float fallback) { return has(name) ? get_float(name) : fallback; }

std::string OnnxNode::get_string(const char* name, const char* fallback) {
  return fallback && !has(name) ? fallback : read(name, Proto::STRING).s();
}

size_t OnnxNode::get_choice(const char* name, std::initializer_list<const char*> choices, const char* fallback) {
  const std::string text = get_string(name, fallback);
  const auto* found = std::ranges::find_if(choices, [&](const char* choice) { return text == choice; });
  if (found == choices.end()) {
    reject("attribute {q} is {q}, but must be one of {}", name, text, list_names({choices.begin(), choices.end()}));
  }
  return found - choices.begin();
}

ElementType OnnxNode::get_element_type(const char* name) {
  const std::optional<ElementType> type = element_type_numbered(get_int(name));
  if (!type) reject("attribute {q} is {}, which is not an element type", name, get_int(name));
  return *type;
}

ElementType OnnxNode::get_element_type(const char* name, ElementType fallback) {
  return get_int(name, 0) != 0 ? get_element_type(name) : fallback;
}

Dims OnnxNode::get_ints(const char* name) {
  const auto& ints = read(name, Proto::INTS).ints();
  return Dims(std::span(ints.data(), static_cast<size_t>(ints.size())));
}

Dims OnnxNode::get_ints(const char* name, const Dims& fallback) { return has(name) ? get_ints(name) : fallback; }

std::vector<float> OnnxNode::get_floats(const char* name) {
  if (!has(name)) return {};
  const auto& floats = read(name, Proto::FLOATS).floats();
  return {floats.begin(), floats.end()};
}

std::vector<std::string> OnnxNode::get_strings(const char* name) {
  if (!has(name)) return {};
  const auto& strings = read(name, Proto::STRINGS).strings();
  return {strings.begin(), strings.end()};
}

ConstantPtr OnnxNode::get_tensor(const char* name) {
  if (has(name) && find(name)->proto->has_sparse_tensor()) {
    return read_sparse_tensor(read(name, Proto::SPARSE_TENSOR).sparse_tensor(), &scope_->file());
  }
  return read_tensor(read(name, Proto::TENSOR).t(), &scope_->file());
}

Type OnnxNode::get_type(const char* name) {
  return read_type(read(name, Proto::TYPE_PROTO).tp(), scope_->symbols()).without_identities();
}

Value* OnnxNode::ints_as_input(const char* name) { return has(name) ? builder().ints(get_ints(name)) : nullptr; }

Builder& OnnxNode::builder() { return scope_->builder(); }

Value* OnnxNode::emit(const OpPtr& op, std::initializer_list<Value*> inputs) { return builder().emit(op, inputs); }

void OnnxNode::become(const OpPtr& op, std::initializer_list<Value*> inputs) { become(op, Values(inputs)); }

void OnnxNode::become(const OpPtr& op, const Values& inputs) {
  const Values& results = builder().emit_node(op, inputs, std::max<size_t>(output_count(), 1))->outputs;
  for (size_t i = 0; i < output_count(); ++i) {
    // An operator gives a type to every result that it has, unless inference had to give up on them all.
    const bool exists = results[i]->type.kind != TypeKind::Unknown || results[0]->type.kind == TypeKind::Unknown;
    if (exists) outputs_[i] = results[i];
  }
}

Signature OnnxNode::signature(const char* subgraph) {
  const pb::GraphProto& graph = read(subgraph, Proto::GRAPH).g();
  const auto types = [&](const Repeated<pb::ValueInfoProto>& infos) {
    std::vector<Type> list;
    for (const pb::ValueInfoProto& info : infos)
      list.push_back(read_type(info.type(), scope_->symbols()).without_identities());
    return list;
  };
  return {types(graph.input()), types(graph.output())};
}

Region OnnxNode::import_region(const char* subgraph, const std::vector<Type>& inputs) {
  Region region = scope_->import_region(subgraph, read(subgraph, Proto::GRAPH).g(), inputs);
  region.graph->name = subgraph;
  return region;
}

Values OnnxNode::import_inline(const char* subgraph) {
  return scope_->import_inline(subgraph, read(subgraph, Proto::GRAPH).g());
}

Node* OnnxNode::emit_control(const OpPtr& op, Values operands, std::vector<Region> regions, size_t output_count) {
  for (const Region& region : regions) operands.insert(operands.end(), region.captured.begin(), region.captured.end());
  Node* node = builder().emit_node(op, std::move(operands), output_count);
  for (Region& region : regions) node->regions.push_back(std::move(region.graph));
  return node;
}

const Values& OnnxNode::finish() const {
  for (const Attribute& attribute : std::span(attributes_.get(), attribute_count_)) {
    if (attribute.is_read) continue;
    if (find(attribute.name->c_str()) != &attribute) reject("attribute {q} is given twice", *attribute.name);
    constexpr const char* kCause = "attribute {q} is not known for this operator at this opset";
    // The schemas of these two let any attribute through.
    if (proto_->op_type() != "LayerNormalization" && proto_->op_type() != "SimplifiedLayerNormalization")
      fail(ErrorCode::Unsupported, kCause, *attribute.name);
    site().tolerate(kCause, *attribute.name);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i] && !input_is_read_[i])
      reject("it has {} inputs, but the operator takes no input {} at this opset", inputs_.size(), i);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (wants_output(i) && !outputs_[i])
      reject("it has {} outputs, but the operator gives no output {} here", outputs_.size(), i);
  }
  return outputs_;
}

}  // namespace onnxlens::onnx
