#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.h"
#include "ir/module.h"
#include "onnx/options.h"

// All that the layers below need of ONNX, with no protobuf in it.
namespace onnxlens::onnx {

class ModelFile;

/// Parses the file, leaving large weights in it, gives each node a unique name and sorts the nodes.
std::shared_ptr<ModelFile> read_model(std::shared_ptr<const ByteSource> source);
std::vector<std::string> external_files(const ModelFile& file);
void attach_external(ModelFile& file, const std::string& location, std::shared_ptr<const ByteSource> source);

std::unique_ptr<Module> import_model(const ModelFile& file, const ImportOptions& options);

std::string describe_model(const ModelFile& file);
std::string describe_graph(const ModelFile& file);
/// Without the id of a `graph`, the name must be of the main graph, or of one other alone.
Tensor read_weight(const ModelFile& file, const std::string& name, const std::optional<std::string>& graph);
Tensor read_attribute(const ModelFile& file, const std::string& node_id, const std::string& name);
std::string extract_model(const ModelFile& file, const std::vector<std::string>& nodes,
                          const std::vector<BoundaryValue>& inputs, const std::vector<BoundaryValue>& outputs);

NamedDatum decode_value(std::string_view bytes, std::string_view type);
std::string encode_value(const NamedDatum& value);

}  // namespace onnxlens::onnx
