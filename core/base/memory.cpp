#include "base/memory.h"

#include <algorithm>
#include <cstdlib>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/memory_pool.h"
#include "base/scratch.h"
#include "base/usage.h"

#ifdef ONNXLENS_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace onnxlens {
namespace {

// Not counted, so that even under a tiny limit the engine can describe a model and word an error.
constexpr int64_t kBookkeepingBytes = int64_t{16} << 20;

int64_t live_bytes = 0;
int64_t other_bytes = -kBookkeepingBytes;

int64_t bytes_in_use() { return live_bytes + std::max<int64_t>(other_bytes, 0); }
bool has_room_for(int64_t bytes) { return bytes_in_use() + bytes <= limits().memory_bytes; }

/// The block has room to be aligned in. An aligned allocation would ask malloc for more than it keeps, so the gap that
/// one weight leaves would be too small for the next of its size.
void* try_allocate(size_t bytes) {
  if (!has_room_for(static_cast<int64_t>(bytes))) return nullptr;
  return bytes > SIZE_MAX - kAlignment ? nullptr : std::malloc(bytes + kAlignment);
}

Buffer allocate_buffer(size_t bytes, bool counts_as_used) {
  const auto size = static_cast<int64_t>(bytes);
  void* memory = try_allocate(bytes);
  if (!memory) {
    Scratch::release_idle();
    memory = try_allocate(bytes);
  }
  if (!memory && !has_room_for(size)) {
    fail(ErrorCode::Limit, "{} more bytes on top of the {} in use would pass the limit of {} (limits.memoryBytes)",
         size, bytes_in_use(), limits().memory_bytes);
  }
  if (!memory) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes on top of the {} in use", size, bytes_in_use());
  const int64_t used = counts_as_used ? size : 0;
  live_bytes += size;
  usage().add_bytes(used);
  std::byte* const start = static_cast<std::byte*>(memory) + (0 - reinterpret_cast<uintptr_t>(memory)) % kAlignment;
#ifdef ONNXLENS_SANITIZE
  __asan_poison_memory_region(memory, bytes + kAlignment);
  __asan_unpoison_memory_region(start, bytes);
#endif
  return {start, [size, used, memory](std::byte*) {
            live_bytes -= size;
            usage().bytes -= used;
            std::free(memory);
          }};
}

}  // namespace

Buffer allocate(size_t bytes) { return allocate_buffer(bytes, true); }
Buffer allocate_for_pool(size_t bytes) { return allocate_buffer(bytes, false); }

int64_t allocated_bytes() { return live_bytes; }

bool has_room_for_other(size_t bytes) {
  const int64_t total = other_bytes + static_cast<int64_t>(bytes);
  const auto fits = [&] { return live_bytes + total <= limits().memory_bytes; };
  return total <= 0 || fits() || (PooledBlock::release_idle() && fits());
}

void count_other_bytes(int64_t bytes) { other_bytes += bytes; }

void fence([[maybe_unused]] const std::byte* start, [[maybe_unused]] size_t bytes) {
#ifdef ONNXLENS_SANITIZE
  __asan_poison_memory_region(start, round_up(std::max<size_t>(bytes, 1), kAlignment));
  __asan_unpoison_memory_region(start, bytes);
#endif
}

}  // namespace onnxlens
