#include "base/scratch.h"

#include <algorithm>
#include <vector>

#include "base/memory.h"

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
  stack.used = used_before_;
  while (stack.spilled.size() > spilled_before_) stack.spilled.pop_back();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the object's lifetime is the memory's.
void* Scratch::take_bytes(size_t bytes) {
  bytes = round_up(std::max<size_t>(bytes, 1), kAlignment);
  if (bytes > kLargestKept || stack.used + bytes > kLargestKept)
    return stack.spilled.emplace_back(allocate(bytes)).get();

  stack.wanted = std::max(stack.wanted, stack.used + bytes);
  if (stack.used == 0 && stack.capacity < stack.wanted) {
    stack.capacity = 0;
    stack.block.reset();
    stack.block = allocate(stack.wanted);
    stack.capacity = stack.wanted;
  }
  const size_t start = stack.used;
  stack.used += bytes;
  return stack.used <= stack.capacity ? stack.block.get() + start : stack.spilled.emplace_back(allocate(bytes)).get();
}

void Scratch::release_idle() {
  if (stack.used == 0 && stack.spilled.empty()) stack = {};
}

}  // namespace onnxlens
