#include "session/model.h"

#include "base/work.h"
#include "ir/folding_cache.h"
#include "onnx/onnx.h"
#include "ops/math/cast.h"
#include "session/compiled_program.h"

namespace onnxlens {

Model::Model(std::shared_ptr<const ByteSource> source) : file_(onnx::read_model(std::move(source))) {}

std::vector<std::string> Model::external_files() const { return onnx::external_files(*file_); }

void Model::attach(const std::string& location, std::shared_ptr<const ByteSource> source) {
  onnx::attach_external(*file_, location, std::move(source));
}

std::string Model::describe() const { return onnx::describe_model(*file_); }
std::string Model::graph() const { return onnx::describe_graph(*file_); }

Tensor Model::weight(const std::string& name, const std::optional<std::string>& graph) const {
  return onnx::read_weight(*file_, name, graph);
}

Tensor Model::attribute(const std::string& node_id, const std::string& name) const {
  return onnx::read_attribute(*file_, node_id, name);
}

std::string Model::extract(const std::vector<std::string>& nodes, const std::vector<BoundaryValue>& inputs,
                           const std::vector<BoundaryValue>& outputs) const {
  return onnx::extract_model(*file_, nodes, inputs, outputs);
}

std::shared_ptr<Program> Model::convert(const ConvertOptions& options) const {
  const WorkBudget budget;
  const FoldingCache cache;
  return compile_program(onnx::import_model(*file_, options), options);
}

NamedDatum decode_value(std::string_view bytes, std::string_view type) { return onnx::decode_value(bytes, type); }
std::string encode_value(const NamedDatum& value) { return onnx::encode_value(value); }

Tensor cast_tensor(const Tensor& tensor, ElementType type) {
  try {
    return apply(*cast_op(type), {tensor});
  } catch (const Error& error) {
    blame(error, nullptr, ErrorCode::InvalidInput);
  }
}

}  // namespace onnxlens
