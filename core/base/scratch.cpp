#include "base/scratch.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/memory_pool.h"
#include "base/usage.h"

namespace onnxlens {
namespace {

// A request that does not fit spills into a buffer of its own. Once idle, the block grows to what was needed.
struct Stack {
  Buffer block;
  size_t capacity = 0;
  size_t used = 0;
  size_t wanted = 0;
  std::vector<Buffer> spilled;
};

Stack stack;

// A larger need is rare, and costs too much memory to keep for the next call.
constexpr size_t kLargestKept = size_t{64} << 20;

}  // namespace

Scratch::Scratch() : used_before_(stack.used), spilled_before_(stack.spilled.size()) {}

Scratch::~Scratch() {
  usage().bytes -= static_cast<int64_t>(stack.used - used_before_);
  stack.used = used_before_;
  while (stack.spilled.size() > spilled_before_) stack.spilled.pop_back();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the object's lifetime is the memory's.
void* Scratch::take_bytes(size_t bytes) {
  const size_t padded = round_up(std::max<size_t>(bytes, 1), kAlignment);
  if (padded > kLargestKept || stack.used + padded > kLargestKept)
    return stack.spilled.emplace_back(allocate(bytes)).get();

  stack.wanted = std::max(stack.wanted, stack.used + padded);
  if (stack.used == 0 && stack.capacity < stack.wanted) {
    // Forgotten first, so that a size that cannot be had is not asked for by every later operator.
    const size_t wanted = std::exchange(stack.wanted, 0);
    stack.capacity = 0;
    stack.block.reset();
    stack.block = allocate_for_pool(wanted);
    stack.capacity = stack.wanted = wanted;
  }
  const size_t start = stack.used;
  stack.used += padded;
  usage().add_bytes(static_cast<int64_t>(padded));
  if (stack.used > stack.capacity) return stack.spilled.emplace_back(allocate_for_pool(bytes)).get();
  if constexpr (kIsSanitized) fence(stack.block.get() + start, bytes);
  return stack.block.get() + start;
}

void Scratch::release_idle() {
  if (stack.used == 0 && stack.spilled.empty()) stack = {};
  PooledBlock::release_idle();
}

}  // namespace onnxlens
