#pragma once

#include <cstdint>
#include <string>

#include "base/byte_source.h"

namespace onnxlens::onnx {

/// A model's bytes without its large weights. Each of those has become external data whose `offset` and `length` are a
/// range of the model's own file, marked by this key, whose value is the number of the field that held it.
inline constexpr const char* kEmbeddedKey = "onnxlens.embedded";

/// A larger field stays in the file.
inline constexpr int kLargestInlineField = 4096;

/// The fields of a TensorProto that stand for data in this range of the file.
std::string embedded_range(int field_number, int64_t offset, int64_t length);
void append_varint(std::string& out, uint64_t value);

struct Skeleton {
  enum class Problem : uint8_t { None, CutOff, Malformed };

  std::string bytes;
  Problem problem = Problem::None;
};

/// Walks the file and skips the weights, so that it reads little of a large one.
Skeleton read_skeleton(const ByteSource& source);

}  // namespace onnxlens::onnx
