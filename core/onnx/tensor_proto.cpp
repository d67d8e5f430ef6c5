#include "onnx/tensor_proto.h"

#include <algorithm>
#include <charconv>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "ir/convert.h"
#include "onnx/skeleton.h"

namespace onnxlens::onnx {
namespace {

using enum ElementType;

template <class T>
std::span<const T> span_of(const google::protobuf::RepeatedField<T>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

const std::string* external_entry(const pb::TensorProto& tensor, std::string_view key) {
  const std::string* value = nullptr;
  for (const pb::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == key) value = &entry.value();
  }
  return value;
}

std::optional<int64_t> external_number(const pb::TensorProto& tensor, const char* key) {
  const std::string* text = external_entry(tensor, key);
  if (!text) return std::nullopt;
  int64_t number = -1;
  const char* end = text->data() + text->size();
  if (std::from_chars(text->data(), end, number).ptr != end || number < 0) {
    reject("its external data has the {} {q}, which is not a count of bytes", key, *text);
  }
  return number;
}

bool stays_in_folder(std::string path) {
  std::ranges::replace(path, '\\', '/');
  const bool is_absolute = path.starts_with('/') || path.find(":/") != std::string::npos || path.find(':') == 1;
  return !path.empty() && !is_absolute && path.find('\0') == std::string::npos &&
         ("/" + path + "/").find("/../") == std::string::npos;
}

size_t stored_bytes(const Tensor& shape) {
  const size_t bits = traits(shape.type()).bits;
  return bits < 8 ? ceil_div(shape.size(), 8 / bits) : shape.byte_size();
}

void check_amount(int64_t found, size_t wanted, const char* unit, const Tensor& shape) {
  if (found != static_cast<int64_t>(wanted)) reject("it holds {} {}, but {} needs {}", found, unit, shape, wanted);
}

/// From bytes as `raw_data` holds them, which `fill` supplies.
Tensor from_stored(const Tensor& shape, FunctionRef<void(std::span<std::byte>)> fill) {
  Tensor tensor(shape.type(), shape.dims());
  const bool is_packed = traits(shape.type()).bits < 8;
  Tensor stored = is_packed ? Tensor(Uint8, {static_cast<int64_t>(stored_bytes(shape))}) : tensor;
  if (tensor.size() > 0) fill({stored.bytes(), stored.byte_size()});
  if (is_packed) unpack_narrow(shape.type(), stored.data<uint8_t>(), tensor.size(), tensor.data<uint8_t>());
  if (shape.type() == Bool) {
    for (uint8_t& flag : std::span(tensor.data<uint8_t>(), tensor.size())) flag = static_cast<uint8_t>(flag != 0);
  }
  return tensor;
}

/// Each item of a typed field holds one element, one part of a complex number, or one byte of a packed type, in its
/// low bytes.
template <class T>
Tensor from_field(const Tensor& shape, std::span<const T> items) {
  const size_t width = std::min(sizeof(T), element_size(shape.type()));
  check_amount(std::ssize(items), stored_bytes(shape) / width, "values", shape);
  return from_stored(shape, [&](std::span<std::byte> bytes) {
    for (size_t i = 0; i < items.size(); ++i) std::memcpy(&bytes[i * width], &items[i], width);
  });
}

Tensor read_inline(const pb::TensorProto& tensor, const Tensor& shape) {
  if (shape.type() == String) {
    check_amount(tensor.string_data_size(), shape.size(), "strings", shape);
    return Tensor::of_strings(shape.dims(), std::vector(tensor.string_data().begin(), tensor.string_data().end()));
  }
  if (!tensor.raw_data().empty()) {
    check_amount(std::ssize(tensor.raw_data()), stored_bytes(shape), "bytes", shape);
    return from_stored(
        shape, [&](std::span<std::byte> bytes) { std::memcpy(bytes.data(), tensor.raw_data().data(), bytes.size()); });
  }
  switch (shape.type()) {
    case Float32:
    case Complex64: return from_field(shape, span_of(tensor.float_data()));
    case Float64:
    case Complex128: return from_field(shape, span_of(tensor.double_data()));
    case Int64: return from_field(shape, span_of(tensor.int64_data()));
    case Uint32:
    case Uint64: return from_field(shape, span_of(tensor.uint64_data()));
    default: return from_field(shape, span_of(tensor.int32_data()));
  }
}

ConstantPtr read_range(const pb::TensorProto& tensor, const Tensor& shape, const ModelFile& file) {
  std::shared_ptr<const ByteSource> source = file.source;
  const std::optional<std::string> location = external_location(tensor);
  if (location) {
    const std::optional<size_t> index = file.external_locations.find(*location);
    source = index ? file.external_sources[*index] : nullptr;
    if (!source) fail(ErrorCode::Io, "its external data file {q} was not given", *location);
  }
  const bool is_floats = external_number(tensor, kEmbeddedKey) == pb::TensorProto::kFloatDataFieldNumber;
  if (shape.type() == String || (is_floats && shape.type() != Float32 && shape.type() != Complex64)) {
    reject("its data is not stored as {} must be", shape.type());
  }
  const int64_t offset = external_number(tensor, "offset").value_or(0);
  const auto length = static_cast<int64_t>(stored_bytes(shape));
  check_amount(external_number(tensor, "length").value_or(length), stored_bytes(shape), "bytes", shape);
  if (offset > source->size() - length) {
    reject("it needs {} bytes at offset {} of the external data file {q}, which has only {}; the file may be cut off",
           length, offset, location.value_or(""), source->size());
  }
  const Constant::Recipe recipe = [source, offset, shape] {
    return from_stored(shape, [&](std::span<std::byte> bytes) { source->read(offset, bytes); });
  };
  // Shapes and axes must be in memory for folding to compute with them.
  constexpr int64_t kSmallBytes = 1024;
  if (length <= kSmallBytes) return Constant::of(recipe());
  return std::make_shared<const Constant>(shape.type(), shape.dims(), recipe);
}

Tensor checked_shape(int data_type, std::span<const int64_t> dims) {
  const std::optional<ElementType> type = element_type_numbered(data_type);
  if (!type)
    fail(data_type > 0 ? ErrorCode::Unsupported : ErrorCode::InvalidModel, "its element type, {}, is not known",
         data_type);
  if (std::ssize(dims) > limits().rank) {
    fail(ErrorCode::Limit, "rank {} passes the limit of {} (limits.rank)", dims.size(), limits().rank);
  }
  return {*type, Dims(dims), nullptr};
}

[[noreturn]] void blame_tensor(const Error& error, const pb::TensorProto& tensor) {
  fail(error.code, "tensor {q}: {}", tensor.name(), error.message);
}

Tensor densify(const Tensor& shape, const Tensor& values, const Dims& indices) {
  // Indices are either flat, or one for each axis.
  const bool is_flat = indices.size() == values.size();
  if (!is_flat && static_cast<int64_t>(indices.size()) != checked_mul(values.size(), shape.rank())) {
    reject("it has {} values but {} indices", values.size(), indices.size());
  }
  const Dims bounds = is_flat ? Dims{static_cast<int64_t>(shape.size())} : shape.dims();
  const size_t size = element_size(shape.type());
  Tensor dense = Tensor::zeros(shape.type(), shape.dims());
  const int64_t* index = indices.begin();
  for (size_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t bound : bounds) {
      if (*index < 0 || *index >= bound) reject("its index {} is outside shape {}", *index, shape.dims());
      position = position * bound + *index++;
    }
    std::memcpy(dense.bytes() + static_cast<size_t>(position) * size, values.bytes() + i * size, size);
  }
  return dense.detached();
}

}  // namespace

