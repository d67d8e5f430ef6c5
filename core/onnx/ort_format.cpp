// The schema is onnxruntime's core/flatbuffers/schema/ort.fbs. Nearly every field of it has a twin in onnx.proto, so a
// table of the pairs does most of the work.
#include "onnx/ort_format.h"

#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "onnx/flat_buffer.h"
#include "onnx/model_file.h"
#include "onnx/skeleton.h"

namespace onnxlens::onnx {
namespace {

enum class Table : uint8_t {
  Model,
  Opset,
  Entry,
  Graph,
  Node,
  Attribute,
  Tensor,
  SparseTensor,
  ValueInfo,
  Type,
  TensorType,
  SequenceType,
  MapType,
  Shape,
  Dimension
};

enum class Form : uint8_t {
  Int32,
  Int64,
  Float,
  Text,
  Message,
  Int64List,
  FloatList,
  TextList,
  MessageList,
  RawData,
  /// A graph's inputs or outputs are only names, whose types are among those of all its values.
  ValueNames,
  /// One member of a type's union. The slot before it says which is present.
  TypeChoice,
  /// A size or a symbol, in a table of its own.
  Extent
};

struct Field {
  Table table;
  /// Its place in ort.fbs.
  uint8_t slot;
  Form form;
  /// Its number in onnx.proto.
  uint8_t number;
  Table inner = {};
};

using enum Form;

constexpr int kValuesSlot = 1;

constexpr std::array kFields = std::to_array<Field>({
    {Table::Model, 0, Int64, pb::ModelProto::kIrVersionFieldNumber},
    {Table::Model, 1, MessageList, pb::ModelProto::kOpsetImportFieldNumber, Table::Opset},
    {Table::Model, 2, Text, pb::ModelProto::kProducerNameFieldNumber},
    {Table::Model, 3, Text, pb::ModelProto::kProducerVersionFieldNumber},
    {Table::Model, 4, Text, pb::ModelProto::kDomainFieldNumber},
    {Table::Model, 5, Int64, pb::ModelProto::kModelVersionFieldNumber},
    {Table::Model, 6, Text, pb::ModelProto::kDocStringFieldNumber},
    {Table::Model, 7, Message, pb::ModelProto::kGraphFieldNumber, Table::Graph},
    {Table::Model, 9, MessageList, pb::ModelProto::kMetadataPropsFieldNumber, Table::Entry},
    {Table::Opset, 0, Text, pb::OperatorSetIdProto::kDomainFieldNumber},
    {Table::Opset, 1, Int64, pb::OperatorSetIdProto::kVersionFieldNumber},
    {Table::Entry, 0, Text, pb::StringStringEntryProto::kKeyFieldNumber},
    {Table::Entry, 1, Text, pb::StringStringEntryProto::kValueFieldNumber},
    {Table::Graph, 0, MessageList, pb::GraphProto::kInitializerFieldNumber, Table::Tensor},
    {Table::Graph, kValuesSlot, MessageList, pb::GraphProto::kValueInfoFieldNumber, Table::ValueInfo},
    {Table::Graph, 2, MessageList, pb::GraphProto::kNodeFieldNumber, Table::Node},
    {Table::Graph, 5, ValueNames, pb::GraphProto::kInputFieldNumber},
    {Table::Graph, 6, ValueNames, pb::GraphProto::kOutputFieldNumber},
    {Table::Graph, 7, MessageList, pb::GraphProto::kSparseInitializerFieldNumber, Table::SparseTensor},
    {Table::Node, 0, Text, pb::NodeProto::kNameFieldNumber},
    {Table::Node, 1, Text, pb::NodeProto::kDocStringFieldNumber},
    {Table::Node, 2, Text, pb::NodeProto::kDomainFieldNumber},
    {Table::Node, 5, Text, pb::NodeProto::kOpTypeFieldNumber},
    {Table::Node, 8, TextList, pb::NodeProto::kInputFieldNumber},
    {Table::Node, 9, TextList, pb::NodeProto::kOutputFieldNumber},
    {Table::Node, 10, MessageList, pb::NodeProto::kAttributeFieldNumber, Table::Attribute},
    {Table::Attribute, 0, Text, pb::AttributeProto::kNameFieldNumber},
    {Table::Attribute, 2, Int32, pb::AttributeProto::kTypeFieldNumber},
    {Table::Attribute, 3, Float, pb::AttributeProto::kFFieldNumber},
    {Table::Attribute, 4, Int64, pb::AttributeProto::kIFieldNumber},
    {Table::Attribute, 5, Text, pb::AttributeProto::kSFieldNumber},
    {Table::Attribute, 6, Message, pb::AttributeProto::kTFieldNumber, Table::Tensor},
    {Table::Attribute, 7, Message, pb::AttributeProto::kGFieldNumber, Table::Graph},
    {Table::Attribute, 8, FloatList, pb::AttributeProto::kFloatsFieldNumber},
    {Table::Attribute, 9, Int64List, pb::AttributeProto::kIntsFieldNumber},
    {Table::Attribute, 10, TextList, pb::AttributeProto::kStringsFieldNumber},
    {Table::Tensor, 0, Text, pb::TensorProto::kNameFieldNumber},
    {Table::Tensor, 2, Int64List, pb::TensorProto::kDimsFieldNumber},
    {Table::Tensor, 3, Int32, pb::TensorProto::kDataTypeFieldNumber},
    {Table::Tensor, 4, RawData, pb::TensorProto::kRawDataFieldNumber},
    {Table::Tensor, 5, TextList, pb::TensorProto::kStringDataFieldNumber},
    {Table::SparseTensor, 0, Message, pb::SparseTensorProto::kValuesFieldNumber, Table::Tensor},
    {Table::SparseTensor, 1, Message, pb::SparseTensorProto::kIndicesFieldNumber, Table::Tensor},
    {Table::SparseTensor, 2, Int64List, pb::SparseTensorProto::kDimsFieldNumber},
    {Table::ValueInfo, 0, Text, pb::ValueInfoProto::kNameFieldNumber},
    {Table::ValueInfo, 2, Message, pb::ValueInfoProto::kTypeFieldNumber, Table::Type},
    {Table::Type, 2, TypeChoice, pb::TypeProto::kTensorTypeFieldNumber, Table::TensorType},
    {Table::Type, 2, TypeChoice, pb::TypeProto::kSequenceTypeFieldNumber, Table::SequenceType},
    {Table::Type, 2, TypeChoice, pb::TypeProto::kMapTypeFieldNumber, Table::MapType},
    {Table::TensorType, 0, Int32, pb::TypeProto::Tensor::kElemTypeFieldNumber},
    {Table::TensorType, 1, Message, pb::TypeProto::Tensor::kShapeFieldNumber, Table::Shape},
    {Table::SequenceType, 0, Message, pb::TypeProto::Sequence::kElemTypeFieldNumber, Table::Type},
    {Table::MapType, 0, Int32, pb::TypeProto::Map::kKeyTypeFieldNumber},
    {Table::MapType, 1, Message, pb::TypeProto::Map::kValueTypeFieldNumber, Table::Type},
    {Table::Shape, 0, MessageList, pb::TensorShapeProto::kDimFieldNumber, Table::Dimension},
    {Table::Dimension, 0, Extent, 0},
});

/// One protobuf message, as it is written.
struct Wire {
  enum Type : uint8_t { kVarint = 0, kDelimited = 2 };

