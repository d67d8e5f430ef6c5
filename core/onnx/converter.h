#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

namespace onnxlens::onnx {

class OnnxNode;

inline constexpr int64_t kNewestOpset = 27;

enum class Domain : uint8_t { Default, Ml, Training, Preview, Microsoft };

/// The since-versions of an operator that one converter has been checked against.
class Versions {
 public:
  constexpr Versions(std::initializer_list<int> versions) {
    for (const int version : versions) bits_ |= 1U << version;
  }
  constexpr bool contains(int64_t version) const { return version < 32 && ((bits_ >> version) & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

struct Converter {
  const char* op;
  Versions versions;
  void (*convert)(OnnxNode& node);
  /// For a function that serves several operators: `OnnxNode::variant` gives it back.
  int16_t variant = 0;
  Domain domain = Domain::Default;
};

/// A family is a file in converters/ that returns its table, and is listed in converters/families.inc.
using Converters = std::span<const Converter>;

#define ONNXLENS_FAMILY(name) Converters name##_converters();
#include "onnx/converters/families.inc"
#undef ONNXLENS_FAMILY

/// The converter with the highest version not above `opset`, or null.
const Converter* find_converter(std::string_view domain, std::string_view op, int64_t opset);

/// Of a domain whose operators onnxruntime runs without an import. Zero for any other.
int64_t newest_version_of(std::string_view domain);

}  // namespace onnxlens::onnx
