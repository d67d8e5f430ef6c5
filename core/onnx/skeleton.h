#pragma once

#include <cstdint>
#include <string>

#include "base/byte_source.h"

namespace onnxlens::onnx {

/// A model's bytes without its large weights. Each of those has become external data whose `offset` and `length` are a
/// range of the model's own file, marked by this key, whose value is the number of the field that held it.
inline constexpr const char* kEmbeddedKey = "onnxlens.embedded";

struct Skeleton {
  enum class Problem : uint8_t { None, CutOff, Malformed };

  std::string bytes;
  Problem problem = Problem::None;
};

/// Walks the file and skips the weights, so that it reads little of a large one.
Skeleton read_skeleton(const ByteSource& source);

}  // namespace onnxlens::onnx
