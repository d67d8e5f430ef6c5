#include "onnx/scope.h"

#include "base/limits.h"
#include "onnx/bounds.h"
#include "onnx/node_order.h"
#include "onnx/tensor_proto.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

const pb::AttributeProto* find_named(const Repeated<pb::AttributeProto>& attributes, const std::string& name) {
  for (const pb::AttributeProto& attribute : attributes) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

const pb::AttributeProto* resolve_in(const FunctionCall* call, const pb::AttributeProto& attribute) {
  if (attribute.ref_attr_name().empty()) return &attribute;
  if (!call) reject("attribute {q} refers to that of a function, but is not inside one", attribute.name());
  const pb::AttributeProto* given = find_named(call->node->attribute(), attribute.ref_attr_name());
  if (given) given = resolve_in(call->outer, *given);
  return given ? given : find_named(call->function->attribute_proto(), attribute.ref_attr_name());
}

void add_names_read(const pb::GraphProto& graph, NameIndex& names) {
  for (const pb::ValueInfoProto& output : graph.output()) names.add(output.name());
  for (const pb::NodeProto& node : graph.node()) {
    for (const std::string& name : names_read(node)) names.add(name);
  }
}

}  // namespace

Scope::Scope(Scope& parent, Builder& builder)
    : import_(parent.import_),
      builder_(&builder),
      opsets_(parent.opsets_),
      parent_(&parent),
      call_(parent.call_),
      subgraph_(parent.subgraph_),
      depth_(parent.depth_ + 1) {
  if (depth_ > limits().nesting) {
    fail(ErrorCode::Limit, "subgraphs and functions nest deeper than the limit of {} (limits.nesting)",
         limits().nesting);
  }
}

void Scope::bind(const std::string& name, Value* value) {
  if (!names_.add(name)) reject("the name {q} is defined twice", name);
  values_.push_back(value);
}

void Scope::define(const std::string& name, Value* value) {
  if (name.empty()) return;
  bind(name, value);
  value->name = call_ ? call_->prefix + name : name;
  value->subgraph = subgraph_;
}

Value* Scope::lookup(const std::string& name) {
  if (const std::optional<size_t> index = names_.find(name)) return values_[*index];
  if (!parent_) reject("the name {q} is not defined by any input, initializer or node", name);
  Value* outer = parent_->lookup(name);
  return outer && parent_->builder_ != builder_ ? capture(name, outer) : outer;
}

Value* Scope::capture(const std::string& name, Value* outer) {
  Graph& graph = builder_->graph();
  if (outer->constant) {
    // A constant of the region's own can be folded and packed there.
    Value* twin = builder_->constant(outer->constant);
    twin->take_identity(*outer);
    return twin;
  }
  const size_t index = captured_names_.number(name);
  if (index == captured_.size()) {
    captured_.push_back(outer);
    Value* inner = graph.captures.emplace_back(graph.add_value(outer->type));
    inner->take_identity(*outer);
    inner->partial = outer->partial;
  }
  return graph.captures[index];
}

const pb::AttributeProto* Scope::resolve(const pb::AttributeProto& attribute) const {
  return resolve_in(call_, attribute);
}

void Scope::for_each_initializer(const pb::GraphProto& graph,
                                 FunctionRef<void(const std::string&, ConstantPtr)> visit) const {
  NameIndex names_in_use;
  for (const pb::TensorProto& tensor : graph.initializer()) {
    ConstantPtr constant;
    try {
      constant = read_tensor(tensor, &file());
    } catch (const Error& error) {
      // onnxruntime drops the initializers that nothing reads before it looks at their data.
      if (names_in_use.size() == 0) add_names_read(graph, names_in_use);
      if (error.code != ErrorCode::InvalidModel || names_in_use.contains(tensor.name())) throw;
      site().tolerate("{}, though nothing reads it", error.message);
      constant = Constant::of(Tensor::of_ints({}));
    }
    visit(tensor.name(), std::move(constant));
  }
  for (const pb::SparseTensorProto& sparse : graph.sparse_initializer()) {
    visit(sparse.values().name(), read_sparse_tensor(sparse, &file()));
  }
}

Values Scope::import_body(const pb::GraphProto& graph) {
  for (const pb::NodeProto& node : graph.node()) import_node(node);
  Values outputs;
  for (const pb::ValueInfoProto& output : graph.output()) {
    if (!outputs.emplace_back(lookup(output.name())))
      reject("the output {q} is an input that was left out", output.name());
  }
  return outputs;
}

Values Scope::import_subgraph(const pb::GraphProto& graph) {
  for_each_initializer(graph, [&](const std::string& name, ConstantPtr constant) {
    // An initializer of an input that the operator supplies is a default that is never used.
    if (!names_.contains(name)) define(name, builder_->constant(std::move(constant)));
  });
  return import_body(graph);
}

const Subgraph* Scope::subgraph_in(const char* attribute) const {
  return import_->module->add_subgraph(format("{}{}/{}", call_ ? call_->prefix : "", node_->name(), attribute));
}

Region Scope::import_region(const char* attribute, const pb::GraphProto& graph, const std::vector<Type>& inputs) {
  // Before IR version 4 a graph's initializers were listed among its inputs, after the real ones.
  const auto count = static_cast<int>(inputs.size());
  if (graph.input_size() < count || graph.input_size() > count + graph.initializer_size()) {
    reject("its subgraph has {} inputs, but is given {}", graph.input_size(), count);
  }
  Region region{.graph = std::make_unique<Graph>()};
  Builder builder(*region.graph, symbols(), true);
  Scope scope(*this, builder);
  region.graph->subgraph = scope.subgraph_ = subgraph_in(attribute);
  for (int i = 0; i < count; ++i)
    scope.define(graph.input(i).name(), builder.add_input(inputs[i].without_identities()));
  region.graph->set_outputs(scope.import_subgraph(graph));
  region.captured = std::move(scope.captured_);
  return region;
}

