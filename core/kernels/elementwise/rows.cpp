#include "kernels/elementwise/rows.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/checked.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/scalar_rows.h"
#include "kernels/elementwise/unary.h"
#include "kernels/elementwise/vector_loops.h"
#include "kernels/movement/strided.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum BinaryFunction;
using enum ElementType;

constexpr size_t kChunk = 512;

using Chunk = Bytes<kChunk * sizeof(double)>;

void run_loop(VectorLoop loop, const Row& a, const Row& b, std::byte* out, size_t count) {
  const size_t size = element_size(a.type), bytes = count * size, vectors = bytes / kVectorSize;
  Vector rooms[3] = {};
  const VectorRow rows[2] = {as_vectors(a, size, rooms[0]), as_vectors(b, size, rooms[1])};
  if (bytes % kVectorSize == 0) return loop(rows[0], rows[1], out, vectors);
  if (vectors == 0) {
    for (size_t i = 0; i < 2; ++i) {
      if (rows[i].step != 0) movement::copy_bytes(rows[i].data, rooms[i].data(), bytes);
    }
    loop({rooms[0].data(), 0}, {rooms[1].data(), 0}, rooms[2].data(), 1);
    return movement::copy_bytes(rooms[2].data(), out, bytes);
  }
  // The last vector overlaps the one before. It is computed first, since `out` may be an operand.
  const size_t last = bytes - kVectorSize;
  const auto end_of = [last](VectorRow row) { return VectorRow{row.data + (row.step == 0 ? 0 : last), 0}; };
  loop(end_of(rows[0]), end_of(rows[1]), rooms[2].data(), 1);
  loop(rows[0], rows[1], out, vectors);
  wasm_v128_store(out + last, wasm_v128_load(rooms[2].data()));
}

/// Sixteen lanes of `kSize` bytes, each all ones or all zeros, as bytes.
template <size_t kSize>
v128_t narrowed(const std::byte* masks) {
  if constexpr (kSize == 1) {
    return wasm_v128_load(masks);
  } else {
    return wasm_i8x16_narrow_i16x8(narrowed<kSize / 2>(masks), narrowed<kSize / 2>(masks + kSize / 2 * kVectorSize));
  }
}

/// Turns such lanes into bools. It reads whole groups of sixteen.
template <size_t kSize>
[[gnu::noinline]] void store_masks(const std::byte* masks, size_t count, std::byte* out) {
#pragma clang loop unroll(disable)
  for (; count > 0; count -= kVectorSize, masks += kSize * kVectorSize, out += kVectorSize) {
    const v128_t flags = wasm_i8x16_abs(narrowed<kSize>(masks));
    if (count < kVectorSize) {
      Vector last;
      wasm_v128_store(last.data(), flags);
      return movement::copy_bytes(last.data(), out, count);
    }
    wasm_v128_store(out, flags);
  }
}

/// The type to work in. The operands' own, or int32, gives what the wider compute type would.
ElementType working_type(BinaryFunction function, ElementType compute, ElementType a, ElementType b) {
  if (a != b) return compute;
  if (vector_loop(function, a) != nullptr) return a;
  const bool fits_int32 = !is_float(a) && element_size(a) < sizeof(int32_t);
  return fits_int32 && vector_loop(function, Int32) != nullptr ? Int32 : compute;
}

Row widened(const Row& row, ElementType type, size_t count, Chunk& room) {
  if (row.type == type) return row;
  cast(row.data, row.type, room.data(), type, row.is_repeated ? 1 : count);
  return {room.data(), type, row.is_repeated};
}

/// Cubes, roots and reciprocals. Returns false for any other power.
template <class T>
bool raise_floats(const Row& base, double power, std::byte* out, size_t count) {
  const auto* x = reinterpret_cast<const T*>(base.data);
  auto* y = reinterpret_cast<T*>(out);
  if (power == 3) {
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < count; ++i) y[i] = x[i] * x[i] * x[i];
  } else if (power == 0.5) {
    // Unlike the square root, this power is positive for -0 and for minus infinity.
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < count; ++i) y[i] = std::sqrt(x[i] == -INFINITY ? INFINITY : x[i] + 0);
  } else if (power == -1) {
    unary({UnaryFunction::Reciprocal}, x, y, count);
  } else {
    return false;
  }
  return true;
}

/// Integer products wrap, so their order does not matter. The base has at most a chunk, and the power is positive.
void raise_integers(ElementType compute, const Row& base, uint32_t power, std::byte* out, size_t count) {
  Chunk room;
  Row result = base;
  const auto multiply_by = [&](Row factor) {
    binary_row(Mul, compute, result, factor, room.data(), base.type, count);
    result.data = room.data();
  };
#pragma clang loop unroll(disable)
  for (uint32_t bit = std::bit_floor(power) / 2; bit != 0; bit /= 2) {
    multiply_by(result);
    if ((power & bit) != 0) multiply_by(base);
  }
  cast(result.data, base.type, out, base.type, count);
}

