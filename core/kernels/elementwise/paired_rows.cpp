#include "kernels/elementwise/paired_rows.h"

#include <array>

#include "kernels/elementwise/extremes.h"
#include "kernels/elementwise/vector_loops.h"
#include "kernels/movement/strided.h"

namespace onnxlens::kernels::elementwise {
namespace {

using enum BinaryFunction;
using enum ElementType;

constexpr size_t kRows = 4;
using VectorRows = std::array<VectorRow, kRows>;
using PairedLoop = void (*)(const VectorRows& rows, std::byte* out, size_t vectors);

template <v128_t (*kFunction)(v128_t, v128_t, v128_t, v128_t)>
[[gnu::noinline]] void loop(const VectorRows& rows, std::byte* out, size_t vectors) {
  auto [a, b, c, d] = rows;
  const auto next = [](VectorRow& row) {
    const v128_t vector = wasm_v128_load(row.data);
    row.data += row.step;
    return vector;
  };
#pragma clang loop unroll(disable)
  for (const std::byte* end = out + vectors * kVectorSize; out != end; out += kVectorSize)
    wasm_v128_store(out, kFunction(next(a), next(b), next(c), next(d)));
}

template <v128_t (*kCompare)(v128_t, v128_t)>
v128_t selected(v128_t x, v128_t y, v128_t a, v128_t b) {
  return select_lanes(a, b, kCompare(x, y));
}

template <class Lanes>
v128_t clamped(v128_t x, v128_t low, v128_t high, v128_t /*unused*/) {
  return Lanes::min(Lanes::max(x, low), high);
}

void run_loop(PairedLoop loop, const std::array<const Row*, kRows>& given, std::byte* out, size_t count) {
  const size_t size = element_size(given[0]->type), rest = count * size % kVectorSize, whole = count * size - rest;
  Vector rooms[kRows] = {};
  VectorRows rows;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < kRows; ++i) rows[i] = as_vectors(*given[i], size, rooms[i]);
  loop(rows, out, whole / kVectorSize);
  if (rest == 0) return;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < kRows; ++i) {
    if (rows[i].step != 0) movement::copy_bytes(rows[i].data + whole, rooms[i].data(), rest);
    rows[i] = {rooms[i].data(), 0};
  }
  loop(rows, rooms[0].data(), 1);
  movement::copy_bytes(rooms[0].data(), out + whole, rest);
}

v128_t less(v128_t x, v128_t y) { return wasm_f32x4_lt(x, y); }
v128_t at_most(v128_t x, v128_t y) { return wasm_f32x4_le(x, y); }
v128_t equal(v128_t x, v128_t y) { return wasm_f32x4_eq(x, y); }

}  // namespace

void product_sum_row(const Row& a, const Row& b, const Row& c, std::byte* out, size_t count) {
  Vector rooms[3];
  VectorRow x = as_vectors(a, sizeof(float), rooms[0]), y = as_vectors(b, sizeof(float), rooms[1]),
            z = as_vectors(c, sizeof(float), rooms[2]);
#pragma clang loop unroll(disable)
  for (; count >= 4; count -= 4, x.data += x.step, y.data += y.step, z.data += z.step, out += kVectorSize)
    wasm_v128_store(
        out, wasm_f32x4_add(wasm_f32x4_mul(wasm_v128_load(x.data), wasm_v128_load(y.data)), wasm_v128_load(z.data)));
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; i < count; ++i) {
    const auto element = [i](VectorRow row) { return reinterpret_cast<const float*>(row.data)[i]; };
    reinterpret_cast<float*>(out)[i] = element(x) * element(y) + element(z);
  }
}

void compared_select_row(BinaryFunction comparison, const Row& x, const Row& y, const Row& a, const Row& b,
                         std::byte* out, size_t count) {
  const bool is_reversed = comparison == Greater || comparison == GreaterOrEqual;
  const PairedLoop select = comparison == Equal                           ? loop<selected<equal>>
                            : comparison == Less || comparison == Greater ? loop<selected<less>>
                                                                          : loop<selected<at_most>>;
  run_loop(select, {is_reversed ? &y : &x, is_reversed ? &x : &y, &a, &b}, out, count);
}

bool can_clamp(ElementType type) { return type == Float32 || type == Float64 || type == Int64 || type == Uint8; }

void clamp_row(const Row& x, const Row& low, const Row& high, std::byte* out, size_t count) {
  const PairedLoop clamp = x.type == Float32   ? loop<clamped<FloatExtremes>>
                           : x.type == Float64 ? loop<clamped<DoubleExtremes>>
                           : x.type == Uint8   ? loop<clamped<ByteExtremes>>
                                               : loop<clamped<LongExtremes>>;
  run_loop(clamp, {&x, &low, &high, &high}, out, count);
}

}  // namespace onnxlens::kernels::elementwise
