#include "kernels/elementwise/binary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "kernels/elementwise/cast.h"
#include "kernels/movement/strided.h"
#include "kernels/simd/simd.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum BinaryFunction;

constexpr size_t kGrain = size_t{1} << 14;
constexpr size_t kChunk = 256;

/// Steps are 1, or 0 for an operand that is broadcast along the row.
using Row = void (*)(BinaryFunction function, const void* a, size_t a_step, const void* b, size_t b_step, void* out,
                     size_t count);

template <BinaryFunction kFunction>
v128_t combine(v128_t a, v128_t b) {
  if constexpr (kFunction == Add) return wasm_f32x4_add(a, b);
  if constexpr (kFunction == Sub) return wasm_f32x4_sub(a, b);
  if constexpr (kFunction == Mul) return wasm_f32x4_mul(a, b);
  if constexpr (kFunction == Div) return wasm_f32x4_div(a, b);
  if constexpr (kFunction == Min) return wasm_f32x4_min(a, b);
  if constexpr (kFunction == Max) return wasm_f32x4_max(a, b);
  return wasm_v128_bitselect(wasm_f32x4_mul(a, b), a, wasm_f32x4_lt(a, wasm_f32x4_splat(0)));
}

template <BinaryFunction kFunction>
void vector_row(BinaryFunction /*function*/, const void* a_data, size_t a_step, const void* b_data, size_t b_step,
                void* out_data, size_t count) {
  const auto* a = static_cast<const float*>(a_data);
  const auto* b = static_cast<const float*>(b_data);
  auto* out = static_cast<float*>(out_data);
  size_t i = 0;
  if (a_step == 1 && b_step == 1) {
    for (; i + 4 <= count; i += 4)
      wasm_v128_store(out + i, combine<kFunction>(wasm_v128_load(a + i), wasm_v128_load(b + i)));
  } else if (a_step == 1) {
    const v128_t right = wasm_f32x4_splat(*b);
    for (; i + 4 <= count; i += 4) wasm_v128_store(out + i, combine<kFunction>(wasm_v128_load(a + i), right));
  } else if (b_step == 1) {
    const v128_t left = wasm_f32x4_splat(*a);
    for (; i + 4 <= count; i += 4) wasm_v128_store(out + i, combine<kFunction>(left, wasm_v128_load(b + i)));
  }
  for (; i < count; ++i) {
    out[i] = wasm_f32x4_extract_lane(
        combine<kFunction>(wasm_f32x4_splat(a[i * a_step]), wasm_f32x4_splat(b[i * b_step])), 0);
  }
}

template <class T>
T float_result(BinaryFunction function, T a, T b) {
  switch (function) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Min: return a < b || std::isnan(a) ? a : b;
    case Max: return a > b || std::isnan(a) ? a : b;
    case Pow: return b == 2 ? a * a : std::pow(a, b);
    case PRelu: return a < 0 ? a * b : a;
    default: break;
  }
  const auto remainder = static_cast<T>(std::fmod(static_cast<double>(a), static_cast<double>(b)));
  return function == Mod && remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

uint64_t integer_power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) result *= (exponent & 1) != 0 ? base : 1;
  return result;
}

template <class T>
T integer_result(BinaryFunction function, T a, T b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  const auto negative = [](T value) { return std::is_signed_v<T> && static_cast<int64_t>(value) < 0; };
  // Dividing the smallest integer by -1 traps in wasm.
  const bool by_minus_one = negative(b) && y == UINT64_MAX;
  switch (function) {
    case Add: return x + y;
    case Sub: return x - y;
    case Mul: return x * y;
    case Div: return b == 0 || by_minus_one ? x * y : a / b;
    case Min: return std::min(a, b);
    case Max: return std::max(a, b);
    case Pow: return negative(b) && x != 1 && x != UINT64_MAX ? 0 : integer_power(x, y);
    case PRelu: return negative(a) ? x * y : x;
    case BitwiseAnd: return x & y;
    case BitwiseOr: return x | y;
    case BitwiseXor: return x ^ y;
    case ShiftLeft: return y < 64 ? x << y : 0;
    case ShiftRight: return y < 64 ? x >> y : 0;
    default: break;
  }
  const T remainder = b == 0 || by_minus_one ? 0 : a % b;
  return function == Mod && remainder != 0 && negative(remainder) != negative(b) ? remainder + b : remainder;
}

/// Each comparison is a choice among "less", "equal" and "greater"; NaN is none of them.
struct Comparison {
  explicit Comparison(BinaryFunction function)
      : less(function == Less || function == LessOrEqual),
        equal(function == Equal || function == LessOrEqual || function == GreaterOrEqual),
        greater(function == Greater || function == GreaterOrEqual) {}