  void add_integer(int number, int64_t value) {
    append_varint(bytes, number << 3 | kVarint);
    append_varint(bytes, value);
  }
  void add_bytes(int number, const std::string& payload) {
    append_varint(bytes, number << 3 | kDelimited);
    append_varint(bytes, payload.size());
    bytes += payload;
  }
  void add_float(int number, const std::string& payload) {
    constexpr int kFixed32 = 5;
    append_varint(bytes, number << 3 | kFixed32);
    bytes += payload;
  }

  std::string bytes;
};

class Translator {
 public:
  explicit Translator(const ByteSource& source) : file_(source) {}

  std::string model() {
    constexpr int kVersionSlot = 0;
    constexpr int kModelSlot = 1;
    constexpr char kNewestVersion = '6';
    const std::string version = file_.text(file_.field(file_.root(), kVersionSlot));
    const int64_t model = file_.field(file_.root(), kModelSlot);
    if (model == 0 || version.empty()) reject("it is damaged, or holds no model");
    if (version.size() > 1 || version[0] > kNewestVersion) {
      fail(ErrorCode::Unsupported, "its version is {q}, and 6 is the newest supported; use the .onnx file instead",
           version);
    }
    return message(Table::Model, file_.follow(model));
  }

 private:
  std::string message(Table kind, int64_t table) {
    // A subgraph is three tables below its parent, and its types a few more.
    if (++depth_ > 3 * limits().nesting + 16)
      fail(ErrorCode::Limit, "subgraphs or types nest deeper than the limit of {} (limits.nesting)", limits().nesting);
    Wire out;
    for (const Field& field : kFields) {
      const int64_t position = field.table == kind ? file_.field(table, field.slot) : 0;
      if (position != 0) translate(field, table, position, out);
    }
    --depth_;
    return std::move(out.bytes);
  }

