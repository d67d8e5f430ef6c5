#pragma once

#include <array>

#include "kernels/elementwise/rows.h"
#include "kernels/simd/simd.h"

// Binary functions on whole vectors, in the operands' own width. One loop serves every way of broadcasting, and every
// type whose bits it treats alike.
namespace onnxlens::kernels::elementwise {

inline constexpr size_t kVectorSize = 16;

inline v128_t repeated_element(const std::byte* element, size_t size) {
  return size == 4   ? wasm_v128_load32_splat(element)
         : size == 8 ? wasm_v128_load64_splat(element)
         : size == 1 ? wasm_v128_load8_splat(element)
         : size == 2 ? wasm_v128_load16_splat(element)
                     : wasm_v128_load(element);
}

/// A row as a loop reads it: each vector is `step` bytes after the last. That is 0 for a repeated element.
struct VectorRow {
  const std::byte* data;
  size_t step;
};

template <size_t kBytes>
struct alignas(kVectorSize) Bytes : std::array<std::byte, kBytes> {};
using Vector = Bytes<kVectorSize>;

/// For elements of `size` bytes. A repeated one is spread over `room`.
inline VectorRow as_vectors(const Row& row, size_t size, Vector& room) {
  if (!row.is_repeated) return {row.data, kVectorSize};
  wasm_v128_store(room.data(), repeated_element(row.data, size));
  return {room.data(), 0};
}

using VectorLoop = void (*)(VectorRow a, VectorRow b, std::byte* out, size_t vectors);

/// Null if there is none. A comparison gives lanes of all ones or all zeros. Greater has none: swap the operands.
VectorLoop vector_loop(BinaryFunction function, ElementType type);

/// The same for ShiftLeft or ShiftRight by one count for all, which is less than the width.
VectorLoop uniform_shift_loop(BinaryFunction function, ElementType type);

/// Sign of float16 or bfloat16. The second operand is the sign bit.
VectorLoop half_sign_loop(ElementType type);

inline constexpr int32_t kLargestWholePower = 64;

/// Raises float32 to one int32 power for all, by products in float64.
VectorLoop whole_power_loop();

}  // namespace onnxlens::kernels::elementwise
