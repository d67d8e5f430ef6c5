#include "base/memory.h"

#include <algorithm>
#include <new>

#include "base/checked.h"
#include "base/error.h"
#include "base/limits.h"

#ifdef ONNXLENS_SANITIZE
#include <sanitizer/asan_interface.h>
#endif

namespace onnxlens {
namespace {

// Not counted, so that even under a tiny limit the engine can describe a model and word an error.
constexpr int64_t kBookkeepingBytes = int64_t{16} << 20;

int64_t live_bytes = 0;
int64_t other_bytes = -kBookkeepingBytes;

}  // namespace

Buffer allocate(size_t bytes) {
  const auto size = static_cast<int64_t>(bytes);
  const int64_t in_use = live_bytes + std::max<int64_t>(other_bytes, 0);
  if (in_use + size > limits().memory_bytes) {
    fail(ErrorCode::Limit, "{} more bytes on top of the {} in use would pass the limit of {} (limits.memoryBytes)",
         size, in_use, limits().memory_bytes);
  }
  void* memory = ::operator new(std::max<size_t>(bytes, 1), std::align_val_t{kAlignment}, std::nothrow);
  if (!memory) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes on top of the {} in use", size, in_use);
  live_bytes += size;
  return {static_cast<std::byte*>(memory), [size](std::byte* start) {
            live_bytes -= size;
            ::operator delete(start, std::align_val_t{kAlignment});
          }};
}

int64_t allocated_bytes() { return live_bytes; }

bool has_room_for_other(size_t bytes) {
  const int64_t total = other_bytes + static_cast<int64_t>(bytes);
  return total <= 0 || live_bytes + total <= limits().memory_bytes;
}

void count_other_bytes(int64_t bytes) { other_bytes += bytes; }

void fence([[maybe_unused]] const std::byte* start, [[maybe_unused]] size_t bytes) {
#ifdef ONNXLENS_SANITIZE
  __asan_poison_memory_region(start, round_up(std::max<size_t>(bytes, 1), kAlignment));
  __asan_unpoison_memory_region(start, bytes);
#endif
}

}  // namespace onnxlens
