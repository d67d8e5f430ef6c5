// One row at a time, as in decoding. Weights are unpacked in registers, and a panel's totals stay there too.
#include <algorithm>

#include "base/checked.h"
#include "kernels/block/dot.h"
#include "kernels/gemm/split_activation.h"

namespace onnxlens::kernels::block {
namespace {

/// Columns whose totals wait for the epilogue together.
constexpr size_t kBatchColumns = 16 * kPanelColumns;

/// How many fields are taken from every lane of a word before they are shifted out.
constexpr size_t mask_count(size_t bits, Dot dot) { return dot == Dot::Floats ? fields_in_place(bits) : 1; }

/// Seeing that the lanes are not negative, the compiler would pick the unsigned conversion, which x86 lacks.
v128_t field_as_float(v128_t field) {
  pin(field);
  return wasm_f32x4_convert_i32x4(field);
}

/// The start of the sums of four columns that have zero points of their own.
template <Dot kDot>
v128_t times_zero_points(v128_t start, const std::byte* zero_points) {
  const v128_t zeros = wasm_u16x8_extend_low_u8x16(wasm_v128_load32_zero(zero_points));
  if (kDot == Dot::BytePairs) return wasm_i16x8_mul(start, wasm_i16x8_shuffle(zeros, zeros, 0, 0, 1, 1, 2, 2, 3, 3));
  const v128_t words = wasm_u32x4_extend_low_u16x8(zeros);
  return kDot == Dot::Floats ? wasm_f32x4_mul(start, field_as_float(words)) : wasm_i32x4_mul(start, words);
}

template <size_t kBits, Dot kDot>
[[gnu::always_inline]] inline void sum_run(const std::byte* run, const std::byte* codes, size_t word_rows,
                                           const v128_t* masks, v128_t (&sums)[kPanelVectors]) {
  constexpr size_t kMasks = mask_count(kBits, kDot), kSteps = row_bits(kDot) / kBits;
  // Eight steps are a whole run of bytes, which then needs no loop.
  constexpr size_t kUnroll = row_bits(kDot) == 8 ? 8 / kSteps : 1;
#pragma clang loop unroll(disable)
  for (;; word_rows -= kUnroll, codes += kUnroll * kWordRowBytes, run += 4 * kUnroll * kSteps) {
    codes = opaque(codes);
    run = opaque(run);
#pragma clang loop unroll(full)
    for (size_t word_row = 0; word_row < kUnroll; ++word_row) {
      v128_t words[kPanelVectors];
      for (size_t v = 0; v < kPanelVectors; ++v) words[v] = load_in_order(codes + word_row * kWordRowBytes + 16 * v);
#pragma clang loop unroll(full)
      for (size_t step = 0; step < kSteps; ++step) {
        const v128_t x = wasm_v128_load32_splat(run + sizeof(RunHeader) + 4 * (word_row * kSteps + step));
        for (size_t v = 0; v < kPanelVectors; ++v) {
          if (step > 0 && step % kMasks == 0) words[v] = wasm_u32x4_shr(words[v], kMasks * kBits);
          const v128_t fields = wasm_v128_and(words[v], masks[step % kMasks]);
          sums[v] = accumulate<kDot>(sums[v], x, kDot == Dot::Floats ? field_as_float(fields) : fields);
          pin(sums[v]);
        }
      }
      if (2 * (word_row + 1) == kUnroll && word_rows == word_row + 1) return;
    }
    if (row_bits(kDot) == 8 || word_rows == kUnroll) return;
  }
}

template <size_t kBits, Dot kDot>
[[gnu::noinline]] void multiply_panel(const Job& job, const std::byte* row, const std::byte* panel, float* out) {
  v128_t masks[mask_count(kBits, kDot)];
  for (size_t m = 0; m < std::size(masks); ++m)
    masks[m] = held(wasm_u32x4_splat(field_mask(kBits, row_bits(kDot)) << (m * kBits)));
  const v128_t ones = held(wasm_i16x8_splat(1));
  const RowLayout& layout = job.layout;
  const size_t word_rows = layout.run_depth * kBits / 32, run_bytes = layout.run_bytes;
  const size_t block_bytes = layout.runs_per_block * run_bytes, header_size = header_bytes(job.product.shape);
  auto totals = Floats<kPanelVectors>::all(splat(0));
  for (const std::byte* const row_end = row + layout.row_bytes(); row != row_end;) {
    const std::byte* const header = opaque(panel);
    const std::byte* const block_end = row + block_bytes;
    panel += header_size;
#pragma clang loop unroll(disable)
    do {
      const v128_t start = wasm_v128_load32_splat(opaque(row) + offsetof(RunHeader, start));
      v128_t sums[kPanelVectors] = {start, start, start, start};
      if (header_size > kScaleBytes) {
        for (size_t v = 0; v < kPanelVectors; ++v)
          sums[v] = times_zero_points<kDot>(start, header + kScaleBytes + 4 * v);
      }
      sum_run<kBits, kDot>(row, panel, word_rows, masks, sums);
      const v128_t row_scale = wasm_v128_load32_splat(row + offsetof(RunHeader, scale));
      for (size_t v = 0; v < kPanelVectors; ++v) {
        const v128_t scales = load_in_order(header + 16 * v);
        v128_t& total = totals.parts[v];
        total = kDot == Dot::Floats ? multiply_add(sums[v], scales, total)
                                    : multiply_add(scaled_sums<kDot>(sums[v], ones, scales), row_scale, total);
      }
      panel += word_rows * kWordRowBytes;
      row += run_bytes;
    } while (row != block_end);
  }
  totals.store(out);
}

template <size_t kBits>
auto kernel_for(Dot dot) {
  if (dot == Dot::Floats) return multiply_panel<kBits, Dot::Floats>;
  if constexpr (has_byte_rows(kBits)) {
    return dot == Dot::BytePairs ? multiply_panel<kBits, Dot::BytePairs> : multiply_panel<kBits, Dot::ByteQuads>;
  } else {
    return multiply_panel<kBits, Dot::SixteenBit>;
  }
}

}  // namespace

void multiply_lone_rows(const Job& job) {
  const RowLayout& layout = job.layout;
  const gemm::Block& block = job.block;
  const auto multiply = layout.bits == 2   ? kernel_for<2>(layout.dot)
                        : layout.bits == 4 ? kernel_for<4>(layout.dot)
                                           : kernel_for<8>(layout.dot);
  const gemm::Epilogue& epilogue = job.product.epilogue;
  const gemm::SplitActivation activation(epilogue.activation);
  const size_t stride = job.product.shape.columns, panel_size = panel_bytes(job.product.shape);
  for (size_t first = block.first_column; first < block.end_column(); first += kBatchColumns) {
    const size_t columns = std::min(kBatchColumns, block.end_column() - first);
    alignas(32) float totals[kMostLoneRows][kBatchColumns];
    for (size_t column = 0; column < columns; column += kPanelColumns) {
      const std::byte* const panel = job.product.packed + (first + column) / kPanelColumns * panel_size;
#pragma clang loop unroll(disable)
      for (size_t row = 0; row < block.rows; ++row)
        multiply(job, job.rows + row * layout.row_bytes(), panel, totals[row] + column);
    }
    const size_t element = block.first_row * stride + first;
    activation.store_rows(totals[0], kBatchColumns, epilogue.from(first, element), job.output + element, stride,
                          block.rows, columns);
  }
}

}  // namespace onnxlens::kernels::block
