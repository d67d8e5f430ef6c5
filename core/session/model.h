#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "session/options.h"
#include "session/program.h"
#include "tensor/datum.h"

namespace onnxlens {

namespace onnx {
class ModelFile;
}

/// A parsed ONNX file. Its large weights stay in the source until a program needs them.
class Model {
 public:
  explicit Model(std::shared_ptr<const ByteSource> source);

  /// The locations of external data, each checked to be a relative path that does not leave the model's folder.
  std::vector<std::string> external_files() const;
  void attach(const std::string& location, std::shared_ptr<const ByteSource> source);

  /// JSON: `{ inputs, outputs, unsupported, metadata }`.
  std::string describe() const;
  /// JSON: the ONNX graph.
  std::string graph() const;
  /// An initializer, or the output of a Constant node. `graph` is as in `Trace::value`.
  Tensor weight(const std::string& name, const std::optional<std::string>& graph = std::nullopt) const;
  /// A number, a string, a list of either or a tensor, whole.
  Tensor attribute(const std::string& node_id, const std::string& name) const;
  /// A self-contained ONNX file of these nodes, of one graph and those around it, with the initializers that they read.
  std::string extract(const std::vector<std::string>& nodes, const std::vector<BoundaryValue>& inputs,
                      const std::vector<BoundaryValue>& outputs) const;

  /// The program may outlive the model.
  std::shared_ptr<Program> convert(const ConvertOptions& options) const;

 private:
  std::shared_ptr<onnx::ModelFile> file_;
};

/// Reads a `.pb` file of the backend tests. `type` is as in a model's description, and says which message it holds.
NamedDatum decode_value(std::string_view bytes, std::string_view type);
std::string encode_value(const NamedDatum& value);

/// As ONNX's Cast with its default attributes.
Tensor cast_tensor(const Tensor& tensor, ElementType type);

}  // namespace onnxlens
