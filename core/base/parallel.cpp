#include "base/parallel.h"

#include <algorithm>

#include "base/checked.h"
#include "base/thread_pool.h"

namespace onnxlens {
namespace {

size_t current_threads = 1;

}  // namespace

size_t thread_count() { return current_threads; }

ThreadScope::ThreadScope(size_t threads) : previous_(current_threads) {
  current_threads = std::clamp<size_t>(threads, 1, thread_pool::capacity());
}

ThreadScope::~ThreadScope() { current_threads = previous_; }

void parallel_for(size_t count, FunctionRef<void(size_t, size_t)> task) {
  if (current_threads > 1 && count > 1) return thread_pool::run(current_threads, count, task);
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

void parallel_ranges(size_t count, size_t grain, FunctionRef<void(size_t, size_t, size_t)> task) {
  if (count == 0) return;
  // A few ranges a thread even out cores of unequal speed.
  const size_t ranges = std::min(count / std::max<size_t>(grain, 1), current_threads * 4);
  if (current_threads == 1 || ranges <= 1) return task(0, count, 0);
  const size_t length = ceil_div(count, ranges);
  parallel_for(ceil_div(count, length), [&](size_t range, size_t thread) {
    task(range * length, std::min(count, (range + 1) * length), thread);
  });
}

}  // namespace onnxlens
