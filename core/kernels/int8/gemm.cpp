#include "kernels/int8/gemm.h"

#include <algorithm>
#include <new>

#include "base/algorithm.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/partition.h"
#include "kernels/gemm/split_activation.h"
#include "kernels/gemm/width_trial.h"
#include "kernels/int8/epilogue.h"
#include "kernels/int8/seven_bit.h"
#include "kernels/int8/widened.h"

namespace onnxlens::kernels::int8 {
namespace {

/// A block of rows stays in the second-level cache while the weights pass by.
constexpr size_t kBlockCodes = 128 * 1024;
constexpr size_t kFewestBlockRows = 32, kMostBlockRows = 256;
/// With fewer rows or columns the seven-bit product does not repay its preparation.
constexpr size_t kFewestSevenBitRows = 4, kFewestSevenBitColumns = 12;
constexpr size_t kLoneRowColumns = 32 * kStripColumns;

/// One thread's block of packed rows. Its memory follows it.
struct alignas(kAlignment) Workspace {
  size_t first_row = SIZE_MAX;
  bool is_seven_bit = false;
  /// Whether any of its blocks was.
  bool was_seven_bit = false;
  int32_t row_sums[kMostBlockRows];
};

class Product {
 public:
  Product(size_t rows, RowSource source, const CodeOrigin& origin, const IntegerWeights& weights,
          const PerColumn<int32_t>& zero_point, const IntegerEpilogue& epilogue)
      : rows_(rows),
        source_(source),
        origin_(origin),
        weights_(weights),
        zero_point_(zero_point),
        epilogue_(epilogue),
        padded_(padded_depth(weights.depth)),
        tries_seven_bit_(kIsRelaxed && weights.is_summarised && weights.depth > 0 && rows >= kFewestSevenBitRows &&
                         weights.columns >= kFewestSevenBitColumns) {
    for (size_t column = 0; column < (zero_point.each ? weights.columns : 1); ++column) {
      needs_row_sums_ |= zero_point[column] != packed_zero(weights.is_signed);
    }
  }

  void run() {
    const size_t threads = thread_count();
    const gemm::Blocking blocking{
        .row_step = kTileRows,
        .column_step = kStripColumns,
        .most_rows = most_block_rows(),
        .prepared = gemm::Prepared::Rows,
    };
    const gemm::Partition partition(rows_, weights_.columns, padded_, blocking, threads);
    block_rows_ = partition.block_rows();

    int64_t block_bytes = checked_mul(block_rows_ * sizeof(int16_t), padded_);
    if constexpr (kIsRelaxed) {
      if (tries_seven_bit_)
        block_bytes = std::max(block_bytes, SevenBitRows::scratch_bytes(block_rows_, weights_.depth));
    }
    const int64_t stride =
        round_up<int64_t>(block_bytes + sizeof(Workspace) + int64_t{kTileRows} * padded_, kAlignment);
    Scratch scratch;
    auto* memory = scratch.take<std::byte>(checked_mul(stride, threads));
    for (size_t thread = 0; thread < threads; ++thread) new (memory + thread * stride) Workspace;
    partition.for_each_block([&](const gemm::Block& block, size_t thread) {
      multiply_block(block, *reinterpret_cast<Workspace*>(memory + thread * stride));
    });
    bool was_seven_bit = false;
    for (size_t thread = 0; thread < threads; ++thread)
      was_seven_bit |= reinterpret_cast<Workspace*>(memory + thread * stride)->was_seven_bit;
    note_algorithm(was_seven_bit ? "seven-bit" : "widened");
  }

 private:
  size_t most_block_rows() const {
    // Where the weights stay in the cache anyway, short blocks let the results be written nearly in order.
    const bool has_few_weights = uint64_t{padded_} * weights_.columns <= kBlockCodes;
    const size_t row_bytes = std::max<size_t>({padded_, has_few_weights ? 4 * weights_.columns : 0, 1});
    return std::clamp(kBlockCodes / row_bytes, kFewestBlockRows, kMostBlockRows);
  }

