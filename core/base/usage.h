#pragma once

#include <cstdint>

namespace onnxlens {

/// What the engine has used so far. A trace reads it before and after each of its steps.
struct Usage {
  /// Of products, convolutions, recurrent layers and attention, as their definitions count them.
  double multiply_adds = 0;
  /// In tensors, arenas and scratch, without memory that only waits in a pool.
  int64_t bytes = 0;
  /// The most that `bytes` has been since this was last set.
  int64_t peak_bytes = 0;

  void add_bytes(int64_t more) {
    bytes += more;
    if (bytes > peak_bytes) peak_bytes = bytes;
  }
};

inline Usage& usage() {
  static constinit Usage current;
  return current;
}

}  // namespace onnxlens
