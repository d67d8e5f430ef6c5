#pragma once

#include <array>

#include "base/scratch.h"
#include "kernels/elementwise/chain.h"

namespace onnxlens::kernels::elementwise {

/// Cuts a result that is not empty into blocks of consecutive elements, and says where each has its operands. Within a
/// block an operand is consecutive too, or one repeated element, or else is gathered by a table of offsets. That last
/// way lets a block span many short rows, as when three channels are added to each pixel.
class Blocks {
 public:
  /// A block has at most `most_gathered` elements if any operand is gathered, and otherwise `most`.
  Blocks(std::span<const BroadcastOperand> operands, const Dims& dims, size_t most_gathered, size_t most,
         Scratch& scratch);

  size_t count() const { return count_; }
  /// The elements of a whole block. The last one along an axis may have fewer.
  size_t size() const { return places_ * inner_; }
  bool is_repeated(size_t operand) const { return (repeated_ >> operand & 1) != 0; }
  bool is_gathered(size_t operand) const { return offsets_[operand] != nullptr; }
  /// Copies a block of `count` elements of `size` bytes from the operand's start. It may write a vector past the end.
  void gather(size_t operand, const std::byte* start, std::byte* to, size_t count, size_t size) const;

  class Cursor;

 private:
  // More axes than this, each longer than one, would hold more elements than a tensor can.
  static constexpr size_t kMostAxes = 32;
  using PerOperand = std::array<size_t, ElementStep::kMostOperands>;

  /// Neighbouring axes along which the same operands vary are merged into one.
  struct Axis {
    size_t size;
    /// A bit for each operand.
    uint32_t varying;
    PerOperand strides;
  };

  void merge_axes(std::span<const BroadcastOperand> operands, const Dims& dims);
  const uint32_t* tabulate_offsets(size_t operand, Scratch& scratch) const;

  /// The innermost first.
  std::array<Axis, kMostAxes> axes_;
  size_t rank_ = 0;
  size_t operands_;
  /// A block takes all of the axes before `cut_`, which hold `inner_` elements, and some places along that one.
  size_t cut_ = 0;
  size_t inner_ = 1;
  size_t places_ = 1;
  size_t count_ = 1;
  uint32_t repeated_ = 0;
  std::array<const uint32_t*, ElementStep::kMostOperands> offsets_ = {};
};

class Blocks::Cursor {
 public:
  Cursor(const Blocks& blocks, size_t block);

  size_t size() const {
    return std::min(blocks_->places_, blocks_->axes_[blocks_->cut_].size - position_[blocks_->cut_]) * blocks_->inner_;
  }
  /// These count elements.
  size_t start(size_t operand) const { return starts_[operand]; }
  size_t result_start() const { return result_start_; }
  void advance();

 private:
  void move(size_t axis, size_t to);

  const Blocks* blocks_;
  std::array<size_t, kMostAxes> position_;
  PerOperand starts_ = {};
  size_t result_start_ = 0;
};

}  // namespace onnxlens::kernels::elementwise
