#pragma once

#include <cstddef>
#include <cstdint>

#include "base/checked.h"

namespace onnxlens {

/// Temporary memory for one operator or kernel, handed back when the object goes out of scope. It comes from a stack
/// that the engine keeps, so a warm run allocates nothing. Take it before a parallel-for, never inside one.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Uninitialised and aligned to a cache line.
  template <class T>
  T* take(int64_t count) {
    return static_cast<T*>(take_bytes(checked_size(checked_mul(count, sizeof(T)))));
  }

  /// Frees the stack's memory, unless some of it is in use.
  static void release_idle();

 private:
  void* take_bytes(size_t bytes);

  size_t used_before_;
  size_t spilled_before_;
};

}  // namespace onnxlens
