#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace onnxlens {

/// How many threads a parallel-for may use here, the caller included.
size_t thread_count();

/// Sets `thread_count` for its lifetime. A build without threads stays at one.
class ThreadScope {
 public:
  explicit ThreadScope(size_t threads);
  ~ThreadScope();
  ThreadScope(const ThreadScope&) = delete;
  ThreadScope& operator=(const ThreadScope&) = delete;

 private:
  size_t previous_;
};

/// Calls `task(index, thread)` for each index below `count` and returns when all are done. `thread` is below
/// `thread_count()` and selects per-thread scratch. A task must not throw, allocate or start another parallel-for.
void parallel_for(size_t count, FunctionRef<void(size_t index, size_t thread)> task);

/// The same over ranges of at least `grain` items that cover [0, count).
void parallel_ranges(size_t count, size_t grain, FunctionRef<void(size_t begin, size_t end, size_t thread)> task);

}  // namespace onnxlens
