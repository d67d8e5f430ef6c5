// The main graph: its inputs as the options override them, then its nodes.
#include <algorithm>

#include "base/limits.h"
#include "onnx/bounds.h"
#include "onnx/onnx.h"
#include "onnx/scope.h"
#include "onnx/support.h"
#include "onnx/tensor_proto.h"
#include "ops/nn/decoding.h"

namespace onnxlens::onnx {
namespace {

/// Declares the inputs and initializers, and returns the inputs that must be fed.
Values declare_inputs(const pb::GraphProto& graph, Scope& scope, bool keep_params_as_inputs) {
  NameIndex param_names;
  std::vector<ConstantPtr> params;
  scope.for_each_initializer(graph, [&](const std::string& name, ConstantPtr constant) {
    if (!param_names.add(name)) reject("the initializer {q} is defined twice", name);
    params.push_back(std::move(constant));
  });
  std::vector<const pb::TypeProto*> param_types(params.size());

  Builder& builder = scope.builder();
  Values required;
  for (const pb::ValueInfoProto& input : graph.input()) {
    if (const std::optional<size_t> param = param_names.find(input.name())) {
      param_types[*param] = &input.type();
      continue;
    }
    if (input.name().empty()) reject("input {} of the graph has no name", required.size());
    scope.define(input.name(), required.emplace_back(builder.add_input(read_type(input.type(), scope.symbols()))));
  }
  for (size_t i = 0; i < params.size(); ++i) {
    Value* value = builder.constant(params[i]);
    if (keep_params_as_inputs) {
      value->fallback = std::exchange(value->constant, nullptr);
      builder.graph().inputs.push_back(value);
      // A declared shape may leave room for feeds of other sizes than the stored one.
      const Type declared = param_types[i] ? read_type(*param_types[i], scope.symbols()) : Type();
      if (declared.has_rank && !conflict(declared.dims, value->type.dims)) value->type.dims = declared.dims;
    }
    scope.define(param_names.names()[i], value);
  }
  return required;
}

class Overrides {
 public:
  Overrides(const pb::GraphProto& graph, Module& module) : graph_(&graph), module_(&module) {}

  void apply(const ImportOptions& options, const Values& required) {
    for (const ImportOptions::Dtype& dtype : options.dtypes) {
      for (Value* input : dtype.input.empty() ? required : Values{tensor_input(dtype.input, "dtypes")}) {
        if (input->type.kind > TypeKind::Tensor) continue;
        input->type.kind = TypeKind::Tensor;
        input->type.element = dtype.type;
      }
    }
    for (const ImportOptions::Shape& shape : options.shapes) {
      Type& type = tensor_input(shape.input, "shapes")->type;
      type = Type::tensor(type.element, {});
      for (const DimOption& dim : shape.dims)
        type.dims.push_back(dim.size >= 0 ? dim.size : module_->symbols.fresh(dim.symbol));
    }
    for (const ImportOptions::Symbol& symbol : options.dims) fix_symbol(symbol);
  }

 private:
  Value* tensor_input(const std::string& name, const char* option) const {
    const Values& inputs = module_->graph.inputs;
    std::vector<std::string> names;
    for (const Value* input : inputs) names.push_back(input->name);
    size_t index = std::ranges::find(names, name) - names.begin();
    if (index == names.size()) {
      const std::vector<std::string> spelled = spellings(names);
      index = std::ranges::find(spelled, name) - spelled.begin();
    }
    if (index >= names.size()) {
      fail(ErrorCode::InvalidInput, "{} names {q}, which is not an input; the inputs are {}", option, name,
           list_names(names));
    }
    if (inputs[index]->type.kind > TypeKind::Tensor) {
      fail(ErrorCode::InvalidInput, "{} names {q}, which is {}, not a tensor", option, name,
           type_name(inputs[index]->type));
    }
    return inputs[index];
  }

  /// As the IR text will spell them, which depends on every name in the model.
  std::vector<std::string> spellings(std::vector<std::string> names) const {
    for (const pb::TensorProto& tensor : graph_->initializer()) names.push_back(tensor.name());
    for_each_node(graph_->node(), [&](const pb::NodeProto& node) {
      names.insert(names.end(), node.output().begin(), node.output().end());
    });
    return spell_names(names);
  }

  void fix_symbol(const ImportOptions::Symbol& symbol) const {
    if (symbol.size < 0) fail(ErrorCode::InvalidInput, "dims gives {q} the negative size {}", symbol.name, symbol.size);
    NameIndex known;
    for (Value* input : module_->graph.inputs) {
      for (int64_t& dim : input->type.dims) {
        const std::string& label = module_->symbols.label(dim);
        if (label.empty()) continue;
        known.add(label);
        if (label == symbol.name) dim = symbol.size;
      }
    }
    // `shapes` may have fixed it already.
    for (const pb::ValueInfoProto& input : graph_->input()) {
      for (const auto& dim : input.type().tensor_type().shape().dim()) {
        if (!dim.dim_param().empty()) known.add(dim.dim_param());
      }
    }
    if (!known.contains(symbol.name)) {
      fail(ErrorCode::InvalidInput, "dims names {q}, which no input has; the symbols are {}", symbol.name,
           list_names(known.names()));
    }
  }

