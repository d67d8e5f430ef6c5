#pragma once

#include <cstddef>

#include "base/memory.h"

namespace onnxlens {

/// As `allocate`, for a pool, which itself adds to `usage()` what it lends out.
Buffer allocate_for_pool(size_t bytes);

/// A block of working memory, borrowed from a pool that all programs and their regions share. Runs that follow one
/// another use the same blocks, so the engine holds the largest need and not the sum, and a warm run allocates nothing.
class PooledBlock {
 public:
  PooledBlock() = default;
  ~PooledBlock() { give_back(); }
  PooledBlock(const PooledBlock&) = delete;
  PooledBlock& operator=(const PooledBlock&) = delete;

  /// Borrows at least `bytes` of uninitialised memory in place of what it holds. Fails as `allocate` does.
  void borrow(size_t bytes);
  void give_back();

  std::byte* start() const { return buffer_.get(); }

  /// Frees the blocks that nobody has borrowed, and returns whether there were any.
  static bool release_idle();

 private:
  Buffer buffer_;
  size_t capacity_ = 0;
  size_t used_ = 0;
};

}  // namespace onnxlens
