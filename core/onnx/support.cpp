#include "onnx/support.h"

#include "base/error.h"
#include "base/limits.h"
#include "onnx/converter.h"

namespace onnxlens::onnx {
namespace {

std::string reason_for(const pb::NodeProto& node, int64_t version) {
  if (node.domain() == "com.microsoft.nchwc" || node.domain() == "com.ms.internal.nhwc") {
    return "onnxruntime saved the model for one kind of CPU, with NCHWc or NHWC operators; use the original file, or "
           "save it again with the optimisation level ORT_ENABLE_EXTENDED (for convert_onnx_models_to_ort, leave out "
           "--target_platform amd64)";
  }
  if (node.op_type() == "EPContext") return "it holds code compiled for one device; use the original file";
  if (version <= 0) return "the model does not import its domain";
  if (find_converter(node.domain(), node.op_type(), kNewestOpset)) return "it does not exist in an opset this old";
  if (node.op_type() == "ImageDecoder")
    return "image codecs are left to the host; decode the image and feed its pixels";
  if (node.op_type() == "Gradient") return "onnxlens runs graphs but does not differentiate them";
  return "onnxlens has no such operator";
}

class Survey {
 public:
  Survey(const ModelFile& file, const Opsets& model_opsets) : file_(&file), model_opsets_(&model_opsets) {}

  /// A node of the main graph, with the functions that it calls.
  void visit(const pb::NodeProto& node) {
    note(node, *model_opsets_, node.name());
    while (!called_.empty()) {
      const pb::FunctionProto& function = *called_.back();
      called_.pop_back();
      const Opsets own{.imports = &function.opset_import(), .outer = model_opsets_};
      for_each_node(function.node(), [&](const pb::NodeProto& inner) { note(inner, own, node.name()); });
    }
  }

  std::vector<UnsupportedOperator> found;

 private:
  void note(const pb::NodeProto& node, const Opsets& opsets, const std::string& blamed) {
    if (const pb::FunctionProto* function = file_->function_for(node)) {
      if (functions_seen_.add(format("{q}{q}{q}", node.domain(), node.op_type(), node.overload())))
        called_.push_back(function);
      return;
    }
    const int64_t version = opsets.version_of(node.domain());
    if (find_converter(node.domain(), node.op_type(), version)) return;
    const size_t index = operators_seen_.number(format("{q}{q}{}", node.domain(), node.op_type(), version));
    if (index == found.size()) found.push_back({node.op_type(), node.domain(), version, {}, reason_for(node, version)});
    std::vector<std::string>& nodes = found[index].nodes;
    if (nodes.empty() || nodes.back() != blamed) nodes.push_back(blamed);
  }

  const ModelFile* file_;
  const Opsets* model_opsets_;
  std::vector<const pb::FunctionProto*> called_;
  NameIndex functions_seen_;
  NameIndex operators_seen_;
};

}  // namespace

std::vector<UnsupportedOperator> find_unsupported(const ModelFile& file, const Opsets& opsets) {
  Survey survey(file, opsets);
  for_each_node(file.proto.graph().node(), [&](const pb::NodeProto& node) { survey.visit(node); });
  return std::move(survey.found);
}

void refuse_unsupported(const std::vector<UnsupportedOperator>& operators) {
  if (operators.empty()) return;
  std::string message =
      format("the model uses {} unsupported operator{}:", operators.size(), operators.size() > 1 ? "s" : "");
  for (const UnsupportedOperator& entry : operators) {
    message += format("\n  {q} (domain {q}, version {}) in node{} {}: {}", entry.op,
                      entry.domain.empty() ? std::string("ai.onnx") : entry.domain, entry.version,
                      entry.nodes.size() > 1 ? "s" : "", list_names(entry.nodes, 5), entry.reason);
  }
  Error error(ErrorCode::Unsupported, std::move(message));
  error.node = operators.front().nodes.front();
  throw std::move(error);
}

}  // namespace onnxlens::onnx