Values Scope::import_inline(const char* attribute, const pb::GraphProto& graph) {
  Scope scope(*this, *builder_);
  scope.subgraph_ = subgraph_in(attribute);
  return scope.import_subgraph(graph);
}

const Source* Scope::add_source(const pb::NodeProto& node) {
  auto& sources = import_->module->sources;
  std::string label = format("{} {q} (opset {})", node.op_type(), node.name(), opsets_->version_of(node.domain()));
  if (call_) label = format("{}, in {}", label, call_->source->label);
  const std::string& id = call_ ? call_->source->id : node.name();
  for (const pb::StringStringEntryProto& entry : node.metadata_props()) {
    if (!call_ && entry.key() == "pkg.torch.onnx.name_scopes")
      import_->module->name_scopes.emplace_back(id, entry.value());
  }
  return sources.emplace_back(std::make_unique<Source>(id, node.op_type(), std::move(label), sources.size(), subgraph_))
      .get();
}

void Scope::import_node(const pb::NodeProto& node) {
  // A graph that is passed as an attribute escapes `check_expansion`.
  if (call_ && ++import_->function_nodes > limits().function_expansion) fail_on_expansion();
  // A Loop's body may be imported more than once while its types settle.
  if (!call_ && ++import_->nodes > 4 * limits().nodes) {
    fail(ErrorCode::Limit, "nested loops take the import past the limit of {} nodes (limits.nodes)", limits().nodes);
  }
  const Source* outer_source = builder_->source();
  const Source* source = add_source(node);
  builder_->set_source(source);
  node_ = &node;
  try {
    const size_t first_new = builder_->graph().values().size();
    const pb::FunctionProto* function = function_to_call(node);
    const Values outputs = function ? call(*function, node) : convert(node);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = node.output(static_cast<int>(i));
      if (name.empty()) continue;
      // Each ONNX name has a value of its own, so that any of them can be asked for.
      const bool is_taken = outputs[i]->index < first_new || !outputs[i]->name.empty();
      define(name, is_taken ? builder_->emit(identity_op(), {outputs[i]}) : outputs[i]);
    }
  } catch (const Error& error) {
    blame(error, source);
  }
  builder_->set_source(outer_source);
}

const pb::FunctionProto* Scope::function_to_call(const pb::NodeProto& node) const {
  const pb::FunctionProto* function = file().function_for(node);
  const bool is_overruled = function && node.overload().empty() &&
                            find_converter(node.domain(), node.op_type(), opsets_->version_of(node.domain())) &&
                            site().differs("onnxruntime runs its own operator, not the model's function of this name");
  return is_overruled ? nullptr : function;
}

int64_t Scope::opset_for(const pb::NodeProto& node) const {
  const int64_t own = opsets_->version_of(node.domain());
  const int64_t of_model = call_ ? import_->opsets->version_of(node.domain()) : own;
  if (own == of_model) return own;
  const Converter* other = find_converter(node.domain(), node.op_type(), of_model);
  const bool is_overruled = other && other != find_converter(node.domain(), node.op_type(), own) &&
                            site().differs("onnxruntime reads a function at the model's opset, {}", of_model);
  return is_overruled ? of_model : own;
}

Values Scope::convert(const pb::NodeProto& node) {
  const int64_t opset = opset_for(node);
  const Converter* converter = find_converter(node.domain(), node.op_type(), opset);
  if (!converter) fail(ErrorCode::Unsupported, "the operator is not supported");
  OnnxNode context(node, *this, opset, converter->variant);
  converter->convert(context);
  return context.finish();
}

Values Scope::call(const pb::FunctionProto& function, const pb::NodeProto& node) {
  for (const FunctionCall* call = call_; call; call = call->outer) {
    if (call->function == &function) reject("the function {q} is recursive", function.name());
  }
  if (node.input_size() > function.input_size() || node.output_size() > function.output_size()) {
    reject("it has {} inputs and {} outputs, but its function has {} and {}", node.input_size(), node.output_size(),
           function.input_size(), function.output_size());
  }
  const FunctionCall inlined{&function, &node, builder_->source(), call_,
                             (call_ ? call_->prefix : "") + node.name() + "/"};
  const Opsets opsets{.imports = &function.opset_import(), .outer = opsets_};
  Scope body(*this, *builder_);
  body.parent_ = nullptr;
  body.call_ = &inlined;
  body.opsets_ = &opsets;
  for (int i = 0; i < function.input_size(); ++i) {
    body.bind(function.input(i), i < node.input_size() && !node.input(i).empty() ? lookup(node.input(i)) : nullptr);
  }
  for (const pb::NodeProto& inner : function.node()) body.import_node(inner);

  Values outputs;
  for (int i = 0; i < node.output_size(); ++i) {
    const bool is_wanted = !node.output(i).empty();
    outputs.push_back(is_wanted ? body.lookup(function.output(i)) : nullptr);
    if (is_wanted && !outputs.back()) reject("the output {q} is an input that was left out", function.output(i));
  }
  return outputs;
}

}  // namespace onnxlens::onnx
