#include "base/checked.h"

#include "base/error.h"

namespace onnxlens {

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail(ErrorCode::Limit, "the size {} + {} does not fit in 64 bits", a, b);
  return sum;
}

int64_t checked_mul(int64_t a, int64_t b) {
  // The general test is a 128-bit library call in wasm.
  if ((static_cast<uint64_t>(a | b) >> 31) == 0) return a * b;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) {
    fail(ErrorCode::Limit, "the size {} x {} does not fit in 64 bits", a, b);
  }
  return product;
}

size_t checked_size(int64_t count) {
  // Half the address space: any two sizes can be added, and any size is a valid ptrdiff_t.
  constexpr int64_t kLargest = INT32_MAX;
  if (count < 0 || count > kLargest) {
    fail(ErrorCode::Limit, "a size of {} is outside the range 0 to {} that one tensor can have", count, kLargest);
  }
  return static_cast<size_t>(count);
}

}  // namespace onnxlens