  bool less;
  bool equal;
  bool greater;
};

/// Four elements of four bytes.
v128_t load_lanes(const void* from, size_t step) {
  return step == 0 ? wasm_v128_load32_splat(from) : wasm_v128_load(from);
}

template <class T>
void plain_row(BinaryFunction function, const void* a_data, size_t a_step, const void* b_data, size_t b_step, void* out,
               size_t count) {
  const auto* a = static_cast<const T*>(a_data);
  const auto* b = static_cast<const T*>(b_data);
  if (function < And) {
    for (size_t i = 0; i < count; ++i, a += a_step, b += b_step) {
      if constexpr (std::is_floating_point_v<T>) {
        static_cast<T*>(out)[i] = float_result(function, *a, *b);
      } else {
        static_cast<T*>(out)[i] = integer_result(function, *a, *b);
      }
    }
    return;
  }
  const auto [less, equal, greater] = Comparison(function);
  for (size_t i = 0; i < count; ++i, a += a_step, b += b_step) {
    static_cast<uint8_t*>(out)[i] = (less & (*a < *b)) | (equal & (*a == *b)) | (greater & (*a > *b));
  }
}

void logical_row(BinaryFunction function, const void* a_data, size_t a_step, const void* b_data, size_t b_step,
                 void* out, size_t count) {
  // Bit n is the result when n operands are true.
  const int table = function == And ? 0b100 : (function == Or ? 0b110 : 0b010);
  const auto* a = static_cast<const uint8_t*>(a_data);
  const auto* b = static_cast<const uint8_t*>(b_data);
  for (size_t i = 0; i < count; ++i) {
    static_cast<uint8_t*>(out)[i] = (table >> ((a[i * a_step] & 1) + (b[i * b_step] & 1))) & 1;
  }
}

void float_power_row(BinaryFunction function, const void* a, size_t a_step, const void* b, size_t b_step, void* out,
                     size_t count) {
  const float exponent = b_step == 0 && a_step == 1 ? *static_cast<const float*>(b) : 0;
  if (exponent == 2) return vector_row<Mul>(Mul, a, 1, a, 1, out, count);
  const auto* base = static_cast<const float*>(a);
  auto* power = static_cast<float*>(out);
  if (exponent == 3) {
    for (size_t i = 0; i < count; ++i) power[i] = base[i] * base[i] * base[i];
  } else if (exponent == 0.5F) {
    // Unlike the square root, this power is positive for -0 and for minus infinity.
    for (size_t i = 0; i < count; ++i) power[i] = std::sqrt(base[i] == -INFINITY ? INFINITY : base[i] + 0.0F);
  } else {
    plain_row<float>(function, a, a_step, b, b_step, out, count);
  }
}

void float_comparison_row(BinaryFunction function, const void* a_data, size_t a_step, const void* b_data, size_t b_step,
                          void* out, size_t count) {
  const auto* a = static_cast<const float*>(a_data);
  const auto* b = static_cast<const float*>(b_data);
  auto* flags = static_cast<uint8_t*>(out);
  const Comparison accepts(function);
  const v128_t less = wasm_i32x4_splat(accepts.less ? 1 : 0);
  const v128_t equal = wasm_i32x4_splat(accepts.equal ? 1 : 0);
  const v128_t greater = wasm_i32x4_splat(accepts.greater ? 1 : 0);
  for (; count >= 4; count -= 4, a += 4 * a_step, b += 4 * b_step, flags += 4) {
    const v128_t x = load_lanes(a, a_step);
    const v128_t y = load_lanes(b, b_step);
    const v128_t unequal =
        wasm_v128_or(wasm_v128_and(wasm_f32x4_lt(x, y), less), wasm_v128_and(wasm_f32x4_gt(x, y), greater));
    const v128_t lanes = wasm_v128_or(unequal, wasm_v128_and(wasm_f32x4_eq(x, y), equal));
    const v128_t halves = wasm_i16x8_narrow_i32x4(lanes, lanes);
    wasm_v128_store32_lane(flags, wasm_i8x16_narrow_i16x8(halves, halves), 0);
  }
  plain_row<float>(function, a, a_step, b, b_step, flags, count);
}

Row row_for(BinaryFunction function, ElementType compute) {
  if (compute == ElementType::Bool) return logical_row;
  if (compute == ElementType::Int64) return plain_row<int64_t>;
  if (compute == ElementType::Uint64) return plain_row<uint64_t>;
  if (compute == ElementType::Float64) return plain_row<double>;
  switch (function) {
    case Add: return vector_row<Add>;
    case Sub: return vector_row<Sub>;
    case Mul: return vector_row<Mul>;
    case Div: return vector_row<Div>;
    case Min: return vector_row<Min>;
    case Max: return vector_row<Max>;
    case PRelu: return vector_row<PRelu>;
    case Pow: return float_power_row;
    default: return function >= Equal ? float_comparison_row : plain_row<float>;
  }
}

