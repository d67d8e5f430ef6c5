#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace onnxlens {

/// Bounds on what a model may ask for, all well above what real models need.
struct Limits {
  /// Bytes in the model file, not counting external data. Protobuf allows no more.
  int64_t model_bytes = INT32_MAX;
  /// Nodes in a model, subgraphs included.
  int64_t nodes = 1'000'000;
  int64_t rank = 32;
  /// Depth of subgraphs and function calls inside one another.
  int64_t nesting = 32;
  /// Nodes that calls of model-local functions may expand to.
  int64_t function_expansion = 1'000'000;
  /// Bytes by which folding may grow a constant beyond the data it comes from. A larger one is computed by each run.
  int64_t folded_bytes = int64_t{64} << 20;
  /// Bytes held at once.
  int64_t memory_bytes = int64_t{4} << 30;
  /// Multiply-adds or their like in one operator or one conversion: see work.h.
  int64_t work = 2'000'000'000'000;
};

/// As users know them, from messages and from wasm/api/limits.ts.
inline constexpr std::pair<std::string_view, int64_t Limits::*> kLimitNames[] = {
    {"modelBytes", &Limits::model_bytes},
    {"nodes", &Limits::nodes},
    {"rank", &Limits::rank},
    {"nesting", &Limits::nesting},
    {"functionExpansion", &Limits::function_expansion},
    {"foldedBytes", &Limits::folded_bytes},
    {"memoryBytes", &Limits::memory_bytes},
    {"work", &Limits::work},
};

/// The limits in force for the whole engine.
inline Limits& limits() {
  static Limits current;
  return current;
}

}  // namespace onnxlens