/// The powers that are quicker as products or roots. Returns false for any other.
bool raise_simply(ElementType compute, const Row& base, const Row& exponent, std::byte* out, size_t count) {
  if (base.is_repeated || !exponent.is_repeated) return false;
  double power = 0;
  cast(exponent.data, exponent.type, &power, Float64, 1);
  if (power == 2 && is_float(base.type) == is_float(compute)) {
    binary_row(Mul, compute, base, base, out, base.type, count);
    return true;
  }
  if (!is_float(compute) && power >= 1 && power <= kLargestWholePower) {
    const size_t size = element_size(base.type);
#pragma clang loop unroll(disable)
    for (size_t done = 0; done < count; done += kChunk)
      raise_integers(compute, base.from(done), static_cast<uint32_t>(power), out + done * size,
                     std::min(kChunk, count - done));
    return true;
  }
  if (base.type == Float64) return raise_floats<double>(base, power, out, count);
  if (base.type != Float32) return false;
  if (raise_floats<float>(base, power, out, count)) return true;
  if (!(std::abs(power) <= kLargestWholePower) || power != std::trunc(power)) return false;
  const auto whole = static_cast<int32_t>(power);
  run_loop(whole_power_loop(), base, {reinterpret_cast<const std::byte*>(&whole), Int32, true}, out, count);
  return true;
}

bool shifts_uniformly(BinaryFunction function, const Row& counts) {
  if ((function != ShiftLeft && function != ShiftRight) || !counts.is_repeated) return false;
  uint64_t count = 0;
  cast(counts.data, counts.type, &count, Uint64, 1);
  return count < traits(counts.type).bits;
}

/// Sixteen elements at a time. With `kSize` at zero, it takes elements of any `size`.
template <size_t kSize>
[[gnu::noinline]] void select_vectors(VectorRow flags, VectorRow a, VectorRow b, std::byte* out, size_t size,
                                      size_t groups) {
  if (kSize != 0) size = kSize;
  // For each byte of a vector of results, the flag that chooses it.
  const v128_t first_flags =
      wasm_u8x16_shr(wasm_i8x16_make(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), __builtin_ctzl(size));
  const v128_t flags_a_vector = wasm_i8x16_splat(static_cast<int8_t>(kVectorSize / size));
  const auto choose = [&](v128_t takes_b) {
    wasm_v128_store(out, wasm_v128_bitselect(wasm_v128_load(b.data), wasm_v128_load(a.data), takes_b));
    a.data += a.step;
    b.data += b.step;
    out += kVectorSize;
  };
#pragma clang loop unroll(disable)
  for (; groups > 0; --groups, flags.data += flags.step) {
    const v128_t is_false = wasm_i8x16_eq(wasm_v128_load(flags.data), splat(0));
    if constexpr (kSize == 1) {
      choose(is_false);
    } else if constexpr (kSize == 4) {
      for (const v128_t half : {wasm_i16x8_extend_low_i8x16(is_false), wasm_i16x8_extend_high_i8x16(is_false)}) {
        choose(wasm_i32x4_extend_low_i16x8(half));
        choose(wasm_i32x4_extend_high_i16x8(half));
      }
    } else {
      v128_t places = first_flags;
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < size; ++i, places = wasm_i8x16_add(places, flags_a_vector))
        choose(wasm_i8x16_swizzle(is_false, places));
    }
  }
}

/// Abs, Neg, Sign or Relu, of at most a chunk.
void integer_function(UnaryFunction function, const Row& x, std::byte* out, size_t count) {
  const ElementType compute = compute_type(x.type);
  // In little-endian order, these start with the same numbers in every narrower type.
  static constexpr int64_t kNumbers[] = {-1, 0, 1};
  const auto number = [&](int value) {
    return Row{reinterpret_cast<const std::byte*>(kNumbers + 1 + value), x.type, true};
  };
  const auto apply = [&](BinaryFunction f, const Row& a, const Row& b, std::byte* to) {
    binary_row(f, compute, a, b, to, x.type, count);
    return Row{to, x.type};
  };
  const bool is_signed = traits(x.type).kind == ElementKind::Signed;
  Chunk room;
  if (function == UnaryFunction::Neg) {
    apply(Sub, number(0), x, out);
  } else if (function == UnaryFunction::Sign) {
    apply(Min, is_signed ? apply(Max, x, number(-1), room.data()) : x, number(1), out);
  } else {
    const bool negates = function == UnaryFunction::Abs && is_signed;
    apply(Max, x, negates ? apply(Sub, number(0), x, room.data()) : number(0), out);
  }
}

