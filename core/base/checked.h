#pragma once

#include <cstddef>
#include <cstdint>

namespace onnxlens {

// Sizes come from files and feeds, and size_t has 32 bits in wasm. These fail with `limit` instead of wrapping.
int64_t checked_add(int64_t a, int64_t b);
int64_t checked_mul(int64_t a, int64_t b);
size_t checked_size(int64_t count);

template <class T>
constexpr T ceil_div(T count, T group) {
  return count / group + (count % group != 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T count, T multiple) {
  return ceil_div(count, multiple) * multiple;
}

}  // namespace onnxlens
