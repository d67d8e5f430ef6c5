#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "base/format.h"
#include "base/function_ref.h"
#include "base/name_index.h"
#include "onnx/onnx-ml.pb.h"

namespace onnxlens::onnx {

namespace pb = ::onnx;

/// As an object, so that argument-dependent lookup does not find the std::format that protobuf's headers bring in.
inline constexpr auto format = [](const char* pattern, const auto&... args) {
  return onnxlens::format(pattern, args...);
};

inline constexpr std::string_view kDefaultDomainAlias = "ai.onnx";

template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

/// Something invalid in a file that was put right as it was read.
struct Repair {
  /// A pattern for `format`, which takes the name.
  const char* cause;
  std::string name;
};

class ModelFile {
 public:
  /// The model-local function that a node calls, or null.
  const pb::FunctionProto* function_for(const pb::NodeProto& node) const;

  /// Protobuf's parser leaks when an allocation fails, unless it is in an arena.
  google::protobuf::Arena arena;
  pb::ModelProto& proto = *google::protobuf::Arena::CreateMessage<pb::ModelProto>(&arena);
  std::shared_ptr<const ByteSource> source;
  std::vector<Repair> repairs;
  /// The ids of nodes whose name another had taken, and for each, that name.
  NameIndex renamed_nodes;
  std::vector<std::string> taken_names;
  NameIndex function_keys;
  NameIndex external_locations;
  /// For each location; null until attached.
  std::vector<std::shared_ptr<const ByteSource>> external_sources;
};

/// The versions that a model or a function imports.
struct Opsets {
  /// Zero for a domain that is not imported.
  int64_t version_of(const std::string& domain) const;

  const Repeated<pb::OperatorSetIdProto>* imports;
  /// For a function, the model's.
  const Opsets* outer = nullptr;
  /// Takes the place of the default domain's, unless zero.
  int64_t forced = 0;
  /// Of a domain that is imported twice, ONNX takes the highest version and onnxruntime the last.
  bool takes_last = false;
};

/// Each of these visits subgraphs too.
void for_each_node(const Repeated<pb::NodeProto>& nodes, FunctionRef<void(const pb::NodeProto&)> visit);
void for_each_tensor(const pb::GraphProto& graph, FunctionRef<void(const pb::TensorProto&)> visit);

}  // namespace onnxlens::onnx
