#pragma once

#include <new>

#include "base/error.h"

namespace onnxlens {

/// What a host's `operator new` throws at the memory limit. It has no message, since making one would allocate.
struct MemoryLimit : std::bad_alloc {};

struct AllocationProblem {
  ErrorCode code;
  const char* message;
};

inline AllocationProblem problem_of(const std::bad_alloc& failure) {
  if (dynamic_cast<const MemoryLimit*>(&failure))
    return {ErrorCode::Limit, "the engine's memory would pass its limit (limits.memoryBytes)"};
  return {ErrorCode::OutOfMemory, "the engine's memory is full; dispose of programs and traces that are not in use"};
}

}  // namespace onnxlens
