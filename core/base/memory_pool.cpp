#include "base/memory_pool.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/usage.h"

namespace onnxlens {
namespace {

// A small graph leaves a much larger block alone, since one of its regions may be about to need it.
constexpr size_t kMostOversize = 8;

struct IdleBlock {
  Buffer buffer;
  size_t capacity = 0;
};

// Its size is fixed so that giving a block back cannot fail. The last one given back is on top.
std::array<IdleBlock, 32> idle;
size_t idle_count = 0;

IdleBlock take_idle(size_t index) {
  IdleBlock block = std::move(idle[index]);
  for (--idle_count; index < idle_count; ++index) idle[index] = std::move(idle[index + 1]);
  return block;
}

/// Returns the size of the largest block that it freed.
size_t free_blocks_below(size_t bytes) {
  size_t largest = 0;
  for (size_t index = idle_count; index-- > 0;) {
    if (idle[index].capacity < bytes) largest = std::max(largest, take_idle(index).capacity);
  }
  return largest;
}

}  // namespace

void PooledBlock::borrow(size_t bytes) {
  give_back();
  if (bytes == 0) return;
  size_t best = idle_count;
  for (size_t index = 0; index < idle_count; ++index) {
    const size_t capacity = idle[index].capacity;
    const bool fits = capacity >= bytes && capacity / kMostOversize <= bytes;
    if (fits && (best == idle_count || capacity <= idle[best].capacity)) best = index;
  }
  if (best < idle_count) {
    IdleBlock block = take_idle(best);
    buffer_ = std::move(block.buffer);
    capacity_ = block.capacity;
  } else {
    // Shapes that grow a little at every run, as a decoder's do, get room to spare.
    const size_t spare = bytes / 8;
    capacity_ = free_blocks_below(bytes) >= bytes - spare ? bytes + spare : bytes;
    buffer_ = allocate_for_pool(capacity_);
  }
  used_ = bytes;
  usage().add_bytes(static_cast<int64_t>(used_));
}

void PooledBlock::give_back() {
  if (!buffer_) return;
  usage().bytes -= static_cast<int64_t>(used_);
  if (idle_count == idle.size()) take_idle(0);
  idle[idle_count++] = {std::move(buffer_), capacity_};
}

bool PooledBlock::release_idle() { return free_blocks_below(SIZE_MAX) > 0; }

}  // namespace onnxlens
