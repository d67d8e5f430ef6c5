#include "base/thread_pool.h"

#ifdef ONNXLENS_THREADS
#include <atomic>
#include <cstdint>
#include <thread>
#endif

namespace onnxlens::thread_pool {

#ifdef ONNXLENS_THREADS
namespace {

// Long enough to bridge the gap between two operators, short enough that an idle pool costs nothing.
constexpr int kSpinsBeforeSleep = 400'000;

// The caller takes tasks too and waits only for tasks that were claimed. So a thread that starts late, as a Web Worker
// does, cannot block it.
struct Pool {
  std::atomic<uint32_t> generation = 0;
  std::atomic<uint32_t> sleepers = 0;
  std::atomic<size_t> threads = 0;
  std::atomic<size_t> unclaimed = 0;
  std::atomic<size_t> unfinished = 0;
  size_t count = 0;
  const FunctionRef<void(size_t, size_t)>* task = nullptr;
  size_t started = 1;
};

Pool pool;

void take_tasks(size_t thread) {
  size_t left = pool.unclaimed.load();
  while (left > 0 && thread < pool.threads.load()) {
    if (!pool.unclaimed.compare_exchange_weak(left, left - 1)) continue;
    (*pool.task)(pool.count - left, thread);
    pool.unfinished.fetch_sub(1);
    left = pool.unclaimed.load();
  }
}

[[noreturn]] void serve(size_t thread) {
  for (;;) {
    const uint32_t seen = pool.generation.load();
    take_tasks(thread);
    for (int spin = 0; spin < kSpinsBeforeSleep && pool.generation.load() == seen; ++spin) {
    }
    pool.sleepers.fetch_add(1);
    pool.generation.wait(seen);
    pool.sleepers.fetch_sub(1);
  }
}

}  // namespace

size_t capacity() { return 64; }

void run(size_t threads, size_t count, FunctionRef<void(size_t, size_t)> task) {
  for (; pool.started < threads; ++pool.started) std::thread(serve, pool.started).detach();
  pool.task = &task;
  pool.count = count;
  pool.threads = threads;
  pool.unfinished = count;
  pool.unclaimed = count;
  pool.generation.fetch_add(1);
  if (pool.sleepers.load() > 0) pool.generation.notify_all();
  take_tasks(0);
  // A browser's main thread may not sleep, and the wait is at most one task long.
  while (pool.unfinished.load() > 0) {
  }
}

#else

size_t capacity() { return 1; }

void run(size_t /*threads*/, size_t count, FunctionRef<void(size_t, size_t)> task) {
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

#endif

}  // namespace onnxlens::thread_pool
