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

/// For a host that replaces `operator new`, so that graphs, strings and sequences count against the limit too.
bool has_room_for_other(size_t bytes);
/// Negative when they are freed.
void count_other_bytes(int64_t bytes);

#ifdef ONNXLENS_SANITIZE
inline constexpr bool kIsSanitized = true;
#else
inline constexpr bool kIsSanitized = false;
#endif

/// Under ASan, shows where a part of a buffer ends, so that a stray access to the padding after it is reported.
void fence(const std::byte* start, size_t bytes);

}  // namespace onnxlens
