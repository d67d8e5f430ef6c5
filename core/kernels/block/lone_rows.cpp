// One row at a time, as in decoding. Weights are unpacked in registers, and memory is read as two distant streams
// that take turns, which some CPUs serve faster than one.
#include <algorithm>

#include "base/checked.h"
#include "kernels/block/layout.h"
#include "kernels/gemm/split_activation.h"

namespace onnxlens::kernels::block {
namespace {

constexpr size_t kStreams = 2;
constexpr size_t kVectors = kPanelColumns / 4;

/// How many fields are taken from every lane of a word before they are shifted out.
constexpr size_t mask_count(size_t bits, size_t row_bits) { return row_bits == 32 ? fields_in_place(bits) : 1; }

template <size_t kRowBits>
v128_t accumulate(v128_t sum, v128_t values, v128_t weights) {
#ifdef ONNXLENS_RELAXED_SIMD
  if (kRowBits == 8) return wasm_i16x8_add(sum, dot_byte_pairs(values, weights));
#endif
  if (kRowBits == 16) return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(values, weights));
  return multiply_add(values, weights, sum);
}

/// Seeing that the lanes are not negative, the compiler would pick the unsigned conversion, which x86 lacks.
v128_t field_as_float(v128_t field) {
  int8::pin(field);
  return wasm_f32x4_convert_i32x4(field);
}

template <size_t kBits, size_t kRowBits>
[[gnu::always_inline]] inline void sum_run(const std::byte* values, const std::byte* codes, size_t word_rows,
                                           const v128_t* masks, v128_t (&sums)[kVectors]) {
  constexpr size_t kMasks = mask_count(kBits, kRowBits), kSteps = kRowBits / kBits;
  // Eight steps are a whole run of bytes, which then needs no loop.
  constexpr size_t kUnroll = kRowBits == 8 ? 8 / kSteps : 1;
#pragma clang loop unroll(disable)
  for (;; word_rows -= kUnroll, codes += kUnroll * kWordRowBytes, values += 4 * kUnroll * kSteps) {
    codes = opaque(codes);
    values = opaque(values);
#pragma clang loop unroll(full)
    for (size_t word_row = 0; word_row < kUnroll; ++word_row) {
      v128_t words[kVectors];
      for (size_t v = 0; v < kVectors; ++v) words[v] = load_in_order(codes + word_row * kWordRowBytes + 16 * v);
#pragma clang loop unroll(full)
      for (size_t step = 0; step < kSteps; ++step) {
        const v128_t x = wasm_v128_load32_splat(values + 4 * (word_row * kSteps + step));
        for (size_t v = 0; v < kVectors; ++v) {
          if (step > 0 && step % kMasks == 0) words[v] = wasm_u32x4_shr(words[v], kMasks * kBits);
          const v128_t fields = wasm_v128_and(words[v], masks[step % kMasks]);
          sums[v] = accumulate<kRowBits>(sums[v], x, kRowBits == 32 ? field_as_float(fields) : fields);
          int8::pin(sums[v]);
        }
      }
      if (2 * (word_row + 1) == kUnroll && word_rows == word_row + 1) return;
    }
    if (kRowBits == 8 || word_rows == kUnroll) return;
  }
}

/// Adds the products of a row and `streams` panels, `gap` bytes apart, to a panel's width of totals each.
template <size_t kBits, size_t kRowBits>
[[gnu::noinline]] void multiply_streams(const RowLayout& layout, const std::byte* row, const std::byte* panel,
                                        size_t streams, size_t gap, float* totals) {
  v128_t masks[mask_count(kBits, kRowBits)];
  for (size_t m = 0; m < std::size(masks); ++m)
    masks[m] = held(wasm_u32x4_splat(field_mask(kBits, kRowBits) << (m * kBits)));
  const v128_t ones = held(wasm_i16x8_splat(1));
  const size_t word_rows = layout.run_depth * kBits / 32, runs_per_block = layout.runs_per_block;
  const size_t run_bytes = layout.run_bytes;
  const float* const end = totals + streams * kPanelColumns;
  const std::byte* header = nullptr;
  for (size_t runs = layout.runs, left_in_block = 0; runs > 0;
       --runs, --left_in_block, row += run_bytes, panel += word_rows * kWordRowBytes) {
    if (left_in_block == 0) {
      left_in_block = runs_per_block;
      header = panel;
      panel += sizeof(BlockHeader);
    }
    const auto& run = *reinterpret_cast<const RunHeader*>(row);
    const v128_t negated_sum = wasm_v128_load32_splat(&run.negated_sum), row_scale = wasm_v128_load32_splat(&run.scale);
    size_t offset = 0;
#pragma clang loop unroll(disable)
    for (float* total = totals; total != end; total += kPanelColumns, offset += gap) {
      v128_t sums[kVectors] = {};
      sum_run<kBits, kRowBits>(row + sizeof(RunHeader), panel + offset, word_rows, masks, sums);
      const auto& block = *reinterpret_cast<const BlockHeader*>(opaque(header + offset));
      total = opaque(total);
      const v128_t zero_points[] = {held(wasm_u16x8_load8x8(block.zero_points)),
                                    held(wasm_u16x8_load8x8(block.zero_points + 8))};
      for (size_t v = 0; v < kVectors; ++v) {
        const v128_t zero_halves = zero_points[v / 2];
        const v128_t zeros = field_as_float(v % 2 == 0 ? wasm_u32x4_extend_low_u16x8(zero_halves)
                                                       : wasm_u32x4_extend_high_u16x8(zero_halves));
        v128_t sum = kRowBits == 8 ? wasm_i32x4_dot_i16x8(sums[v], ones) : sums[v];
        sum = multiply_add(zeros, negated_sum, kRowBits == 32 ? sum : wasm_f32x4_convert_i32x4(sum));
        if (kRowBits != 32) sum = wasm_f32x4_mul(sum, row_scale);
        sums[v] = multiply_add(sum, load_in_order(block.scales + 4 * v), load_in_order(total + 4 * v));
      }
      for (size_t v = kVectors; v-- > 0;) store_in_order(total + 4 * v, sums[v]);
    }
  }
}

template <size_t kBits>
auto kernel_for(const RowLayout& layout) {
  return layout.row_bits == 32 ? multiply_streams<kBits, 32> : multiply_streams<kBits, integer_row_bits(kBits)>;
}

}  // namespace

