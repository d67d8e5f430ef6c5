#include "kernels/movement/strided.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/movement/short_rows.h"
#include "kernels/movement/transpose.h"

namespace onnxlens::kernels::movement {
namespace {

// More axes than this, each longer than one, would hold more elements than a tensor can.
constexpr size_t kMostAxes = 32;
constexpr size_t kCopyGrain = size_t{1} << 15;

template <size_t kSize>
[[gnu::noinline]] void copy_elements(const std::byte* from, ptrdiff_t from_step, std::byte* to, ptrdiff_t to_step,
                                     size_t count) {
  constexpr auto kBytes = static_cast<ptrdiff_t>(kSize);
  if (from_step == 0 && to_step == 1) {
    std::array<std::byte, kSize> element;
    std::memcpy(element.data(), from, kSize);
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < count; ++i) std::memcpy(to + i * kSize, element.data(), kSize);
    return;
  }
  ptrdiff_t source = 0, target = 0;
#pragma clang loop vectorize(disable) unroll_count(4)
  for (; count > 0; --count, source += from_step * kBytes, target += to_step * kBytes)
    std::memcpy(to + target, from + source, kSize);
}

/// For up to twice `kSize` bytes.
template <size_t kSize>
void copy_ends(const std::byte* from, std::byte* to, size_t count) {
  std::memcpy(to, from, kSize);
  std::memcpy(to + count - kSize, from + count - kSize, kSize);
}

void copy_row(const std::byte* from, ptrdiff_t from_step, std::byte* to, ptrdiff_t to_step, size_t count, size_t size) {
  if (from_step == 1 && to_step == 1) return copy_bytes(from, to, count * size);
  switch (size) {
    case 1: return copy_elements<1>(from, from_step, to, to_step, count);
    case 2: return copy_elements<2>(from, from_step, to, to_step, count);
    case 4: return copy_elements<4>(from, from_step, to, to_step, count);
    case 8: return copy_elements<8>(from, from_step, to, to_step, count);
    default: return copy_elements<16>(from, from_step, to, to_step, count);
  }
}

/// Copies in blocks when `from` is dense along another axis than `to`. Returns false otherwise.
[[gnu::noinline]] bool copy_transposed(const StridedLoop& loop, const std::byte* from, std::byte* to, size_t size) {
  const size_t last = loop.dims().size() - 1;
  const size_t axis = std::ranges::find(loop.strides(0), 1) - loop.strides(0).begin();
  if (axis >= last || loop.step(0) <= 1 || loop.step(1) != 1 || loop.strides(1)[axis] <= 0) return false;

  Dims planes = loop.dims();
  const auto rows = static_cast<size_t>(std::exchange(planes[last], 1));
  const auto columns = static_cast<size_t>(std::exchange(planes[axis], 1));
  // These fill no square, and are too few to be shuffled as pixels.
  if (columns < kSmallestSquare && rows < kFewestPixels) return false;
  const auto to_stride = static_cast<size_t>(loop.strides(1)[axis]);
  const auto bytes = static_cast<ptrdiff_t>(size);
  const StridedLoop outer(planes, {&loop.strides(0), &loop.strides(1)});
  outer.for_each_row(ceil_div(kCopyGrain, rows * columns), [&](const StridedLoop::Offsets& at, size_t count) {
    for (ptrdiff_t i = 0; i < static_cast<ptrdiff_t>(count); ++i) {
      transpose_2d(from + (at[0] + i * outer.step(0)) * bytes, static_cast<size_t>(loop.step(0)),
                   to + (at[1] + i * outer.step(1)) * bytes, to_stride, rows, columns, size);
    }
  });
  return true;
}

/// Takes each row as one element, since a call for each would cost more than copying a short one.
void copy_dense_rows(const StridedLoop& loop, const std::byte* from, std::byte* to, size_t size) {
  Dims rows = loop.dims();
  const auto length = static_cast<size_t>(std::exchange(rows.back(), 1));
  const auto bytes = static_cast<ptrdiff_t>(size);
  const StridedLoop outer(rows, {&loop.strides(0), &loop.strides(1)});
  outer.for_each_row(ceil_div(kCopyGrain, length), [&](const StridedLoop::Offsets& at, size_t count) {
    const std::byte* source = from + at[0] * bytes;
    std::byte* target = to + at[1] * bytes;
    const ptrdiff_t from_step = outer.step(0) * bytes;
    const ptrdiff_t to_step = outer.step(1) * bytes;
    const size_t row_bytes = length * size;
    for (ptrdiff_t i = 0; i < static_cast<ptrdiff_t>(count); ++i)
      copy_bytes(source + i * from_step, target + i * to_step, row_bytes);
  });
}

/// Where short rows are repeated along an axis, writes them once and then doubles what is written, which makes the rows
/// ever longer. Returns false otherwise.
bool copy_by_doubling(const StridedLoop& loop, const std::byte* from, std::byte* to, size_t size) {
  constexpr int64_t kLongRowBytes = 128, kFewestCopies = 8, kFewestElements = 4096;
  Dims dims = loop.dims();
  const Dims& strides = loop.strides(1);
  const auto bytes = static_cast<int64_t>(size);
  if (dims.back() * bytes >= kLongRowBytes || element_count(dims) < kFewestElements) return false;
  for (size_t axis = 0; axis + 1 < dims.size(); ++axis) {
    if (loop.strides(0)[axis] != 0 || dims[axis] < kFewestCopies) continue;
    const int64_t copies = std::exchange(dims[axis], 1);
    copy_strided(from, loop.strides(0), to, strides, dims, size);
    for (int64_t done = 1; done < copies; done += dims[axis]) {
      dims[axis] = std::min(done, copies - done);
      copy_strided(to, strides, to + done * strides[axis] * bytes, strides, dims, size);
    }
    return true;
  }
  return false;
}

}  // namespace

