#include "onnx/skeleton.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/limits.h"
#include "onnx/model_file.h"

namespace onnxlens::onnx {
namespace {

namespace io = google::protobuf::io;
using google::protobuf::internal::WireFormatLite;

enum class Message : uint8_t { Model, Graph, Node, Attribute, Tensor };

struct Nesting {
  Message outer;
  int field;
  Message inner;
};

constexpr std::array kWaysToWeights = std::to_array<Nesting>({
    {Message::Model, pb::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Graph, pb::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, pb::GraphProto::kInitializerFieldNumber, Message::Tensor},
    {Message::Node, pb::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, pb::AttributeProto::kTFieldNumber, Message::Tensor},
    {Message::Attribute, pb::AttributeProto::kGFieldNumber, Message::Graph},
});

/// Offsets in the file, which protobuf bounds at 2 GiB.
struct Range {
  int begin;
  int end;
};

struct LargeField {
  uint32_t tag;
  int begin;
  Range payload;
};

class RangeStream final : public io::CopyingInputStream {
 public:
  RangeStream(const ByteSource& source, Range range) : source_(&source), rest_(range) {}

  int Read(void* buffer, int size) override {
    const int begin = rest_.begin;
    size = Skip(size);
    source_->read(begin, {static_cast<std::byte*>(buffer), static_cast<size_t>(size)});
    return size;
  }

  int Skip(int count) override {
    count = std::min(count, rest_.end - rest_.begin);
    rest_.begin += count;
    return count;
  }

 private:
  const ByteSource* source_;
  Range rest_;
};

class Walker {
 public:
  explicit Walker(const ByteSource& source) : source_(&source) {}

  std::string strip(Message message, Range range, int depth) {
    // A subgraph is three messages below its parent.
    if (depth > 3 * limits().nesting + 4) {
      fail(ErrorCode::Limit, "subgraphs nest deeper than the limit of {} (limits.nesting)", limits().nesting);
    }
    int data_fields = 0;
    const std::vector<LargeField> fields = scan(range, data_fields);
    if (problem == Skeleton::Problem::CutOff && depth > 0) problem = Skeleton::Problem::Malformed;
    std::string out;
    for (const LargeField& field : fields) {
      if (problem != Skeleton::Problem::None) return out;
      const int number = WireFormatLite::GetTagFieldNumber(field.tag);
      const auto way = std::ranges::find_if(
          kWaysToWeights, [&](const Nesting& nesting) { return nesting.outer == message && nesting.field == number; });
      // Protobuf would merge data that comes in several fields, so that stays for it to parse.
      const bool is_weight = message == Message::Tensor && is_data_field(number) && data_fields == 1;
      if (way == kWaysToWeights.end() && !is_weight) continue;
      copy({std::exchange(range.begin, field.payload.end), field.begin}, out);
      const std::string replacement =
          is_weight ? embedded_range(number, field.payload.begin, field.payload.end - field.payload.begin)
                    : strip(way->inner, field.payload, depth + 1);
      if (!is_weight) {
        append_varint(out, field.tag);
        append_varint(out, replacement.size());
      }
      out += replacement;
    }
    if (problem == Skeleton::Problem::None) copy(range, out);
    return out;
  }

  Skeleton::Problem problem = Skeleton::Problem::None;

 private:
  /// Packed floats have the same bytes as raw data.
  static bool is_data_field(int number) {
    return number == pb::TensorProto::kRawDataFieldNumber || number == pb::TensorProto::kFloatDataFieldNumber;
  }

  std::vector<LargeField> scan(Range range, int& data_fields) {
    RangeStream stream(*source_, range);
    io::CopyingInputStreamAdaptor buffered(&stream, kLargestInlineField);
    io::CodedInputStream input(&buffered);
    const auto position = [&] { return range.begin + input.CurrentPosition(); };
    std::vector<LargeField> fields;
    while (position() < range.end) {
      const int begin = position();
      const uint32_t tag = input.ReadTag();
      if (is_data_field(WireFormatLite::GetTagFieldNumber(tag))) ++data_fields;
      const bool has_length = WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_LENGTH_DELIMITED;
      int length = 0;
      const bool is_read = has_length ? input.ReadVarintSizeAsInt(&length) : WireFormatLite::SkipField(&input, tag);
      if (!is_read || length > range.end - position()) {
        problem = is_read || position() == range.end ? Skeleton::Problem::CutOff : Skeleton::Problem::Malformed;
        return {};
      }
      if (length > kLargestInlineField) fields.push_back({tag, begin, {position(), position() + length}});
      input.Skip(length);
    }
    return fields;
  }

  void copy(Range range, std::string& out) const {
    const auto length = static_cast<size_t>(range.end - range.begin);
    if (length == 0) return;
    out.resize(out.size() + length);
    source_->read(range.begin, std::as_writable_bytes(std::span(out).last(length)));
  }

  const ByteSource* source_;
};

}  // namespace

void append_varint(std::string& out, uint64_t value) {
  std::array<uint8_t, 10> bytes{};
  const uint8_t* end = io::CodedOutputStream::WriteVarint64ToArray(value, bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), end - bytes.data());
}

std::string embedded_range(int field_number, int64_t offset, int64_t length) {
  google::protobuf::Arena arena;
  pb::TensorProto& reference = *google::protobuf::Arena::CreateMessage<pb::TensorProto>(&arena);
  const auto add = [&](const char* key, int64_t value) {
    pb::StringStringEntryProto* entry = reference.add_external_data();
    // Not `set_key`: if its allocation failed, the arena would destroy a string that was never made.
    *entry->mutable_key() = key;
    *entry->mutable_value() = std::to_string(value);
  };
  add(kEmbeddedKey, field_number);
  add("offset", offset);
  add("length", length);
  return reference.SerializeAsString();
}

Skeleton read_skeleton(const ByteSource& source) {
  Walker walker(source);
  std::string bytes = walker.strip(Message::Model, {0, static_cast<int>(source.size())}, 0);
  return {std::move(bytes), walker.problem};
}

}  // namespace onnxlens::onnx
