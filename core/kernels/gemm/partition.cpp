#include "kernels/gemm/partition.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"

namespace onnxlens::kernels::gemm {
namespace {

/// Multiply-adds that are worth a task of their own.
constexpr uint64_t kTaskWork = 64 * 1024;
/// With fewer rows than this, a pass over the weights costs more than preparing the rows twice.
constexpr size_t kFewestOwnRows = 32;

/// Several tasks a thread even out cores of unequal speed, but a row or two wait for memory, which likes long runs.
size_t tasks_per_thread(size_t rows, Prepared prepared) {
  if (rows <= 2) return 2;
  return prepared == Prepared::Nothing ? 8 : 4;
}

}  // namespace

Partition::Partition(size_t rows, size_t columns, size_t depth, const Blocking& blocking, size_t threads)
    : rows_(rows), columns_(columns) {
  if (rows == 0 || columns == 0) return;
  size_t row_blocks = (rows - 1) / blocking.most_rows + 1;
  size_t column_blocks = (columns - 1) / blocking.most_columns + 1;
  const uint64_t work = uint64_t{rows} * columns * depth;
  const auto tasks =
      static_cast<size_t>(std::min<uint64_t>(work / kTaskWork, threads * tasks_per_thread(rows, blocking.prepared)));
  is_parallel_ = threads > 1 && tasks > 1;
  if (is_parallel_) {
    if (blocking.prepared == Prepared::Rows && rows >= threads * kFewestOwnRows)
      row_blocks = round_up(row_blocks, threads);
    // Otherwise threads share out the larger operand, so that each byte of it is fetched by one core alone.
    if (blocking.prepared != Prepared::Nothing || columns > rows)
      column_blocks = std::max(column_blocks, ceil_div(tasks, row_blocks));
  }
  block_columns_ = round_up(ceil_div(columns, column_blocks), blocking.column_step);
  if (is_parallel_ && blocking.prepared == Prepared::Nothing)
    row_blocks = std::max(row_blocks, ceil_div(tasks, ceil_div(columns, block_columns_)));
  block_rows_ = round_up(ceil_div(rows, row_blocks), blocking.row_step);
}

void Partition::for_each_block(FunctionRef<void(const Block&, size_t)> task) const {
  const size_t row_blocks = ceil_div(rows_, block_rows_);
  const size_t count = row_blocks * ceil_div(columns_, block_columns_);
  // Neighbouring tasks, which threads take at the same moment, have different rows.
  const auto run = [&](size_t index, size_t thread) {
    const size_t row = index % row_blocks * block_rows_;
    const size_t column = index / row_blocks * block_columns_;
    task({row, std::min(block_rows_, rows_ - row), column, std::min(block_columns_, columns_ - column)}, thread);
  };
  if (is_parallel_) return parallel_for(count, run);
  for (size_t index = 0; index < count; ++index) run(index, 0);
}

}  // namespace onnxlens::kernels::gemm