/// Abs, Neg or Sign of float16 or bfloat16, on their bits.
void half_sign_function(UnaryFunction function, const Row& x, std::byte* out, size_t count) {
  static constexpr uint16_t kSignBit = 0x8000, kOtherBits = 0x7fff;
  const bool is_abs = function == UnaryFunction::Abs;
  const VectorLoop loop =
      function == UnaryFunction::Sign ? half_sign_loop(x.type) : vector_loop(is_abs ? BitwiseAnd : BitwiseXor, Uint16);
  run_loop(loop, x, {reinterpret_cast<const std::byte*>(is_abs ? &kOtherBits : &kSignBit), x.type, true}, out, count);
}

}  // namespace

void unary_row(const Activation& activation, const Row& x, std::byte* out, size_t count) {
  using enum UnaryFunction;
  if (x.type == Float32)
    return unary(activation, reinterpret_cast<const float*>(x.data), reinterpret_cast<float*>(out), count);
  if (x.type == Float64)
    return unary(activation, reinterpret_cast<const double*>(x.data), reinterpret_cast<double*>(out), count);
  const UnaryFunction function = activation.function;
  if ((x.type == Float16 || x.type == Bfloat16) && is_sign_function(function))
    return half_sign_function(function, x, out, count);
  const bool is_exact = is_integer(x.type) && (is_sign_function(function) || function == Relu);
  const ElementType type = is_float(x.type) ? Float32 : Float64;
  Chunk room;
  const size_t size = element_size(x.type), chunk = is_exact ? sizeof(Chunk) / size : kChunk;
  for (size_t done = 0; done < count; done += chunk, out += chunk * size) {
    const size_t length = std::min(chunk, count - done);
    if (is_exact) {
      integer_function(function, x.from(done), out, length);
    } else {
      unary_row(activation, widened(x.from(done), type, length, room), room.data(), length);
      cast(room.data(), type, out, x.type, length);
    }
  }
}

void binary_row(BinaryFunction function, ElementType compute, const Row& a, const Row& b, std::byte* out,
                ElementType out_type, size_t count) {
  if (function == Greater || function == GreaterOrEqual)
    return binary_row(function == Greater ? Less : LessOrEqual, compute, b, a, out, out_type, count);
  if (function == Pow && out_type == a.type && raise_simply(compute, a, b, out, count)) return;
  const bool compares = function >= Equal;
  if (a.type == out_type && b.type == out_type && !compares) {
    const VectorLoop loop =
        shifts_uniformly(function, b) ? uniform_shift_loop(function, out_type) : vector_loop(function, out_type);
    if (loop != nullptr) return run_loop(loop, a, b, out, count);
  }

  const ElementType type = working_type(function, compute, a.type, b.type);
  const VectorLoop loop = vector_loop(function, type);
  const size_t size = element_size(type), out_size = element_size(out_type), chunk = sizeof(Chunk) / size;
  Chunk rooms[3];
  for (size_t done = 0; done < count; done += chunk, out += chunk * out_size) {
    const size_t length = std::min(chunk, count - done);
    const Row x = widened(a.from(done), type, length, rooms[0]), y = widened(b.from(done), type, length, rooms[1]);
    const bool is_final = compares ? loop == nullptr : type == out_type;
    std::byte* const result = is_final ? out : rooms[2].data();
    loop != nullptr ? run_loop(loop, x, y, result, length) : scalar_row(function, x, y, result, length);
    if (is_final) continue;
    const auto store = size == 4   ? store_masks<4>
                       : size == 8 ? store_masks<8>
                       : size == 1 ? store_masks<1>
                                   : store_masks<2>;
    compares ? store(result, length, out) : cast(result, type, out, out_type, length);
  }
}

void select_row(const Row& condition, const Row& a, const Row& b, std::byte* out, size_t count) {
  const size_t size = element_size(a.type);
  Vector rooms[3];
  const auto select = size == 4 ? select_vectors<4> : size == 1 ? select_vectors<1> : select_vectors<0>;
  select(as_vectors(condition, 1, rooms[0]), as_vectors(a, size, rooms[1]), as_vectors(b, size, rooms[2]), out, size,
         count / kVectorSize);
  size_t done = count - count % kVectorSize;
#pragma clang loop unroll(disable)
  for (out += done * size; done < count; ++done, out += size) {
    const std::byte* chosen = (*condition.from(done).data != std::byte{0} ? a : b).from(done).data;
    if (chosen != out) movement::copy_bytes(chosen, out, size);
  }
}

}  // namespace onnxlens::kernels::elementwise
