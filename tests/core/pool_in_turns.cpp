// A thread pool for tests that has no threads. Tasks run last to first, each under the next thread's number, which
// shows faults in how work and scratch memory are shared out, in any build and the same way every time.
#include "base/thread_pool.h"

namespace onnxlens::thread_pool {

size_t capacity() { return 64; }

void run(size_t threads, size_t count, FunctionRef<void(size_t, size_t)> task) {
  for (size_t turn = 0; turn < count; ++turn) task(count - 1 - turn, threads - 1 - turn % threads);
}

}  // namespace onnxlens::thread_pool
