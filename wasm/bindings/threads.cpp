// The pool's threads are bare instances of this module on the shared memory, without Emscripten's pthread runtime.
// Tasks only compute, so a thread needs no JavaScript of its own and starts in the time that a worker takes to boot.
#include <emscripten/emscripten.h>

#include <new>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "boundary.h"

extern "C" void __wasm_init_tls(void* memory);  // NOLINT(bugprone-reserved-identifier): the linker writes it.

namespace onnxlens::bindings {
namespace {

constexpr size_t kStackBytes = size_t{256} << 10;

/// A thread's stack grows down from the address that the host gets, and its thread-local storage starts there.
bool start_thread(size_t thread) {
  void* memory = ::operator new(kStackBytes + __builtin_wasm_tls_size(), std::align_val_t{kAlignment}, std::nothrow);
  if (memory) host().call<void>("startThread", thread, reinterpret_cast<uintptr_t>(memory) + kStackBytes);
  return memory != nullptr;
}

/// The runtime would do this too. Exceptions are thread-local, and cannot be caught without it.
[[gnu::constructor(101)]] void prepare_main_thread() {
  __wasm_init_tls(::operator new(__builtin_wasm_tls_size(), std::align_val_t{kAlignment}));
}

}  // namespace

extern "C" EMSCRIPTEN_KEEPALIVE void onnxlens_serve(size_t thread, void* thread_locals) {
  __wasm_init_tls(thread_locals);
  thread_pool::serve(thread);
}

extern "C" EMSCRIPTEN_KEEPALIVE void onnxlens_abandon_task() { thread_pool::abandon_task(); }

EMSCRIPTEN_BINDINGS(threads) { thread_pool::start_thread = start_thread; }

}  // namespace onnxlens::bindings
