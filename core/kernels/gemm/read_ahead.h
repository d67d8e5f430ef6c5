#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace onnxlens::kernels::gemm {

/// The floats in a cache line.
inline constexpr size_t kLineFloats = 16;

/// WebAssembly has no prefetch. So at each turn of its loop, a tile reads a byte of the weights that come next. That is
/// slow enough for the CPU's own prefetcher to stay ahead.
class ReadAhead {
 public:
  /// Stays within the `bytes` at `start` if it reads at most `turns` times. With none, it reads the first byte.
  ReadAhead(const void* start, uint64_t bytes, uint64_t turns)
      : next_(static_cast<const std::byte*>(start)), step_(std::min(bytes / (turns + 1), kLongestStep)) {}

  void read() {
    static_cast<void>(*next_);
    next_ += step_;
  }

 private:
  /// A read that skips cache lines waits for memory, and stalls the tile. So a few rows fetch only the start.
  static constexpr uint64_t kLongestStep = 32;

  const volatile std::byte* next_;
  size_t step_;
};

}  // namespace onnxlens::kernels::gemm