template <size_t kSize>
void select_row(const uint8_t* condition, size_t condition_step, const std::byte* a, size_t a_step, const std::byte* b,
                size_t b_step, std::byte* out, size_t count) {
  size_t i = 0;
  if constexpr (kSize == 4) {
    for (; condition_step == 1 && i + 4 <= count; i += 4) {
      const v128_t flags =
          wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(condition + i)));
      wasm_v128_store(out + i * kSize, wasm_v128_bitselect(load_lanes(b + i * b_step * kSize, b_step),
                                                           load_lanes(a + i * a_step * kSize, a_step),
                                                           wasm_i32x4_eq(flags, wasm_i32x4_splat(0))));
    }
  }
  for (; i < count; ++i) {
    std::memmove(out + i * kSize, condition[i * condition_step] != 0 ? a + i * a_step * kSize : b + i * b_step * kSize,
                 kSize);
  }
}

}  // namespace

void binary(BinaryFunction function, ElementType compute, const BroadcastOperand& a, const BroadcastOperand& b,
            void* out, ElementType out_type, const Dims& dims) {
  if (function == And || function == Or || function == Xor) compute = ElementType::Bool;
  const ElementType result_type = function >= And ? ElementType::Bool : compute;
  const Row row = row_for(function, compute);
  const Dims a_strides = movement::broadcast_strides(a.dims, dims.size());
  const Dims b_strides = movement::broadcast_strides(b.dims, dims.size());
  const Dims out_strides = movement::broadcast_strides(dims, dims.size());
  const movement::StridedLoop loop(dims, {&a_strides, &b_strides, &out_strides});
  const auto a_step = static_cast<size_t>(loop.step(0));
  const auto b_step = static_cast<size_t>(loop.step(1));
  const size_t a_size = element_size(a.type);
  const size_t b_size = element_size(b.type);
  const size_t out_size = element_size(out_type);
  const bool is_direct = a.type == compute && b.type == compute && out_type == result_type;

  loop.for_each_row(kGrain, [&](const movement::StridedLoop::Offsets& at, size_t count) {
    const std::byte* a_row = static_cast<const std::byte*>(a.data) + at[0] * a_size;
    const std::byte* b_row = static_cast<const std::byte*>(b.data) + at[1] * b_size;
    std::byte* out_row = static_cast<std::byte*>(out) + at[2] * out_size;
    if (is_direct) return row(function, a_row, a_step, b_row, b_step, out_row, count);

    alignas(16) std::array<std::array<std::byte, kChunk * 8>, 3> wide;
    for (size_t done = 0; done < count; done += kChunk) {
      const size_t length = std::min(kChunk, count - done);
      cast(a_row + done * a_step * a_size, a.type, wide[0].data(), compute, a_step == 0 ? 1 : length);
      cast(b_row + done * b_step * b_size, b.type, wide[1].data(), compute, b_step == 0 ? 1 : length);
      row(function, wide[0].data(), a_step, wide[1].data(), b_step, wide[2].data(), length);
      cast(wide[2].data(), result_type, out_row + done * out_size, out_type, length);
    }
  });
}

void select(const BroadcastOperand& condition, const BroadcastOperand& a, const BroadcastOperand& b, void* out,
            const Dims& dims) {
  const Dims condition_strides = movement::broadcast_strides(condition.dims, dims.size());
  const Dims a_strides = movement::broadcast_strides(a.dims, dims.size());
  const Dims b_strides = movement::broadcast_strides(b.dims, dims.size());
  const Dims out_strides = movement::broadcast_strides(dims, dims.size());
  const movement::StridedLoop loop(dims, {&condition_strides, &a_strides, &b_strides, &out_strides});
  const size_t size = element_size(a.type);
  constexpr std::array kRows = {select_row<1>, select_row<2>, select_row<4>, select_row<8>, select_row<16>};
  const auto row = kRows[__builtin_ctzl(size)];
  loop.for_each_row(kGrain, [&](const movement::StridedLoop::Offsets& at, size_t count) {
    row(static_cast<const uint8_t*>(condition.data) + at[0], loop.step(0),
        static_cast<const std::byte*>(a.data) + at[1] * size, loop.step(1),
        static_cast<const std::byte*>(b.data) + at[2] * size, loop.step(2), static_cast<std::byte*>(out) + at[3] * size,
        count);
  });
}

}  // namespace onnxlens::kernels::elementwise