  void multiply_block(const gemm::Block& block, Workspace& space) const {
    const size_t first_row = block.first_row, count = block.rows;
    auto* buffers = reinterpret_cast<uint8_t*>(&space + 1);
    auto* packed = reinterpret_cast<std::byte*>(buffers + kTileRows * padded_);
    auto* wide = reinterpret_cast<int16_t*>(packed);
    [[maybe_unused]] const auto seven_bit = [&] { return SevenBitRows(packed, block_rows_, weights_.depth, origin_); };
    if (space.first_row != first_row) {
      space.first_row = first_row;
      const PaddedRows rows{source_, origin_, weights_.depth, buffers};
      if constexpr (kIsRelaxed) {
        space.is_seven_bit =
            tries_seven_bit_ && seven_bit().pack(rows, first_row, count, needs_row_sums_ ? space.row_sums : nullptr);
        space.was_seven_bit |= space.is_seven_bit;
      }
      for (size_t row = 0; !space.is_seven_bit && row < count; ++row) {
        space.row_sums[row] = widen_row(rows.read(first_row + row), padded_, origin_, wide + row * padded_);
      }
    }

    const size_t end = block.end_column();
    if (rows_ == 1) return multiply_lone_row(wide, space.row_sums, block.first_column, end);
    // An activation that is more than bounds runs faster over the block's long rows than over each tile.
    const gemm::SplitActivation activation(epilogue_.floats.activation);
    IntegerEpilogue bounded = epilogue_;
    if (activation.rest.function != UnaryFunction::Identity) bounded.floats.activation = {};
    TileSums sums;
    for (size_t column = block.first_column; column < end; column += kStripColumns) {
      const size_t columns = std::min(kStripColumns, end - column);
      const Strip strip = panels(column, columns);
      const StripEpilogue epilogue(bounded, column, columns);
      if constexpr (kIsRelaxed) {
        if (space.is_seven_bit) seven_bit().begin_strip(strip);
      }
      for (size_t row = 0; row < count; row += kTileRows) {
        const size_t tile_rows = std::min(kTileRows, count - row);
        if constexpr (kIsRelaxed) {
          if (space.is_seven_bit) seven_bit().multiply(row / kTileRows, strip, sums);
        }
        if (!space.is_seven_bit) multiply_widened(wide + row * padded_, tile_rows, padded_, strip, sums);
        if (needs_row_sums_) remove_zero_points(column, columns, space.row_sums + row, tile_rows, sums.rows[0]);
        epilogue.finish(sums.rows[0], first_row + row, tile_rows);
      }
    }
    if (epilogue_.result != IntegerResult::Floats) return;
    auto* const first = static_cast<float*>(epilogue_.from(first_row, block.first_column).output);
    activation.finish_rows(first, epilogue_.stride, count, block.columns);
  }

  void multiply_lone_row(const int16_t* row, const int32_t* row_sum, size_t begin, size_t end) const {
    alignas(16) int32_t sums[kLoneRowColumns];
    for (; begin < end; begin += kLoneRowColumns) {
      const size_t count = std::min(kLoneRowColumns, end - begin);
      multiply_row(row, panels(begin, count), sums);
      for (size_t at = 0; at < count; at += kStripColumns) {
        const size_t columns = std::min(kStripColumns, count - at);
        if (needs_row_sums_) remove_zero_points(begin + at, columns, row_sum, 1, sums + at);
        StripEpilogue(epilogue_, begin + at, columns).finish(sums + at, 0, 1);
      }
    }
  }

  Strip panels(size_t column, size_t columns) const {
    const size_t stride = panel_bytes(weights_.depth);
    return {weights_.packed + column / kPanelColumns * stride, stride, ceil_div(columns, kPanelColumns),
            step_count(weights_.depth)};
  }

  void remove_zero_points(size_t column, size_t columns, const int32_t* row_sums, size_t rows, int32_t* sums) const {
    alignas(16) int32_t zero_points[kStripColumns];
    spread_columns(zero_point_, column, columns, zero_points);
    const v128_t zero = wasm_i32x4_splat(packed_zero(weights_.is_signed));
    for (size_t row = 0; row < rows; ++row, sums += kStripColumns) {
      const v128_t factor = wasm_i32x4_splat(row_sums[row]);
#pragma clang loop unroll(disable)
      for (size_t at = 0; at < columns; at += 4) {
        const v128_t share = wasm_i32x4_mul(wasm_i32x4_sub(wasm_v128_load(zero_points + at), zero), factor);
        wasm_v128_store(sums + at, wasm_i32x4_sub(wasm_v128_load(sums + at), share));
      }
    }
  }

  size_t rows_;
  RowSource source_;
  CodeOrigin origin_;
  const IntegerWeights& weights_;
  PerColumn<int32_t> zero_point_;
  const IntegerEpilogue& epilogue_;
  size_t padded_;
  bool tries_seven_bit_;
  bool needs_row_sums_ = false;
  size_t block_rows_ = 0;
};

}  // namespace

void multiply(size_t rows, RowSource source, const CodeOrigin& origin, const IntegerWeights& weights,
              const PerColumn<int32_t>& weight_zero_point, const IntegerEpilogue& epilogue) {
  gemm::consider_wide_tiles(uint64_t{rows} * weights.columns * weights.depth);
  if (rows > 0 && weights.columns > 0) Product(rows, source, origin, weights, weight_zero_point, epilogue).run();
}

}  // namespace onnxlens::kernels::int8
