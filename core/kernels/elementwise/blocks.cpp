#include "kernels/elementwise/blocks.h"

#include <algorithm>

#include "kernels/elementwise/vector_loops.h"
#include "kernels/movement/gather.h"
#include "kernels/movement/strided.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::elementwise {
namespace {

/// A shorter row costs more in calls than gathering its elements does.
constexpr size_t kShortestRow = 256;

}  // namespace

Blocks::Blocks(std::span<const BroadcastOperand> operands, const Dims& dims, size_t most_gathered, size_t most,
               Scratch& scratch)
    : operands_(operands.size()) {
  merge_axes(operands, dims);
  uint32_t along_any = axes_[0].varying, along_all = along_any;
  for (; cut_ + 1 < rank_ && inner_ * axes_[cut_].size < kShortestRow; ++cut_) {
    inner_ *= axes_[cut_].size;
    along_any |= axes_[cut_ + 1].varying;
    along_all &= axes_[cut_ + 1].varying;
  }
  repeated_ = ~along_any;
  const uint32_t gathered = along_any & ~along_all;
  places_ = std::min((gathered != 0 ? most_gathered : most) / inner_, axes_[cut_].size);
  count_ = ceil_div(axes_[cut_].size, places_);
  for (size_t axis = cut_ + 1; axis < rank_; ++axis) count_ *= axes_[axis].size;
  for (size_t i = 0; i < operands_; ++i) {
    if ((gathered >> i & 1) != 0) offsets_[i] = tabulate_offsets(i, scratch);
  }
}

void Blocks::merge_axes(std::span<const BroadcastOperand> operands, const Dims& dims) {
  PerOperand strides;
  strides.fill(1);
  for (size_t back = 1; back <= dims.size(); ++back) {
    Axis axis{static_cast<size_t>(dims[dims.size() - back]), 0, {}};
    if (axis.size == 1) continue;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < operands_; ++i) {
      const Dims& own = *operands[i].dims;
      if (back > own.size() || own[own.size() - back] == 1) continue;
      axis.varying |= 1U << i;
      axis.strides[i] = std::exchange(strides[i], strides[i] * axis.size);
    }
    if (rank_ > 0 && axes_[rank_ - 1].varying == axis.varying) {
      axes_[rank_ - 1].size *= axis.size;
    } else {
      axes_[rank_++] = axis;
    }
  }
  if (rank_ == 0) axes_[rank_++] = {1, UINT32_MAX, {}};
}

const uint32_t* Blocks::tabulate_offsets(size_t operand, Scratch& scratch) const {
  auto* const offsets = scratch.take<uint32_t>(static_cast<int64_t>(size()));
  offsets[0] = 0;
  for (size_t axis = 0, count = 1; axis <= cut_; ++axis) {
    const auto stride = static_cast<uint32_t>(axes_[axis].strides[operand]);
    count = window::add_axis(offsets, count, axis < cut_ ? axes_[axis].size : places_, stride);
  }
  return offsets;
}

void Blocks::gather(size_t operand, const std::byte* start, std::byte* to, size_t count, size_t size) const {
  const uint32_t* offset = offsets_[operand];
  const size_t row = axes_[0].size, row_bytes = row * size;
  const bool varies = (axes_[0].varying >> operand & 1) != 0;
  if (varies && row_bytes < kVectorSize) return movement::gather_row(start, to, {offset, count}, size);
  for (const std::byte* const end = to + count * size; to < end; to += row_bytes, offset += row) {
    const std::byte* const from = start + *offset * size;
    if (varies) {
      movement::copy_bytes(from, to, row_bytes);
      continue;
    }
    const v128_t copies = repeated_element(from, size);
#pragma clang loop unroll(disable)
    for (size_t at = 0; at < row_bytes; at += kVectorSize) wasm_v128_store(to + at, copies);
  }
}

Blocks::Cursor::Cursor(const Blocks& blocks, size_t block) : blocks_(&blocks) {
  size_t elements = blocks.inner_;
  for (size_t axis = blocks.cut_; axis < blocks.rank_; elements *= blocks.axes_[axis++].size) {
    const size_t step = axis == blocks.cut_ ? blocks.places_ : 1, choices = ceil_div(blocks.axes_[axis].size, step);
    position_[axis] = 0;
    move(axis, block % choices * step);
    result_start_ += position_[axis] * elements;
    block /= choices;
  }
}

void Blocks::Cursor::move(size_t axis, size_t to) {
  // Moving back wraps around, which unsigned sums undo.
  const size_t distance = to - std::exchange(position_[axis], to);
  for (size_t i = 0; i < starts_.size(); ++i) starts_[i] += distance * blocks_->axes_[axis].strides[i];
}

void Blocks::Cursor::advance() {
  result_start_ += size();
  for (size_t axis = blocks_->cut_; axis < blocks_->rank_; ++axis) {
    const size_t next = position_[axis] + (axis == blocks_->cut_ ? blocks_->places_ : 1);
    const bool wraps = next >= blocks_->axes_[axis].size;
    move(axis, wraps ? 0 : next);
    if (!wraps) return;
  }
}

}  // namespace onnxlens::kernels::elementwise
