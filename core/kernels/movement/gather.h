#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace onnxlens::kernels::movement {

/// to[o][i] = from[o][indices[i]], where `from` is [outer, length] blocks of `block` bytes.
void gather(const void* from, void* to, size_t outer, size_t length, std::span<const uint32_t> indices, size_t block);

/// to[i] = from[indices[i]], on the calling thread.
void gather_row(const std::byte* from, std::byte* to, std::span<const uint32_t> indices, size_t block);

/// to[indices[i]] = from[i], in order.
void scatter(const void* from, void* to, std::span<const uint32_t> indices, size_t block);

}  // namespace onnxlens::kernels::movement
