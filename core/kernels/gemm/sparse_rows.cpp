#include "kernels/gemm/sparse_rows.h"

#include <algorithm>
#include <utility>

#include "base/algorithm.h"
#include "base/parallel.h"
#include "kernels/gemm/read_ahead.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/terms.h"
#include "kernels/gemm/width_trial.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::gemm {
namespace {

/// One row's sums for a slab's columns stay in eight registers.
constexpr size_t kNarrowColumns = 32;
size_t slab_columns() { return is_wide() ? 2 * kNarrowColumns : kNarrowColumns; }

/// How many elements of A a block lists at most, unless that leaves too few rows to repay copying the slabs.
constexpr size_t kBlockElements = 256 * 1024;
constexpr size_t kFewestBlockRows = 64, kMostBlockRows = 256;
size_t most_block_rows(size_t depth) { return std::clamp(kBlockElements / depth, kFewestBlockRows, kMostBlockRows); }

/// Keeps a thread's lists within 8 MB.
constexpr size_t kMostDepth = 16 * 1024;
/// Multiply-adds that are worth taking a sample for.
constexpr uint64_t kLeastWork = 1 << 20;

/// One thread's memory.
struct Workspace {
  size_t first_row;
  TermLists lists;
  float* slab;
  float* sums;
};

/// Copies `depth` rows of some panels, and returns whether they are finite. Only then is a product with zero a zero.
[[gnu::noinline]] bool fill_slab(const float* weights, size_t panel_floats, size_t depth, size_t columns, float* slab) {
  using Panel = Floats<2>;
  constexpr size_t kPanels = kNarrowColumns / kPanelWidth;
  const Panel zeros = Panel::all(splat(0));
  Panel products[kPanels] = {zeros, zeros, zeros, zeros};
#pragma clang loop unroll(disable)
  for (size_t column = 0; column < columns; column += kNarrowColumns, weights += kPanels * panel_floats) {
    float* to = slab + column;
#pragma clang loop unroll(disable)
    for (const float* from = weights; from != weights + depth * kPanelWidth; from += kPanelWidth, to += columns) {
      for (size_t panel = 0; panel < kPanels; ++panel) {
        const Panel row = Panel::load(from + panel * panel_floats);
        row.store(to + panel * kPanelWidth);
        products[panel] = products[panel].plus(row, zeros);
      }
    }
  }
  const Panel all = (products[0] + products[1] + products[2] + products[3]).stored();
  return lane_sum(wasm_f32x4_add(all.parts[0], all.parts[1])) == 0;
}

/// One pass of a block's rows over a slab.
struct Pass {
  /// The product that gives the slab's columns of the block.
  const Gemm& part;
  SplitActivation activation;
  const Workspace& space;
  const uint8_t* counts;
  bool is_first;
  bool is_last;
  /// In place of a prefetch, each row reads a float of each panel of the next slab, this far from the last row's.
  const float* ahead;
  size_t ahead_step;
};

template <size_t kVectors>
[[gnu::always_inline]] inline void apply_epilogue(Floats<kVectors>& sums, const Pass& pass, size_t row,
                                                  const float* zeros) {
  const Epilogue& epilogue = pass.part.epilogue;
  const float* const bias = opaque(epilogue.bias != nullptr ? epilogue.bias : zeros);
  const float* const residual =
      opaque(epilogue.residual != nullptr ? epilogue.residual + row * pass.part.c_stride : zeros);
  const v128_t scale = wasm_v128_load32_splat(&epilogue.scale);
  const v128_t low = wasm_v128_load32_splat(&pass.activation.low), high = wasm_v128_load32_splat(&pass.activation.high);
  for (size_t v = 0; v < kVectors; ++v) {
    const v128_t x = multiply_add(sums.parts[v], scale, load_in_order(bias + 4 * v));
    pin(sums.parts[v] = clamp(wasm_f32x4_add(x, load_in_order(residual + 4 * v)), low, high));
  }
}

/// Adds each row's terms, times the slab, to its sums; the last pass stores them in C. Returns the end of those terms.
template <size_t kColumns>
[[gnu::noinline]] const Term* add_terms(const Pass& pass, const Term* term) {
  using Sums = Floats<kColumns / 4>;
  static constexpr float kZeros[kColumns] = {};
  const Gemm& part = pass.part;
  const std::byte* const origin = slab_origin(pass.space.slab);
  const size_t panel_floats = part.depth * kPanelWidth;
  const volatile float* ahead = pass.ahead;
  float* row_sums = pass.space.sums;
#pragma clang loop unroll(disable)
  for (size_t row = 0; row < part.rows; ++row, row_sums += kColumns, ahead += pass.ahead_step) {
    for (size_t panel = 0; panel < kColumns / kPanelWidth; ++panel) static_cast<void>(ahead[panel * panel_floats]);
    Sums sums = Sums::load(pass.is_first ? kZeros : row_sums);
#pragma clang loop unroll(disable)
    for (const Term* const end = term + pass.counts[row]; term != end; term = opaque(term + 1)) {
      const v128_t x = wasm_v128_load32_splat(&term->value);
      const std::byte* const weights = opaque(origin + term->offset);
      for (size_t v = 0; v < kColumns / 4; ++v)
        pin(sums.parts[v] = multiply_add(x, load_in_order(weights + 16 * v), sums.parts[v]));
    }
    if (pass.is_last) apply_epilogue(sums, pass, row, kZeros);
    sums.store(pass.is_last ? part.c + row * part.c_stride : row_sums);
  }
  return term;
}

/// Returns false, with C untouched, if it meets a weight that is not finite. `next_weights` has the same shape.
bool multiply_slabs(const Gemm& part, const float* next_weights, const Workspace& space) {
  const auto add = is_wide() ? add_terms<2 * kNarrowColumns> : add_terms<kNarrowColumns>;
  const auto depth_from = [&](size_t k) { return std::min(kSlabDepth, part.depth - k); };
  Pass pass{part, SplitActivation(part.epilogue.activation), space, space.lists.counts};
  const Term* term = space.lists.terms;
  for (size_t k = 0; k < part.depth; k += kSlabDepth, pass.counts += part.rows) {
    if (!fill_slab(part.packed_b + k * kPanelWidth, part.depth * kPanelWidth, depth_from(k), part.columns, space.slab))
      return false;
    pass.is_first = k == 0;
    pass.is_last = k + kSlabDepth >= part.depth;
    const size_t next = pass.is_last ? 0 : k + kSlabDepth;
    pass.ahead = (pass.is_last ? next_weights : part.packed_b) + next * kPanelWidth;
    pass.ahead_step = std::min(depth_from(next) * kPanelWidth / part.rows, kLineFloats);
    term = add(pass, term);
  }
  pass.activation.finish_rows(part.c, part.c_stride, part.rows, part.columns);
  return true;
}

void multiply_block(const Gemm& product, const Block& block, Workspace& space) {
  const size_t width = slab_columns();
  if (std::exchange(space.first_row, block.first_row) != block.first_row)
    space.lists.list(product.part(block), space.slab, width);
  for (size_t column = block.first_column; column < block.end_column(); column += width) {
    const Gemm part = product.part({block.first_row, block.rows, column, std::min(width, block.end_column() - column)});
    const float* const next_weights = part.packed_b + (column + 2 * width <= product.columns ? width * part.depth : 0);
    if (part.columns < width || !multiply_slabs(part, next_weights, space)) multiply_serially(part);
  }
}

}  // namespace