void multiply_lone_rows(const Job& job) {
  const RowLayout& layout = job.layout;
  const gemm::Block& block = job.block;
  const auto multiply = layout.bits == 2   ? kernel_for<2>(layout)
                        : layout.bits == 4 ? kernel_for<4>(layout)
                                           : kernel_for<8>(layout);
  const gemm::Epilogue& epilogue = job.product.epilogue;
  const gemm::SplitActivation activation(epilogue.activation);
  const size_t stride = panel_bytes(job.product.shape), columns = job.product.shape.columns;
  const size_t begin = block.first_column / kPanelColumns, end = ceil_div(block.end_column(), kPanelColumns);
  const size_t gap = ceil_div(end - begin, kStreams);
  for (size_t panel = begin; panel < begin + gap; ++panel) {
    const size_t streams = ceil_div(end - panel, gap);
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < block.rows; ++row) {
      alignas(32) float totals[kStreams][kPanelColumns];
      for (auto& panel_totals : totals) Floats<kVectors>::all(splat(0)).store(panel_totals);
      multiply(layout, job.rows + row * layout.row_bytes(), job.product.packed + panel * stride, streams, gap * stride,
               totals[0]);
#pragma clang loop unroll(disable)
      for (size_t stream = 0; stream < streams; ++stream) {
        const size_t column = (panel + stream * gap) * kPanelColumns,
                     element = (block.first_row + row) * columns + column;
        activation.store(totals[stream], epilogue.from(column, element), job.output + element,
                         std::min(kPanelColumns, columns - column));
      }
    }
  }
#pragma clang loop unroll(disable)
  for (size_t row = block.first_row; row < block.end_row(); ++row)
    activation.finish(job.output + row * columns + block.first_column, block.columns);
}

}  // namespace onnxlens::kernels::block
