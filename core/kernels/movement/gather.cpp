#include "kernels/movement/gather.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/movement/strided.h"
#include "kernels/simd/simd.h"
#include "kernels/window/table.h"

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

template <size_t kBlock>
void scatter_small(const std::byte* from, std::byte* to, std::span<const uint32_t> indices) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (const uint32_t index : indices) {
    std::memcpy(to + index * kBlock, from, kBlock);
    from += kBlock;
  }
}

}  // namespace

bool wrap_indices(const int64_t* indices, size_t count, int64_t size, uint32_t* places) {
  if (count < 4 || size > INT32_MAX) return false;
  const v128_t limit = wasm_i32x4_splat(static_cast<int32_t>(size));
  v128_t all_fit = wasm_i32x4_splat(-1);
  // The last four overlap those before.
#pragma clang loop unroll(disable)
  for (size_t next = 0; next < count; next += 4) {
    const size_t i = std::min(next, count - 4);
    const v128_t first = wasm_v128_load(indices + i), second = wasm_v128_load(indices + i + 2);
    const v128_t low = wasm_i32x4_shuffle(first, second, 0, 2, 4, 6), sign = wasm_i32x4_shr(low, 31);
    const v128_t place = wasm_i32x4_add(low, wasm_v128_and(sign, limit));
    const v128_t is_narrow = wasm_i32x4_eq(wasm_i32x4_shuffle(first, second, 1, 3, 5, 7), sign);
    all_fit = wasm_v128_and(all_fit, wasm_v128_and(is_narrow, wasm_u32x4_lt(place, limit)));
    wasm_v128_store(places + i, place);
  }
  return wasm_i32x4_all_true(all_fit);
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
  const size_t count = outer * indices.size();
  // Rows from which little is taken are joined, so that a call does more.
  std::array<uint32_t, 256> joined;
  if (const size_t rows = joined.size() / std::max<size_t>(indices.size(), 1); rows > 1 && outer >= rows) {
    std::ranges::copy(indices, joined.begin());
    indices = {joined.data(), window::add_axis(joined.data(), indices.size(), rows, static_cast<uint32_t>(length))};
    length *= rows;
  }
  constexpr size_t kGrainBytes = size_t{1} << 17;
  parallel_ranges(count, ceil_div(kGrainBytes, block), [&](size_t begin, size_t end, size_t) {
    const std::byte* row =
        static_cast<const std::byte*>(from) + begin / std::max<size_t>(indices.size(), 1) * length * block;
    for (; begin < end; row += length * block) {
      const size_t first = begin % indices.size();
      const size_t taken = std::min(indices.size() - first, end - begin);
      gather_row(row, static_cast<std::byte*>(to) + begin * block, indices.subspan(first, taken), block);
      begin += taken;
    }
  });
}

void scatter(const void* from, void* to, std::span<const uint32_t> indices, size_t block) {
  const auto* update = static_cast<const std::byte*>(from);
  auto* const target = static_cast<std::byte*>(to);
  switch (block) {
    case 1: return scatter_small<1>(update, target, indices);
    case 4: return scatter_small<4>(update, target, indices);
    case 8: return scatter_small<8>(update, target, indices);
    default:
      for (const uint32_t index : indices) {
        copy_bytes(update, target + index * block, block);
        update += block;
      }
  }
}

}  // namespace onnxlens::kernels::movement