std::optional<std::string> external_location(const pb::TensorProto& tensor) {
  if (tensor.data_location() != pb::TensorProto::EXTERNAL || external_entry(tensor, kEmbeddedKey)) return std::nullopt;
  const std::string* location = external_entry(tensor, "location");
  if (!location || !stays_in_folder(*location)) {
    reject("tensor {q}: its external data location {q} must be a relative path inside the model's folder",
           tensor.name(), location ? *location : std::string());
  }
  return *location;
}

ConstantPtr read_tensor(const pb::TensorProto& tensor, const ModelFile* file) {
  try {
    const Tensor shape = checked_shape(tensor.data_type(), span_of(tensor.dims()));
    if (tensor.has_segment()) fail(ErrorCode::Unsupported, "it is stored in segments");
    if (tensor.data_location() != pb::TensorProto::EXTERNAL && !external_entry(tensor, kEmbeddedKey)) {
      return Constant::of(read_inline(tensor, shape));
    }
    if (!file) fail(ErrorCode::Unsupported, "its data is in another file");
    return read_range(tensor, shape, *file);
  } catch (const Error& error) {
    blame_tensor(error, tensor);
  }
}

ConstantPtr read_sparse_tensor(const pb::SparseTensorProto& sparse, const ModelFile* file) {
  const Tensor values = read_tensor(sparse.values(), file)->load();
  const Tensor indices = values.size() > 0 ? read_tensor(sparse.indices(), file)->load() : Tensor::of_ints({});
  try {
    return Constant::of(
        densify(checked_shape(sparse.values().data_type(), span_of(sparse.dims())), values, ints_of(indices)));
  } catch (const Error& error) {
    blame_tensor(error, sparse.values());
  }
}

