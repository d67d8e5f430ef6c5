#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace onnxlens {

/// Every tensor starts on a cache line.
inline constexpr size_t kAlignment = 64;

using Buffer = std::shared_ptr<std::byte>;

/// Uninitialised, aligned memory that counts against the memory limit. Fails with `limit` or `out-of-memory`.
Buffer allocate(size_t bytes);

/// The bytes of all live buffers.
int64_t allocated_bytes();

}  // namespace onnxlens
