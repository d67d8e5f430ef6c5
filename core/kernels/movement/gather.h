#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace onnxlens::kernels::movement {

/// to[o][i] = from[o][indices[i]], where `from` is [outer, length] blocks of `block` bytes.
void gather(const void* from, void* to, size_t outer, size_t length, std::span<const uint32_t> indices, size_t block);

/// Narrows indices into an axis of `size`, counting negative ones from its end. Returns false if any is out of range,
/// and may for others that do not suit vectors.
bool wrap_indices(const int64_t* indices, size_t count, int64_t size, uint32_t* places);

/// places[i] = places[i] * stride + first + i * step.
void spread_places(uint32_t* places, size_t count, uint32_t stride, uint32_t first, uint32_t step);

/// to[i] = from[indices[i]], on the calling thread.
void gather_row(const std::byte* from, std::byte* to, std::span<const uint32_t> indices, size_t block);

/// to[indices[i]] = from[i], in order.
void scatter(const void* from, void* to, std::span<const uint32_t> indices, size_t block);

}  // namespace onnxlens::kernels::movement
