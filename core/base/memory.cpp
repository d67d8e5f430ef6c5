#include "base/memory.h"

#include <algorithm>
#include <new>

#include "base/error.h"
#include "base/limits.h"

namespace onnxlens {
namespace {

int64_t live_bytes = 0;

}  // namespace

Buffer allocate(size_t bytes) {
  const auto size = static_cast<int64_t>(bytes);
  if (live_bytes + size > limits().memory_bytes) {
    fail(ErrorCode::Limit, "{} more bytes on top of the {} in use would pass the limit of {} (limits.memoryBytes)",
         size, live_bytes, limits().memory_bytes);
  }
  void* memory = ::operator new(std::max<size_t>(bytes, 1), std::align_val_t{kAlignment}, std::nothrow);
  if (!memory) fail(ErrorCode::OutOfMemory, "cannot allocate {} bytes on top of the {} in use", size, live_bytes);
  live_bytes += size;
  return {static_cast<std::byte*>(memory), [size](std::byte* start) {
            live_bytes -= size;
            ::operator delete(start, std::align_val_t{kAlignment});
          }};
}

int64_t allocated_bytes() { return live_bytes; }

}  // namespace onnxlens
