// Many float rows. Weights are dequantised a few panels at a time, which stay in the cache while all rows pass.
#include <algorithm>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/block/layout.h"
#include "kernels/gemm/gemm.h"
#include "kernels/simd/floats.h"

namespace onnxlens::kernels::block {
namespace {

constexpr size_t kColumnsAtOnce = 4 * kPanelColumns;

/// Writes half a panel, from `column` on, as a panel of the float product. It writes whole blocks.
template <size_t kBits>
[[gnu::noinline]] void dequantize_panel(const BlockShape& shape, const std::byte* panel, size_t column, float* out) {
  using Eight = Floats<2>;
  const v128_t mask = held(wasm_u32x4_splat(field_mask(kBits, 32)));
  const size_t code_bytes = shape.block_bytes() * kPanelColumns;
  for (size_t blocks = shape.blocks(); blocks > 0; --blocks, panel += header_bytes(shape) + code_bytes) {
    const Eight scales = Eight::load(reinterpret_cast<const float*>(panel) + column);
    v128_t zero_halves =
        shape.has_zero_points ? wasm_u16x8_load8x8(panel + kScaleBytes + column) : wasm_u16x8_splat(1 << (kBits - 1));
    pin(zero_halves);
    const v128_t zeros[] = {wasm_u32x4_extend_low_u16x8(zero_halves), wasm_u32x4_extend_high_u16x8(zero_halves)};
    const std::byte* codes = panel + header_bytes(shape) + 4 * column;
#pragma clang loop unroll(disable)
    for (size_t left = code_bytes; left > 0; left -= kWordRowBytes, codes += kWordRowBytes) {
      codes = opaque(codes);
      const v128_t words[] = {load_in_order(codes), load_in_order(codes + 16)};
      float* const to = opaque(out);
#pragma clang loop unroll(full)
      for (size_t field = 0; field < 32 / kBits; ++field) {
        const Eight weights = Eight::each([&](size_t v) {
          const v128_t code = wasm_v128_and(wasm_u32x4_shr(words[v], field * kBits), mask);
          return wasm_f32x4_mul(wasm_f32x4_convert_i32x4(wasm_i32x4_sub(code, zeros[v])), scales.parts[v]);
        });
        for (size_t v = 2; v-- > 0;) store_in_order(to + field * gemm::kPanelWidth + 4 * v, weights.parts[v]);
      }
      out += 32 / kBits * gemm::kPanelWidth;
    }
  }
}

}  // namespace

void multiply_dequantized(const float* input, size_t rows, const BlockProduct& product, float* output) {
  const BlockShape& shape = product.shape;
  const auto dequantize = shape.bits == 2   ? dequantize_panel<2>
                          : shape.bits == 4 ? dequantize_panel<4>
                                            : dequantize_panel<8>;
  // A panel's last block may run on into the next panel, which is written later.
  const size_t room = gemm::packed_size(shape.blocks() * shape.block_size, std::min(kColumnsAtOnce, shape.columns));
  Scratch scratch;
  auto* const rooms = scratch.take<float>(checked_mul(room, thread_count()));
  const gemm::Blocking blocking{.column_step = kColumnsAtOnce, .prepared = gemm::Prepared::Columns};
  const gemm::Partition partition(rows, shape.columns, shape.depth, blocking, thread_count());
  partition.for_each_block([&](const gemm::Block& block, size_t thread) {
    float* const weights = rooms + thread * room;
    for (size_t first = block.first_column; first < block.end_column(); first += kColumnsAtOnce) {
      const size_t columns = std::min(kColumnsAtOnce, block.end_column() - first);
#pragma clang loop unroll(disable)
      for (size_t column = 0; column < columns; column += gemm::kPanelWidth) {
        dequantize(shape, product.packed + (first + column) / kPanelColumns * panel_bytes(shape),
                   column % kPanelColumns, weights + column * shape.depth);
      }
      gemm::multiply_serially({rows, columns, shape.depth, input, shape.depth, weights, output + first, shape.columns,
                               product.epilogue.from(first, first)});
    }
  });
}

}  // namespace onnxlens::kernels::block
