#pragma once

#include "kernels/simd/vector_math.h"

// V8 can fuse two operations on neighbouring vectors into one 256-bit instruction. It starts from two stores at
// constant offsets from one address, and follows their operands back as long as both halves do the same. Code that is
// written over `Floats<2>` has that form, and with `Floats<1>` it is ordinary SIMD128 code that needs half the
// registers.
namespace onnxlens::kernels::inline simd {

/// Hides where an address came from, so that constant offsets from it stay inside the loads and stores.
template <class T>
[[gnu::always_inline]] inline T* opaque(T* address) {
#ifdef __wasm__
  __asm__("" : "+r"(address));
#endif
  return address;
}

// V8 does not fuse two accesses that have a store between them. These keep the order of the source.
#ifdef __wasm__
using UnalignedVector [[gnu::aligned(1), gnu::may_alias]] = v128_t;
[[gnu::always_inline]] inline v128_t load_in_order(const void* from) {
  return *static_cast<const volatile UnalignedVector*>(from);
}
[[gnu::always_inline]] inline void store_in_order(void* to, v128_t x) {
  *static_cast<volatile UnalignedVector*>(to) = x;
}
#else
inline v128_t load_in_order(const void* from) { return wasm_v128_load(from); }
inline void store_in_order(void* to, v128_t x) { wasm_v128_store(to, x); }
#endif

template <size_t kVectors>
struct Floats {
  static constexpr size_t kLanes = 4 * kVectors;

  template <class Function>
  [[gnu::always_inline]] static Floats each(Function function) {
    Floats result;
    for (size_t v = 0; v < kVectors; ++v) result.parts[v] = function(v);
    return result;
  }

  /// As `each`, but LLVM keeps these steps together and in order. Left alone, it finishes one part before the next.
  template <class Function>
  [[gnu::always_inline]] static Floats in_turn(Function function) {
    Floats result;
    for (size_t v = 0; v < kVectors; ++v) pin(result.parts[v] = function(v));
    return result;
  }

  [[gnu::always_inline]] static Floats all(v128_t x) {
    return each([&](size_t) { return x; });
  }

  [[gnu::always_inline]] static Floats load(const float* from) {
    if (kVectors > 1) from = opaque(from);
    return each([&](size_t v) { return load_in_order(from + 4 * v); });
  }

  /// The last part goes first. Otherwise V8 keeps a 128-bit store beside the fused one, in case that traps.
  [[gnu::always_inline]] void store(float* to) const {
    if (kVectors > 1) to = opaque(to);
    for (size_t v = kVectors; v-- > 0;) store_in_order(to + 4 * v, parts[v]);
  }

  /// The same values by way of memory, which gives V8 the stores that it starts from where a loop only sums.
  [[gnu::always_inline]] Floats stored() const {
    alignas(32) float lanes[kLanes];
    store(lanes);
    return load(lanes);
  }

  [[gnu::always_inline]] Floats operator+(Floats other) const {
    return each([&](size_t v) { return wasm_f32x4_add(parts[v], other.parts[v]); });
  }

  [[gnu::always_inline]] Floats operator-(Floats other) const {
    return each([&](size_t v) { return wasm_f32x4_sub(parts[v], other.parts[v]); });
  }

  [[gnu::always_inline]] Floats operator*(float factor) const {
    const v128_t factors = splat(factor);
    return each([&](size_t v) { return wasm_f32x4_mul(parts[v], factors); });
  }

  [[gnu::always_inline]] Floats plus(Floats a, Floats b) const {
    return each([&](size_t v) { return multiply_add(a.parts[v], b.parts[v], parts[v]); });
  }

  /// Of this, with coefficients from the highest power down.
  template <class... Coefficients>
  [[gnu::always_inline]] Floats polynomial(float highest, Coefficients... rest) const {
    Floats sum = all(splat(highest));
    const auto step = [&](v128_t coefficient) __attribute__((always_inline)) {
      sum = in_turn([&](size_t v) { return multiply_add(sum.parts[v], parts[v], coefficient); });
    };
    (step(splat(rest)), ...);
    return sum;
  }

  /// This plus or minus `factor * other`.
  [[gnu::always_inline]] Floats plus(float factor, Floats other) const { return plus(all(splat(factor)), other); }

  [[gnu::always_inline]] Floats minus(float factor, Floats other) const {
    const v128_t factors = splat(factor);
    return each([&](size_t v) { return multiply_subtract(factors, other.parts[v], parts[v]); });
  }

  [[gnu::always_inline]] Floats clamped(v128_t low, v128_t high) const {
    return each([&](size_t v) { return clamp(parts[v], low, high); });
  }

  v128_t parts[kVectors];
};

}  // namespace onnxlens::kernels::inline simd
