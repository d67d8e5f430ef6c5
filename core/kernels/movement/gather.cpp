#include "kernels/movement/gather.h"

#include <algorithm>
#include <cstring>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/movement/strided.h"

namespace onnxlens::kernels::movement {
namespace {

template <size_t kBlock>
void gather_small(const std::byte* from, std::byte* to, std::span<const uint32_t> indices) {
#pragma clang loop vectorize(disable)
  for (const uint32_t index : indices) {
    std::memcpy(to, from + index * kBlock, kBlock);
    to += kBlock;
  }
}

}  // namespace

bool wrap_indices(const int64_t* indices, size_t count, int64_t size, uint32_t* places) {
  int64_t signs = 0;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) {
    const int64_t place = indices[i] + (indices[i] >> 63 & size);
    signs |= place | static_cast<int64_t>(static_cast<uint64_t>(size - 1) - static_cast<uint64_t>(place));
    places[i] = static_cast<uint32_t>(place);
  }
  return signs >= 0;
}

void spread_places(uint32_t* places, size_t count, uint32_t stride, uint32_t first, uint32_t step) {
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i, first += step) places[i] = places[i] * stride + first;
}

void gather_row(const std::byte* from, std::byte* to, std::span<const uint32_t> indices, size_t block) {
  switch (block) {
    case 1: return gather_small<1>(from, to, indices);
    case 2: return gather_small<2>(from, to, indices);
    case 3: return gather_small<3>(from, to, indices);
    case 4: return gather_small<4>(from, to, indices);
    case 8: return gather_small<8>(from, to, indices);
    case 12: return gather_small<12>(from, to, indices);
    default:
      for (const uint32_t index : indices) {
        copy_bytes(from + index * block, to, block);
        to += block;
      }
  }
}

void gather(const void* from, void* to, size_t outer, size_t length, std::span<const uint32_t> indices, size_t block) {
  if (block == 0) return;
  constexpr size_t kGrainBytes = size_t{1} << 17;
  parallel_ranges(outer * indices.size(), ceil_div(kGrainBytes, block), [&](size_t begin, size_t end, size_t) {
    const std::byte* row =
        static_cast<const std::byte*>(from) + begin / std::max<size_t>(indices.size(), 1) * length * block;
    for (; begin < end; row += length * block) {
      const size_t first = begin % indices.size();
      const size_t count = std::min(indices.size() - first, end - begin);
      gather_row(row, static_cast<std::byte*>(to) + begin * block, indices.subspan(first, count), block);
      begin += count;
    }
  });
}

void scatter(const void* from, void* to, std::span<const uint32_t> indices, size_t block) {
  const auto* update = static_cast<const std::byte*>(from);
  for (const uint32_t index : indices) {
    std::byte* place = static_cast<std::byte*>(to) + index * block;
    if (block == sizeof(float)) {
      std::memcpy(place, update, sizeof(float));
    } else {
      copy_bytes(update, place, block);
    }
    update += block;
  }
}

}  // namespace onnxlens::kernels::movement
