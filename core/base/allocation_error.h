#pragma once

#include <new>
#include <string_view>

#include "base/error.h"

namespace onnxlens {

/// What a host's `operator new` throws at the memory limit. Its message is fixed, since making one would allocate.
struct MemoryLimit : std::bad_alloc {
  static constexpr char kMessage[] = "the engine's memory would pass its limit (limits.memoryBytes)";

  const char* what() const noexcept override { return kMessage; }
};

struct AllocationProblem {
  ErrorCode code;
  const char* message;
};

inline AllocationProblem problem_of(const std::bad_alloc& failure) {
  if (failure.what() == std::string_view(MemoryLimit::kMessage)) return {ErrorCode::Limit, MemoryLimit::kMessage};
  return {ErrorCode::OutOfMemory, "the engine's memory is full; dispose of programs and traces that are not in use"};
}

}  // namespace onnxlens