float sparse_cost(size_t rows, size_t columns, size_t depth, std::span<const float> values, float padding) {
  if (uint64_t{rows} * columns * depth < kLeastWork || depth > kMostDepth || values.size() < 4) return 1;
  // Listing costs as much as some columns of the dense product, copying slabs as some rows, and each row's pass over a
  // slab as some steps of depth.
  const auto share = [](size_t part, size_t whole) { return static_cast<float>(part) / static_cast<float>(whole); };
  const float overhead = share(20 + columns % kNarrowColumns, columns) +
                         share(5, std::min(rows, most_block_rows(depth))) + share(6, std::min(depth, kSlabDepth));
  if (overhead > 0.75F) return 1;
  // A term loads a vector of weights for every multiply-add, where a dense tile uses each for several rows.
  return overhead + 1.3F * (1 - padding) * sample_density(values);
}

// Listing and copying gain nothing from wide vectors.
bool prefers_sparse_rows(float cost) { return cost < (is_wide() ? 0.8F : 1); }

void multiply_sparse_rows(const Gemm& product) {
  note_algorithm("sparse rows");
  consider_wide_tiles(uint64_t{product.rows} * product.columns * product.depth);
  const Blocking blocking{
      .column_step = slab_columns(), .most_rows = most_block_rows(product.depth), .prepared = Prepared::Rows};
  const Partition partition(product.rows, product.columns, product.depth, blocking, thread_count());
  const size_t rows = partition.block_rows();
  Scratch scratch;
  auto* const spaces = scratch.take<Workspace>(thread_count());
  for (size_t thread = 0; thread < thread_count(); ++thread) {
    spaces[thread] = {SIZE_MAX, TermLists(rows, product.depth, scratch),
                      scratch.take<float>(kSlabDepth * slab_columns()), scratch.take<float>(rows * slab_columns())};
  }
  partition.for_each_block([&](const Block& block, size_t thread) { multiply_block(product, block, spaces[thread]); });
}

}  // namespace onnxlens::kernels::gemm
