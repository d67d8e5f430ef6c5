// Counts all that C++ allocates against the memory limit. Tensors call `malloc` and count themselves,
// and the standard library's other forms call these two.
#include <malloc.h>

#include <cstdlib>

#include "base/allocation_error.h"
#include "base/memory_pool.h"

void* operator new(size_t size) {
  if (!onnxlens::has_room_for_other(size)) throw onnxlens::MemoryLimit();
  void* block = std::malloc(size);
  if (!block && onnxlens::PooledBlock::release_idle()) block = std::malloc(size);
  if (!block) throw std::bad_alloc();
  onnxlens::count_other_bytes(malloc_usable_size(block));
  return block;
}

void operator delete(void* block) noexcept {
  onnxlens::count_other_bytes(-int64_t{malloc_usable_size(block)});
  std::free(block);
}