  void translate(const Field& field, int64_t table, int64_t position, Wire& out) {
    switch (field.form) {
      case Int32: return out.add_integer(field.number, file_.scalar<int32_t>(position));
      case Int64: {
        // onnxruntime writes the largest integer for a version that a model does not state.
        const auto value = file_.scalar<int64_t>(position);
        if (field.table != Table::Model || value != INT64_MAX) out.add_integer(field.number, value);
        return;
      }
      case Float: return out.add_float(field.number, file_.bytes(position, sizeof(float)));
      case Text: return out.add_bytes(field.number, file_.text(position));
      case TypeChoice: {
        const int member = static_cast<int>(field.inner) - static_cast<int>(Table::Type);
        if (file_.scalar<uint8_t>(file_.field(table, field.slot - 1)) != member) return;
        [[fallthrough]];
      }
      case Message: return out.add_bytes(field.number, message(field.inner, file_.follow(position)));
      case Int64List: return translate_list(field, Int64, position, out);
      case FloatList: return translate_list(field, Float, position, out);
      case TextList: return translate_list(field, Text, position, out);
      case MessageList: return translate_list(field, Message, position, out);
      case RawData: return translate_raw_data(field, position, out);
      case ValueNames: return translate_value_names(field, table, position, out);
      case Extent: return translate_extent(file_.follow(position), out);
    }
  }

  void translate_list(Field field, Form item_form, int64_t position, Wire& out) {
    field.form = item_form;
    const int item_size = item_form == Int64 ? 8 : 4;
    const FlatBuffer::Items items = file_.items(position, item_size);
    for (int64_t i = 0; i < items.count; ++i) translate(field, 0, items.first + i * item_size, out);
  }

  void translate_raw_data(const Field& field, int64_t position, Wire& out) {
    const FlatBuffer::Items data = file_.items(position, 1);
    if (data.count <= kLargestInlineField) return out.add_bytes(field.number, file_.bytes(data.first, data.count));
    out.bytes += embedded_range(field.number, data.first, data.count);
  }

  void translate_value_names(const Field& field, int64_t graph, int64_t position, Wire& out) {
    NameIndex names;
    std::vector<int64_t> tables;
    const FlatBuffer::Items values = file_.items(file_.field(graph, kValuesSlot), 4);
    for (int64_t i = 0; i < values.count; ++i) {
      const int64_t table = file_.follow(values.first + 4 * i);
      if (names.add(file_.text(file_.field(table, 0)))) tables.push_back(table);
    }
    const FlatBuffer::Items wanted = file_.items(position, 4);
    for (int64_t i = 0; i < wanted.count; ++i) {
      const std::string name = file_.text(wanted.first + 4 * i);
      const std::optional<size_t> index = names.find(name);
      if (!index) reject("it is damaged: the input or output {q} is not among its values", name);
      out.add_bytes(field.number, message(Table::ValueInfo, tables[*index]));
    }
  }

  void translate_extent(int64_t table, Wire& out) {
    using Dimension = pb::TensorShapeProto::Dimension;
    enum Kind : uint8_t { kUnknown, kSize, kSymbol };
    // The kind is the first field, and is also the slot of the one that it selects.
    const auto kind = file_.scalar<uint8_t>(file_.field(table, 0));
    const int64_t position = file_.field(table, kind);
    if (kind == kSize) out.add_integer(Dimension::kDimValueFieldNumber, file_.scalar<int64_t>(position));
    if (kind == kSymbol) out.add_bytes(Dimension::kDimParamFieldNumber, file_.text(position));
  }

  FlatBuffer file_;
  int64_t depth_ = 0;
};

}  // namespace

bool is_ort_format(const ByteSource& source) {
  // The file starts with the root's small offset. Its high byte of 0 rules out a protobuf whose producer is "ORTM".
  constexpr std::string_view kMark("\0ORTM", 5);
  std::string head(kMark.size(), ' ');
  if (source.size() >= 8) source.read(3, std::as_writable_bytes(std::span(head)));
  return head == kMark;
}

std::string read_ort_skeleton(const ByteSource& source) {
  try {
    return Translator(source).model();
  } catch (const Error& error) {
    fail(error.code, "not a readable .ort model: {}", error.message);
  }
}

}  // namespace onnxlens::onnx
