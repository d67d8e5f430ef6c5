#include "base/thread_pool.h"

#ifdef ONNXLENS_THREADS
#include <atomic>
#include <cstdint>
#include <thread>

#include "base/error.h"
#endif

namespace onnxlens::thread_pool {

#ifdef ONNXLENS_THREADS
namespace {

#ifdef ONNXLENS_SANITIZE_THREADS
// Each look is slow there, and threads should also be seen to sleep and wake.
constexpr int kSpinsBeforeSleep = 1000;
#else
// Long enough to bridge the gap between two operators, short enough that an idle pool costs nothing.
constexpr int kSpinsBeforeSleep = 400'000;
#endif

// The caller takes tasks too and waits only for tasks that were claimed. So a thread that starts late, as a Web Worker
// does, cannot block it.
struct Pool {
  std::atomic<uint32_t> generation = 0;
  std::atomic<uint32_t> sleepers = 0;
  // The job's thread count in the high half and its unclaimed tasks in the low one. They share a word so that a
  // thread that stalled during one job cannot claim a task of a later job with fewer threads.
  std::atomic<uint64_t> claims = 0;
  std::atomic<size_t> unfinished = 0;
  std::atomic<bool> has_failed = false;
  size_t count = 0;
  const FunctionRef<void(size_t, size_t)>* task = nullptr;
  size_t started = 1;
};

Pool pool;

void take_tasks(size_t thread) {
  uint64_t claims = pool.claims.load();
  while (static_cast<uint32_t>(claims) > 0 && thread < claims >> 32) {
    if (!pool.claims.compare_exchange_weak(claims, claims - 1)) continue;
    (*pool.task)(pool.count - static_cast<uint32_t>(claims), thread);
    pool.unfinished.fetch_sub(1);
    claims = pool.claims.load();
  }
}

#ifdef __wasm__
// libc++ polls in `atomic::wait` here, which would keep an idle pool busy.
int* generation_word() { return reinterpret_cast<int*>(&pool.generation); }
void sleep_during(uint32_t generation) {
  __builtin_wasm_memory_atomic_wait32(generation_word(), static_cast<int>(generation), -1);
}
void wake_all() { __builtin_wasm_memory_atomic_notify(generation_word(), UINT32_MAX); }
bool start_own_thread(size_t /*thread*/) { return false; }
#else
void sleep_during(uint32_t generation) { pool.generation.wait(generation); }
void wake_all() { pool.generation.notify_all(); }
bool start_own_thread(size_t thread) {
  std::thread(serve, thread).detach();
  return true;
}
#endif

}  // namespace

bool (*start_thread)(size_t) = start_own_thread;

void serve(size_t thread) {
  for (;;) {
    const uint32_t seen = pool.generation.load();
    take_tasks(thread);
    for (int spin = 0; spin < kSpinsBeforeSleep && pool.generation.load() == seen; ++spin) {
    }
    if (pool.generation.load() != seen) continue;
    pool.sleepers.fetch_add(1);
    sleep_during(seen);
    pool.sleepers.fetch_sub(1);
  }
}

void abandon_task() {
  pool.has_failed = true;
  pool.unfinished.fetch_sub(1);
}

size_t capacity() { return 64; }

void run(size_t threads, size_t count, FunctionRef<void(size_t, size_t)> task) {
  while (pool.started < threads && start_thread(pool.started)) ++pool.started;
  pool.task = &task;
  pool.count = count;
  pool.unfinished = count;
  pool.claims = uint64_t{threads} << 32 | count;
  pool.generation.fetch_add(1);
  if (pool.sleepers.load() > 0) wake_all();
  take_tasks(0);
  // A browser's main thread may not sleep, and the wait is at most one task long.
  while (pool.unfinished.load() > 0) {
  }
  if (pool.has_failed.load()) {
    pool.has_failed = false;
    fail(ErrorCode::Unsupported, "internal error, please report it: a thread failed");
  }
}

#else

size_t capacity() { return 1; }

void run(size_t /*threads*/, size_t count, FunctionRef<void(size_t, size_t)> task) {
  for (size_t index = 0; index < count; ++index) task(index, 0);
}

#endif

}  // namespace onnxlens::thread_pool