  const pb::GraphProto* graph_;
  Module* module_;
};

void check_input(const Value& input, Module& module) {
  const Type& type = input.type;
  if (std::ssize(type.dims) > limits().rank) {
    fail(ErrorCode::Limit, "input {q} has rank {}, past the limit of {} (limits.rank)", input.name, type.dims.size(),
         limits().rank);
  }
  if (type.kind > TypeKind::Tensor) return;
  if (type.element == ElementType::Unknown)
    module.warnings.push_back(format("input {q} has no type: each run takes it from the feed", input.name));
  if (!type.has_rank)
    module.warnings.push_back(format("input {q} has an unknown shape: each run takes it from the feed", input.name));
  for (size_t axis = 0; axis < type.dims.size(); ++axis) {
    if (is_known(type.dims[axis])) continue;
    const std::string& label = module.symbols.label(type.dims[axis]);
    module.warnings.push_back(
        format("input {q} has an unknown dimension on axis {}{}: each run takes its size from the feed", input.name,
               axis, label.empty() ? label : format(" ({q})", label)));
  }
}

void warn_of_file(const ModelFile& file, const Opsets& opsets, const DialectSite& site) {
  for (const Repair& repair : file.repairs) site.tolerate(repair.cause, repair.name);
  Opsets by_last = opsets;
  by_last.takes_last = true;
  for (const pb::OperatorSetIdProto& import : file.proto.opset_import()) {
    const std::string domain = import.domain() == kDefaultDomainAlias ? "" : import.domain();
    if (by_last.version_of(domain) == opsets.version_of(domain)) continue;
    site.differs("the domain {q} is imported twice: ONNX takes the highest version, {}, and onnxruntime the last, {}",
                 domain.empty() ? std::string(kDefaultDomainAlias) : domain, opsets.version_of(domain),
                 by_last.version_of(domain));
  }
}

/// The pass that widens float16 gives onnxruntime's answer.
void warn_of_float16(const Module& module) {
  for_each_value(module.graph, [&](const Value& value) {
    const Node* node = value.producer;
    if (!node || value.type.element != ElementType::Float16 || value.constant) return;
    const auto computes = [](const Node* each) {
      return each && !each->op->has(Op::kView) && !each->op->has(Op::kMovesFirst) && !each->op->has(Op::kMovesAll) &&
             each->input(0) && each->input(0)->type.element == ElementType::Float16;
    };
    if (!computes(node) || std::ranges::count(value.users, nullptr) == std::ssize(value.users)) return;
    DialectSite(module, node->sources.front())
        .differs("its float16 result may be rounded or overflow, while onnxruntime passes it on as float32");
  });
}

/// Puts the last position of an output in its place, and under its name.
void keep_last_position(Builder& builder, Values& outputs, const std::string& name) {
  std::vector<std::string> names;
  for (const Value* output : outputs) names.push_back(output->name);
  const size_t index = std::ranges::find(names, name) - names.begin();
  if (index == names.size())
    fail(ErrorCode::InvalidInput, "lastPosition names {q}, but the outputs are {}", name, list_names(names));
  Value* const whole = outputs[index];
  const Type& type = whole->type;
  if (!whole->producer || (type.kind != TypeKind::Tensor && type.kind != TypeKind::Unknown) ||
      (type.has_rank && type.dims.size() < 2))
    fail(ErrorCode::InvalidInput, "lastPosition names {q}, which is not a computed tensor of at least two axes", name);
  builder.set_source(whole->producer->sources.empty() ? nullptr : whole->producer->sources.front());
  Value* const last = builder.emit(last_position_op(), {whole});
  last->take_identity(*whole);
  whole->name.clear();
  std::ranges::replace(outputs, whole, last);
}

}  // namespace

std::unique_ptr<Module> import_model(const ModelFile& file, const ImportOptions& options) {
  if (options.opset && *options.opset < 1)
    fail(ErrorCode::InvalidInput, "opset must be at least 1, not {}", *options.opset);
  auto module = std::make_unique<Module>();
  module->dialect = options.dialect;
  Opsets opsets{.imports = &file.proto.opset_import(), .forced = options.opset.value_or(0)};
  warn_of_file(file, opsets, DialectSite(*module));
  opsets.takes_last = options.dialect == Dialect::Onnxruntime;
  refuse_unsupported(find_unsupported(file, opsets));
  check_expansion(file);

  if (opsets.version_of("") > kNewestOpset) {
    module->warnings.push_back(
        format("opset {} is newer than {}, the newest supported: operators are read as of that one",
               opsets.version_of(""), kNewestOpset));
  }
  if (file.proto.ir_version() > pb::IR_VERSION) {
    module->warnings.push_back(format("IR version {} is newer than {}, the newest supported: what it adds is ignored",
                                      file.proto.ir_version(), static_cast<int>(pb::IR_VERSION)));
  }
  const pb::GraphProto& graph = file.proto.graph();
  Import import{.file = &file, .module = module.get(), .opsets = &opsets};
  Builder builder(module->graph, module->symbols);
  Scope scope(import, builder, opsets);
  const Values required = declare_inputs(graph, scope, options.keep_params_as_inputs);
  Overrides(graph, *module).apply(options, required);
  for (const Value* input : required) check_input(*input, *module);
  module->graph.name = graph.name();
  Values outputs = scope.import_body(graph);
  for (const std::string& name : options.last_position) keep_last_position(builder, outputs, name);
  module->graph.set_outputs(std::move(outputs));
  warn_of_float16(*module);
  module->index_names();
  return module;
}

}  // namespace onnxlens::onnx
