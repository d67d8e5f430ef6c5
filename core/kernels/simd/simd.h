#pragma once

#include <cstdint>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#else
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/wasm/simd128.h>
#endif

// Sanitizers run natively, where the x86 instructions that V8 picks stand in for the relaxed ones.
#if defined(__wasm_relaxed_simd__) || defined(ONNXLENS_EMULATE_RELAXED_SIMD)
#define ONNXLENS_RELAXED_SIMD
#endif

namespace onnxlens::kernels::inline simd {

#ifdef ONNXLENS_RELAXED_SIMD
inline constexpr bool kIsRelaxed = true;
#else
inline constexpr bool kIsRelaxed = false;
#endif

/// Hides where a value came from. A pointer then keeps its constant offsets inside the loads of a loop, and a vector
/// constant is built once instead of at each use. LLVM also keeps the order in which values are pinned.
template <class T>
inline void pin([[maybe_unused]] T& value) {
#ifdef __wasm_simd128__
  __asm__ volatile("" : "+r"(value));
#endif
}

/// a * b + c. With relaxed SIMD the product may go unrounded, so the last bit can differ between machines.
inline v128_t multiply_add(v128_t a, v128_t b, v128_t c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_madd(a, b, c);
#else
  return wasm_f32x4_add(wasm_f32x4_mul(a, b), c);
#endif
}

/// c - a * b, likewise.
inline v128_t multiply_subtract(v128_t a, v128_t b, v128_t c) {
#ifdef __wasm_relaxed_simd__
  return wasm_f32x4_relaxed_nmadd(a, b, c);
#else
  return wasm_f32x4_sub(c, wasm_f32x4_mul(a, b));
#endif
}

/// `mask ? a : b`, where each 32-bit lane of the mask is all ones or all zeros. Relaxed SIMD takes one instruction for
/// it.
inline v128_t select_lanes(v128_t a, v128_t b, v128_t mask) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_laneselect(a, b, mask);
#else
  return wasm_v128_bitselect(a, b, mask);
#endif
}

/// Each index is below 16, which lets relaxed SIMD skip a check.
inline v128_t pick_bytes(v128_t bytes, v128_t indices) {
#ifdef __wasm_relaxed_simd__
  return wasm_i8x16_relaxed_swizzle(bytes, indices);
#else
  return wasm_i8x16_swizzle(bytes, indices);
#endif
}

#ifdef ONNXLENS_RELAXED_SIMD
/// Sums the products of neighbouring bytes into 16-bit lanes. `small` holds numbers from 0 to 127.
inline v128_t dot_byte_pairs(v128_t signed_bytes, v128_t small) {
#ifdef __wasm_relaxed_simd__
  return wasm_i16x8_relaxed_dot_i8x16_i7x16(signed_bytes, small);
#else
  return reinterpret_cast<v128_t>(
      _mm_maddubs_epi16(reinterpret_cast<__m128i>(small), reinterpret_cast<__m128i>(signed_bytes)));
#endif
}

/// The same for four bytes at a time, added to 32-bit lanes.
inline v128_t add_byte_dots(v128_t signed_bytes, v128_t small, v128_t sums) {
#ifdef __wasm_relaxed_simd__
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(signed_bytes, small, sums);
#else
  return wasm_i32x4_add(sums, wasm_i32x4_extadd_pairwise_i16x8(dot_byte_pairs(signed_bytes, small)));
#endif
}

/// Whether the engine has one instruction for that. Those that lack it go through 16 bits, which
/// shows as saturation outside the defined range. Only speed depends on the answer.
inline bool has_byte_dot_instruction() {
  static const bool has = [] {
    const volatile int8_t large = 127, outside = -1;
    const v128_t sums = add_byte_dots(wasm_i8x16_splat(large), wasm_i8x16_splat(outside), wasm_i32x4_splat(0));
    return wasm_i32x4_extract_lane(sums, 0) != 2 * INT16_MAX;
  }();
  return has;
}
#endif

}  // namespace onnxlens::kernels::inline simd
