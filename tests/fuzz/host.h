#pragma once

#include <cstdint>

// What the wasm's bindings give the core: an allocator with a cap, and Unicode.
namespace onnxlens::fuzz {

/// For its lifetime, sets limits so small that any input is quick, and a slow one is a finding.
class SmallHost {
 public:
  SmallHost();
  ~SmallHost();
  SmallHost(const SmallHost&) = delete;
  SmallHost& operator=(const SmallHost&) = delete;
};

/// New tensors and scratch memory hold this byte, so that a result which depends on it shows.
void fill_new_memory_with(uint8_t byte);

}  // namespace onnxlens::fuzz