void write_tensor(const Tensor& tensor, pb::TensorProto& proto) {
  const std::string name = proto.name();
  proto.Clear();
  proto.set_name(name);
  proto.set_data_type(static_cast<int>(tensor.type()));
  for (const int64_t dim : tensor.dims()) proto.add_dims(dim);
  if (tensor.type() == String) {
    for (const Text& text : std::span(tensor.data<Text>(), tensor.size()))
      proto.add_string_data(std::string(text.view()));
    return;
  }
  std::string& raw = *proto.mutable_raw_data();
  raw.assign(tensor.data<char>(), stored_bytes(tensor));
  if (traits(tensor.type()).bits < 8) {
    pack_narrow(tensor.type(), tensor.data<uint8_t>(), tensor.size(), reinterpret_cast<uint8_t*>(raw.data()));
  }
}

std::string serialized(const google::protobuf::MessageLite& message) {
  const size_t size = message.ByteSizeLong();
  if (size > INT32_MAX) fail(ErrorCode::Limit, "the file would have {} bytes, past protobuf's limit of 2 GiB", size);
  return message.SerializeAsString();
}

Type declared_type(const pb::TensorProto& tensor) {
  Dims dims(span_of(tensor.dims()));
  for (int64_t& dim : dims) dim = std::max(dim, kUnknownDim);
  return Type::tensor(element_type_numbered(tensor.data_type()).value_or(Unknown), std::move(dims));
}

Type read_type(const pb::TypeProto& type, SymbolTable& symbols) {
  const auto element = [](int number) { return element_type_numbered(number).value_or(Unknown); };
  if (type.has_sequence_type()) return Type::sequence(read_type(type.sequence_type().elem_type(), symbols));
  if (type.has_optional_type()) return Type::optional(read_type(type.optional_type().elem_type(), symbols));
  if (type.has_map_type())
    return Type::map(element(type.map_type().key_type()), read_type(type.map_type().value_type(), symbols));
  if (!type.has_tensor_type()) return {};
  Type result = Type::tensor(element(type.tensor_type().elem_type()));
  result.has_rank = type.tensor_type().has_shape();
  for (const pb::TensorShapeProto::Dimension& dim : type.tensor_type().shape().dim()) {
    // Some exporters write -1 for a size that may vary.
    result.dims.push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value()
                                                                      : symbols.fresh(dim.dim_param()));
  }
  return result;
}

}  // namespace onnxlens::onnx
