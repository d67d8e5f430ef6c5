#pragma once

#include <cstddef>

#include "base/function_ref.h"

/// The threads behind `parallel_for`. This is the one part that differs in a build with ONNXLENS_THREADS.
namespace onnxlens::thread_pool {

/// The most threads that `run` can use, the caller included.
size_t capacity();

void run(size_t threads, size_t count, FunctionRef<void(size_t index, size_t thread)> task);

/// With threads: arranges for a new thread to call `serve(thread)` sooner or later, or returns false. In wasm the
/// host must set it; elsewhere it starts a std::thread.
extern bool (*start_thread)(size_t thread);
[[noreturn]] void serve(size_t thread);
/// For a thread whose task has trapped: makes `run` fail, which would otherwise wait for ever.
void abandon_task();

}  // namespace onnxlens::thread_pool
