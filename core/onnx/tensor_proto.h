#pragma once

#include <optional>

#include "ir/constant.h"
#include "ir/type.h"
#include "onnx/model_file.h"

namespace onnxlens::onnx {

/// Checks that the data fits the shape. Data in a file is read only when the constant is loaded. Without a `file`,
/// external data is refused.
ConstantPtr read_tensor(const pb::TensorProto& tensor, const ModelFile* file);
ConstantPtr read_sparse_tensor(const pb::SparseTensorProto& sparse, const ModelFile* file);
/// Sets all fields but the name, with the data inside.
void write_tensor(const Tensor& tensor, pb::TensorProto& proto);

/// None for a tensor stored in the model's own file. Rejects a location that could leave the model's folder.
std::optional<std::string> external_location(const pb::TensorProto& tensor);

Type read_type(const pb::TypeProto& type, SymbolTable& symbols);
/// Unchecked, for showing.
Type declared_type(const pb::TensorProto& tensor);

/// Fails with `limit` past 2 GiB, for which protobuf itself gives an empty string.
std::string serialized(const google::protobuf::MessageLite& message);

}  // namespace onnxlens::onnx
