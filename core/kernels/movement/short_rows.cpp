#include "kernels/movement/short_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

namespace onnxlens::kernels::movement {
namespace {

constexpr size_t kMostMoves = 256;
/// Fewer elements do not repay the list.
constexpr size_t kFewestElements = 2 * kMostMoves;
constexpr int64_t kLongestStridedRow = 24;
/// In bytes. A dense row up to this length is one move.
constexpr size_t kLongestMove = 32;
constexpr size_t kGrain = size_t{1} << 15;

/// Offsets in bytes.
struct Move {
  ptrdiff_t from, to;
};

/// Each move is of `size` bytes, which is from `kPiece` up to twice that.
template <size_t kPiece>
[[gnu::noinline]] void make_moves(std::span<const Move> moves, size_t size, const std::byte* from, std::byte* to) {
  if (size == kPiece) {
#pragma clang loop vectorize(disable) unroll_count(4)
    for (const Move& move : moves) std::memcpy(to + move.to, from + move.from, kPiece);
    return;
  }
  const std::byte* const from_end = from + size - kPiece;
  std::byte* const to_end = to + size - kPiece;
#pragma clang loop vectorize(disable) unroll(disable)
  for (const Move move : moves) {
    std::memcpy(to + move.to, from + move.from, kPiece);
    std::memcpy(to_end + move.to, from_end + move.from, kPiece);
  }
}

}  // namespace

bool copy_short_rows(const StridedLoop& loop, const std::byte* from, std::byte* to, size_t element_size) {
  const Dims& dims = loop.dims();
  if (dims.size() < 2 || element_count(dims) < kFewestElements) return false;
  const bool is_dense = loop.step(0) == 1 && loop.step(1) == 1;
  const size_t size = element_size * (is_dense ? static_cast<size_t>(dims.back()) : 1);
  if (is_dense ? size > kLongestMove : dims.back() > kLongestStridedRow) return false;

  // The list grows by whole axes, from the last. Of the one that does not fit, it takes `steps` blocks.
  const auto bytes = static_cast<ptrdiff_t>(element_size);
  std::array<Move, kMostMoves> moves;
  moves[0] = {};
  size_t axis = dims.size() - (is_dense ? 2 : 1), block = 1, steps = 0;
  for (;; block *= steps, --axis) {
    steps = std::min(static_cast<size_t>(dims[axis]), kMostMoves / block);
    const Move step{static_cast<ptrdiff_t>(loop.strides(0)[axis]) * bytes,
                    static_cast<ptrdiff_t>(loop.strides(1)[axis]) * bytes};
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = block; i < block * steps; ++i)
      moves[i] = {moves[i - block].from + step.from, moves[i - block].to + step.to};
    if (axis == 0 || steps < static_cast<size_t>(dims[axis])) break;
  }

  constexpr std::array kMovers = {make_moves<1>, make_moves<2>, make_moves<4>, make_moves<8>, make_moves<16>};
  const auto make = kMovers[std::min<size_t>(std::bit_width(size), kMovers.size()) - 1];
  const StridedLoop blocks(dims.slice(0, axis + 1), {&loop.strides(0), &loop.strides(1)});
  blocks.for_each_row(kGrain / block, [&](const StridedLoop::Offsets& at, size_t count) {
    for (size_t done = 0; done < count; done += steps) {
      const auto start = [&](size_t operand) {
        return (at[operand] + static_cast<ptrdiff_t>(done) * blocks.step(operand)) * bytes;
      };
      make({moves.data(), std::min(steps, count - done) * block}, size, from + start(0), to + start(1));
    }
  });
  return true;
}

}  // namespace onnxlens::kernels::movement