void copy_bytes(const std::byte* from, std::byte* to, size_t count) {
  // A call to memcpy leaves wasm, which costs more than a short copy.
  constexpr size_t kVector = 16;
  if (count >= 8 && count < kVector) return copy_ends<8>(from, to, count);
  if (count >= 4 && count < 8) return copy_ends<4>(from, to, count);
  if (count < 4 || count > 512) {
    std::memcpy(to, from, count);
    return;
  }
#pragma clang loop unroll(disable)
  for (size_t i = 0; i + kVector < count; i += kVector) {
    std::array<std::byte, kVector> vector;
    std::memcpy(vector.data(), from + i, kVector);
    asm("" : "+r"(from));  // Or the compiler turns the loop back into that call.
    std::memcpy(to + i, vector.data(), kVector);
  }
  std::memcpy(to + count - kVector, from + count - kVector, kVector);
}

Dims broadcast_strides(const Dims& dims, size_t rank) {
  Dims strides = Dims::filled(rank, 0);
  int64_t stride = 1;
  for (size_t back = 1; back <= std::min(dims.size(), rank); ++back) {
    const int64_t dim = dims[dims.size() - back];
    if (dim != 1) strides[rank - back] = stride;
    stride *= dim;
  }
  return strides;
}

void next_position(Dims& position, const Dims& dims) {
  for (size_t axis = dims.size(); axis-- > 0;) {
    if (++position[axis] != dims[axis]) return;
    position[axis] = 0;
  }
}

StridedLoop::StridedLoop(const Dims& dims, std::initializer_list<const Dims*> strides) : operands_(strides.size()) {
  const bool is_empty = dims.contains(0);
  for (size_t axis = 0; axis < dims.size() && !is_empty; ++axis) {
    if (dims[axis] == 1) continue;
    bool merges = !dims_.empty();
    for (size_t i = 0; i < operands_ && merges; ++i)
      merges = strides_[i].back() == (*strides.begin()[i])[axis] * dims[axis];
    if (merges) {
      dims_.back() *= dims[axis];
    } else {
      dims_.push_back(dims[axis]);
    }
    for (size_t i = 0; i < operands_; ++i) {
      if (merges) strides_[i].pop_back();
      strides_[i].push_back((*strides.begin()[i])[axis]);
    }
  }
  if (!dims_.empty()) return;
  dims_.push_back(is_empty ? 0 : 1);
  for (Dims& unit : strides_) unit.push_back(1);
}

void StridedLoop::for_each_row(size_t grain, FunctionRef<void(const Offsets&, size_t)> row) const {
  const size_t last = dims_.size() - 1;
  const size_t total = element_count(dims_);
  if (total == 0) return;
  std::array<size_t, kMostAxes> sizes;
  std::array<Offsets, kMostAxes> steps;
  for (size_t axis = 0; axis <= last; ++axis) {
    sizes[axis] = static_cast<size_t>(dims_[axis]);
    steps[axis] = {};
    for (size_t i = 0; i < operands_; ++i) steps[axis][i] = static_cast<ptrdiff_t>(strides_[i][axis]);
  }

  parallel_ranges(total, grain, [&](size_t begin, size_t end, size_t) {
    std::array<size_t, kMostAxes> index;
    Offsets offsets{};
    const auto move = [&](size_t axis, size_t to) {
      const ptrdiff_t distance = static_cast<ptrdiff_t>(to) - static_cast<ptrdiff_t>(index[axis]);
      for (size_t i = 0; i < kMostOperands; ++i) offsets[i] += distance * steps[axis][i];
      index[axis] = to;
    };
    for (size_t axis = last + 1, rest = begin; axis-- > 0; rest /= sizes[axis]) {
      index[axis] = 0;
      move(axis, rest % sizes[axis]);
    }
    for (;;) {
      const size_t count = std::min(sizes[last] - index[last], end - begin);
      row(offsets, count);
      begin += count;
      if (begin == end) return;
      move(last, 0);
      size_t axis = last - 1;
      // Whole rows of one plane need no carrying.
      for (const size_t length = sizes[last]; index[axis] + 1 < sizes[axis] && end - begin > length; begin += length) {
        move(axis, index[axis] + 1);
        row(offsets, length);
      }
      for (; index[axis] + 1 == sizes[axis]; --axis) move(axis, 0);
      move(axis, index[axis] + 1);
    }
  });
}

void copy_strided(const void* from, const Dims& from_strides, void* to, const Dims& to_strides, const Dims& dims,
                  size_t element_size) {
  const StridedLoop loop(dims, {&from_strides, &to_strides});
  const auto* source = static_cast<const std::byte*>(from);
  auto* target = static_cast<std::byte*>(to);
  for (const auto copy : {copy_transposed, copy_by_doubling, copy_short_rows}) {
    if (copy(loop, source, target, element_size)) return;
  }
  const auto bytes = static_cast<ptrdiff_t>(element_size);
  const ptrdiff_t from_step = loop.step(0);
  const ptrdiff_t to_step = loop.step(1);
  if (from_step == 1 && to_step == 1 && loop.dims().size() > 1)
    return copy_dense_rows(loop, source, target, element_size);
  loop.for_each_row(kCopyGrain, [&](const StridedLoop::Offsets& at, size_t count) {
    copy_row(source + at[0] * bytes, from_step, target + at[1] * bytes, to_step, count, element_size);
  });
}

}  // namespace onnxlens::kernels::movement
