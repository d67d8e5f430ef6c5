#pragma once

#include <cstddef>
#include <cstdint>

#include "base/function_ref.h"

// How a matrix product of any kind is cut into blocks for the caches and shared among threads.
namespace onnxlens::kernels::gemm {

/// The operand that a kernel converts before it multiplies. Every thread that needs a piece of it converts that anew.
enum class Prepared : uint8_t { Nothing, Rows, Columns };

/// What a kernel asks of its blocks.
struct Blocking {
  /// Every block but the last along an axis has a multiple of these.
  size_t row_step = 1;
  size_t column_step = 1;
  /// What fits the cache, before it is rounded up to a step.
  size_t most_rows = SIZE_MAX;
  size_t most_columns = SIZE_MAX;
  Prepared prepared = Prepared::Nothing;
};

/// A rectangle of the result.
struct Block {
  size_t end_row() const { return first_row + rows; }
  size_t end_column() const { return first_column + columns; }

  size_t first_row;
  size_t rows;
  size_t first_column;
  size_t columns;
};

class Partition {
 public:
  /// With one thread it may be made and used inside a parallel-for.
  Partition(size_t rows, size_t columns, size_t depth, const Blocking& blocking, size_t threads);

  /// Of the largest block.
  size_t block_rows() const { return block_rows_; }

  /// `thread` is as in `parallel_for`.
  void for_each_block(FunctionRef<void(const Block& block, size_t thread)> task) const;

 private:
  size_t rows_;
  size_t columns_;
  size_t block_rows_ = 1;
  size_t block_columns_ = 1;
  bool is_parallel_ = false;
};

}  // namespace onnxlens::kernels::gemm
