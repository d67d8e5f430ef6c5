// A panel's row is one vector: columns 0 to 3 in the low halves of its lanes, and 4 to 7 in the high halves.
#include "kernels/gemm/half_weights.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/width_trial.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::gemm {
namespace {

using enum HalfFormat;

constexpr size_t kPanels = 4;
constexpr size_t kBlockWidth = kPanels * kPanelWidth;
/// With more rows than this it pays to widen a block once, for all of them.
constexpr size_t kMostDirectRows = 2;

/// The high half of each lane. Scaling by the difference of the exponents' biases is also right for subnormals.
template <HalfFormat kFormat>
v128_t widen(v128_t x) {
  if (kFormat == Bfloat16) return wasm_v128_and(x, held(wasm_u32x4_splat(0xffff0000)));
  return wasm_f32x4_mul(wasm_v128_and(wasm_i32x4_shr(x, 3), held(wasm_u32x4_splat(0x8fffe000))), splat(0x1p112F));
}

template <HalfFormat kFormat>
v128_t widen_low(v128_t x) {
  return kFormat == Bfloat16 ? wasm_i32x4_shl(x, 16) : widen<kFormat>(wasm_i32x4_shl(x, 16));
}

/// Into the high half of each lane, dropping what does not fit.
v128_t narrow(HalfFormat format, v128_t x) {
  if (format == Bfloat16) return x;
  return wasm_v128_bitselect(x, wasm_i32x4_shl(wasm_f32x4_mul(x, splat(0x1p-112F)), 3), splat(-0.0F));
}

template <HalfFormat kFormat>
[[gnu::noinline]] bool holds(const float* values, size_t count) {
  v128_t differences = splat(0);
  for (size_t i = 0; i < count; i += 4) {
    const v128_t x = load_partial(values + i, count - i);
    differences = wasm_v128_or(differences, wasm_v128_xor(x, widen<kFormat>(narrow(kFormat, x))));
  }
  return !wasm_v128_any_true(differences);
}

[[gnu::noinline]] void narrow_panels(HalfFormat format, const float* in, size_t count, uint16_t* out) {
  for (const float* end = in + count; in != end; in += kPanelWidth, out += kPanelWidth) {
    const v128_t low = wasm_u32x4_shr(narrow(format, wasm_v128_load(in)), 16);
    wasm_v128_store(out, wasm_v128_or(low, widen<Bfloat16>(narrow(format, wasm_v128_load(in + 4)))));
  }
}

template <HalfFormat kFormat>
[[gnu::noinline]] void widen_panels(const uint16_t* in, size_t count, float* out) {
  for (const uint16_t* end = in + count; in != end; in += kPanelWidth, out += kPanelWidth) {
    const v128_t both = wasm_v128_load(in);
    wasm_v128_store(out, widen_low<kFormat>(both));
    wasm_v128_store(out + 4, widen<kFormat>(both));
  }
}

/// Missing panels repeat the last one.
template <HalfFormat kFormat>
[[gnu::noinline]] void multiply_row(const float* a, size_t depth, const uint16_t* block, size_t panels, float* out) {
  const uint16_t* b[kPanels];
  for (size_t i = 0; i < kPanels; ++i) b[i] = block + std::min(i, panels - 1) * depth * kPanelWidth;
  v128_t sums[kPanels][2] = {};
#pragma clang loop unroll(disable)
  for (const float* end = a + depth; a != end; ++a) {
    const v128_t x = wasm_v128_load32_splat(a);
    for (size_t i = 0; i < kPanels; ++i) {
      const v128_t both = wasm_v128_load(b[i]);
      sums[i][0] = multiply_add(x, widen_low<kFormat>(both), sums[i][0]);
      sums[i][1] = multiply_add(x, widen<kFormat>(both), sums[i][1]);
      b[i] += kPanelWidth;
    }
  }
  for (size_t i = 0; i < 2 * kPanels; ++i) wasm_v128_store(out + 4 * i, sums[i / 2][i % 2]);
}

[[gnu::noinline]] void multiply_directly(const Gemm& part, HalfFormat format, const uint16_t* block) {
  const auto multiply = format == Float16 ? multiply_row<Float16> : multiply_row<Bfloat16>;
  const SplitActivation activation(part.epilogue.activation);
  for (size_t row = 0; row < part.rows; ++row) {
    float sums[kBlockWidth];
    multiply(part.a + row * part.a_stride, part.depth, block, ceil_div(part.columns, kPanelWidth), sums);
    activation.store(sums, part.epilogue.from(0, row * part.c_stride), part.c + row * part.c_stride, part.columns);
    activation.finish(part.c + row * part.c_stride, part.columns);
  }
}

}  // namespace

std::optional<HalfFormat> half_format(const float* values, size_t count) {
  constexpr size_t kPiece = 1024;
  for (const HalfFormat format : {Bfloat16, Float16}) {
    const auto test = format == Float16 ? holds<Float16> : holds<Bfloat16>;
    size_t start = 0;
    while (start < count && test(values + start, std::min(kPiece, count - start))) start += kPiece;
    if (start >= count) return format;
  }
  return std::nullopt;
}

void pack_half_matrix(HalfFormat format, const float* b, size_t depth_stride, size_t column_stride, size_t depth,
                      size_t columns, uint16_t* packed) {
  Scratch scratch;
  auto* const block = scratch.take<float>(packed_size(depth, std::min(kBlockWidth, columns)));
  for (size_t column = 0; column < columns; column += kBlockWidth) {
    const size_t width = std::min(kBlockWidth, columns - column);
    pack_matrix(b + column * column_stride, depth_stride, column_stride, depth, width, block);
    narrow_panels(format, block, packed_size(depth, width), packed + column * depth);
  }
}

void multiply_by_halves(const Gemm& product, HalfFormat format, const uint16_t* packed) {
  note_algorithm("half weights");
  consider_wide_tiles(uint64_t{product.rows} * product.columns * product.depth);
  const bool is_direct = product.rows <= kMostDirectRows;
  const size_t block_floats = packed_size(product.depth, std::min(kBlockWidth, product.columns));
  Scratch scratch;
  auto* const blocks = is_direct ? nullptr : scratch.take<float>(checked_mul(block_floats, thread_count()));
  const Blocking blocking{.column_step = kBlockWidth, .prepared = Prepared::Columns};
  const Partition partition(product.rows, product.columns, product.depth, blocking, thread_count());
  partition.for_each_block([&](const Block& share, size_t thread) {
    for (size_t column = share.first_column; column < share.end_column(); column += kBlockWidth) {
      Gemm part = product;
      part.columns = std::min(kBlockWidth, product.columns - column);
      part.c += column;
      part.epilogue = product.epilogue.from(column, column);
      const uint16_t* const block = packed + column * product.depth;
      if (is_direct) {
        multiply_directly(part, format, block);
        continue;
      }
      float* const wide = blocks + thread * block_floats;
      (format == Float16 ? widen_panels<Float16>
                         : widen_panels<Bfloat16>)(block, product.depth * round_up(part.columns, kPanelWidth), wide);
      part.packed_b = wide;
      multiply_serially(part);
    }
  });
}

}  // namespace onnxlens::kernels::gemm
