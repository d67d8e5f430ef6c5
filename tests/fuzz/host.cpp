#include "host.h"

#include <cstdlib>
#include <cstring>
#include <new>

#include "base/host_text.h"
#include "base/limits.h"
#include "base/scratch.h"

namespace {

constexpr size_t kMostBytes = size_t{8} << 20;

/// Only while a target runs, since libFuzzer allocates too.
bool is_capped = false;
size_t bytes_taken = 0;
uint8_t filler = 0;

/// Any answers serve, as long as they are the same each time.
class MadeUpText final : public onnxlens::HostText {
 public:
  std::string change_case(std::string_view text, bool to_upper, std::string_view /*locale*/) const override {
    return std::string(text) + (to_upper ? "^" : "");
  }
  bool is_in_class(std::string_view members, bool /*ignores_case*/, char32_t character) const override {
    return (members.size() + character) % 3 != 0;
  }
};

}  // namespace

// Under ASan the usual one would end the process instead of throwing.
void* operator new(size_t size) {
  bytes_taken += size;
  if (is_capped && (size > kMostBytes || bytes_taken > 8 * kMostBytes)) throw std::bad_alloc();
  return std::malloc(size);
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size); }
void* operator new(size_t size, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  void* block = nullptr;
  return posix_memalign(&block, static_cast<size_t>(alignment), size) == 0 ? std::memset(block, filler, size) : nullptr;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
void operator delete[](void* block, size_t /*size*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }

namespace onnxlens::fuzz {

SmallHost::SmallHost() {
  static const MadeUpText kText;
  set_host_text(&kText);
  limits().memory_bytes = 1 << 21;
  limits().folded_bytes = 1 << 16;
  limits().nodes = limits().function_expansion = 2000;
  limits().work = 100'000'000;
  bytes_taken = 0;
  is_capped = true;
}

SmallHost::~SmallHost() { is_capped = false; }

void fill_new_memory_with(uint8_t byte) {
  Scratch::release_idle();
  filler = byte;
}

}  // namespace onnxlens::fuzz
