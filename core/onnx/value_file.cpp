// The `.pb` files of the backend tests.
#include "base/error.h"
#include "ir/convert.h"
#include "onnx/onnx-data.pb.h"
#include "onnx/onnx.h"
#include "onnx/tensor_proto.h"

namespace onnxlens::onnx {
namespace {

Datum read_value(const pb::MapProto& map);

Datum read_value(const pb::TensorProto& tensor) { return read_tensor(tensor, nullptr)->load(); }

Datum read_value(const pb::SequenceProto& sequence) {
  std::vector<Datum> items;
  for (const auto& item : sequence.tensor_values()) items.push_back(read_value(item));
  for (const auto& item : sequence.sequence_values()) items.push_back(read_value(item));
  for (const auto& item : sequence.map_values()) items.push_back(read_value(item));
  if (sequence.sparse_tensor_values_size() + sequence.optional_values_size() > 0) {
    fail(ErrorCode::Unsupported, "a sequence of sparse tensors or optionals is not supported");
  }
  return Datum::sequence(std::move(items));
}

Datum read_value(const pb::MapProto& map) {
  const std::vector<std::string> strings(map.string_keys().begin(), map.string_keys().end());
  const Tensor keys = map.key_type() == pb::TensorProto::STRING
                          ? Tensor::of_strings({std::ssize(strings)}, strings)
                          : Tensor::of_ints({map.keys().data(), static_cast<size_t>(map.keys_size())});
  const Datum values = read_value(map.values());
  // Scalars of one type are held as one tensor.
  const std::span<const Datum> items = values.items();
  if (items.empty() || items[0].kind() != DatumKind::Tensor) return Datum::map(keys, values);
  Tensor joined(items[0].tensor().type(), {std::ssize(items)});
  for (size_t i = 0; i < items.size(); ++i) {
    if (Type::of(items[i]) != Type::tensor(joined.type(), {})) return Datum::map(keys, values);
    joined.row(i).assign(items[i].tensor().bytes());
  }
  return Datum::map(keys, joined.detached());
}

Datum read_value(const pb::OptionalProto& optional) {
  if (optional.has_tensor_value()) return read_value(optional.tensor_value());
  if (optional.has_sequence_value()) return read_value(optional.sequence_value());
  return optional.has_map_value() ? read_value(optional.map_value()) : Datum();
}

template <class Message>
NamedDatum parse(std::string_view bytes, const char* message_name) {
  // As in ModelFile, since the parser leaks when an allocation fails.
  google::protobuf::Arena arena;
  Message& message = *google::protobuf::Arena::CreateMessage<Message>(&arena);
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    reject("the file is not an ONNX {}", message_name);
  return {message.name(), read_value(message)};
}

void write_map(const Datum& datum, pb::MapProto& map);

void write_sequence(const Datum& datum, pb::SequenceProto& sequence) {
  sequence.set_elem_type(pb::SequenceProto::TENSOR);
  if (datum.kind() == DatumKind::Tensor) {
    for (size_t i = 0; i < datum.tensor().size(); ++i)
      write_tensor(datum.tensor().row(i), *sequence.add_tensor_values());
    return;
  }
  for (const Datum& item : datum.items()) {
    if (item.kind() == DatumKind::Sequence) {
      sequence.set_elem_type(pb::SequenceProto::SEQUENCE);
      write_sequence(item, *sequence.add_sequence_values());
    } else if (item.kind() == DatumKind::Map) {
      sequence.set_elem_type(pb::SequenceProto::MAP);
      write_map(item, *sequence.add_map_values());
    } else {
      write_tensor(item.tensor(), *sequence.add_tensor_values());
    }
  }
}

void write_map(const Datum& datum, pb::MapProto& map) {
  const Tensor& keys = datum.keys();
  map.set_key_type(static_cast<int>(keys.type()));
  if (keys.type() == ElementType::String) {
    for (const Text& key : std::span(keys.data<Text>(), keys.size())) map.add_string_keys(std::string(key.view()));
  } else {
    for (const int64_t key : ints_of(keys)) map.add_keys(key);
  }
  write_sequence(datum.values(), *map.mutable_values());
}

template <class Message, class Write>
std::string serialize(const std::string& name, const Write& write) {
  Message message;
  message.set_name(name);
  write(message);
  return serialized(message);
}

}  // namespace

NamedDatum decode_value(std::string_view bytes, std::string_view type) {
  try {
    if (type.starts_with("sequence")) return parse<pb::SequenceProto>(bytes, "SequenceProto");
    if (type.starts_with("map")) return parse<pb::MapProto>(bytes, "MapProto");
    if (type.starts_with("optional")) return parse<pb::OptionalProto>(bytes, "OptionalProto");
    return parse<pb::TensorProto>(bytes, "TensorProto");
  } catch (const Error& error) {
    blame(error, nullptr, ErrorCode::InvalidInput);
  }
}

std::string encode_value(const NamedDatum& value) {
  const Datum& datum = value.datum;
  switch (datum.kind()) {
    case DatumKind::Tensor:
      return serialize<pb::TensorProto>(value.name, [&](auto& proto) { write_tensor(datum.tensor(), proto); });
    case DatumKind::Sequence:
      return serialize<pb::SequenceProto>(value.name, [&](auto& proto) { write_sequence(datum, proto); });
    case DatumKind::Map: return serialize<pb::MapProto>(value.name, [&](auto& proto) { write_map(datum, proto); });
    case DatumKind::None: break;
  }
  return serialize<pb::OptionalProto>(value.name,
                                      [](auto& proto) { proto.set_elem_type(pb::OptionalProto::UNDEFINED); });
}

}  // namespace onnxlens::onnx
