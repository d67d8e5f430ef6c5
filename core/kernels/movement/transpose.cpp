#include "kernels/movement/transpose.h"

#include <algorithm>
#include <cstring>

#include "kernels/simd/simd.h"

namespace onnxlens::kernels::movement {
namespace {

// Strides are in bytes from here on.
struct Block {
  const std::byte* in;
  size_t in_stride;
  std::byte* out;
  size_t out_stride;
  size_t rows;
  size_t columns;

  Block part(size_t row, size_t column, size_t part_rows, size_t part_columns, size_t size) const {
    return {in + row * in_stride + column * size,
            in_stride,
            out + column * out_stride + row * size,
            out_stride,
            part_rows,
            part_columns};
  }
};

template <size_t kSize>
[[gnu::noinline]] void move_elements(const Block& block) {
  const auto [in, in_stride, out, out_stride, rows, columns] = block;
  for (size_t row = 0; row < rows; ++row) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t column = 0; column < columns; ++column) {
      const std::byte* const from = in + row * in_stride + column * kSize;
      std::byte* const to = out + column * out_stride + row * kSize;
      if (kSize < 16) std::memcpy(to, from, kSize);
      for (size_t i = 0; i + 16 <= kSize; i += 16) wasm_v128_store(to + i, wasm_v128_load(from + i));
    }
  }
}

void move_4x4_words(const std::byte* in, size_t in_stride, std::byte* out, size_t out_stride) {
  const v128_t a = wasm_v128_load(in);
  const v128_t b = wasm_v128_load(in + in_stride);
  const v128_t c = wasm_v128_load(in + 2 * in_stride);
  const v128_t d = wasm_v128_load(in + 3 * in_stride);
  const v128_t ab_low = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
  const v128_t ab_high = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
  const v128_t cd_low = wasm_i32x4_shuffle(c, d, 0, 4, 1, 5);
  const v128_t cd_high = wasm_i32x4_shuffle(c, d, 2, 6, 3, 7);
  wasm_v128_store(out, wasm_i64x2_shuffle(ab_low, cd_low, 0, 2));
  wasm_v128_store(out + out_stride, wasm_i64x2_shuffle(ab_low, cd_low, 1, 3));
  wasm_v128_store(out + 2 * out_stride, wasm_i64x2_shuffle(ab_high, cd_high, 0, 2));
  wasm_v128_store(out + 3 * out_stride, wasm_i64x2_shuffle(ab_high, cd_high, 1, 3));
}

/// Four rows, each of a word from `a` and one from `b`.
void store_interleaved_words(v128_t a, v128_t b, std::byte* out, size_t out_stride) {
  const v128_t low = wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
  const v128_t high = wasm_i32x4_shuffle(a, b, 2, 6, 3, 7);
  wasm_v128_store64_lane(out, low, 0);
  wasm_v128_store64_lane(out + out_stride, low, 1);
  wasm_v128_store64_lane(out + 2 * out_stride, high, 0);
  wasm_v128_store64_lane(out + 3 * out_stride, high, 1);
}

void move_4x4_shorts(const std::byte* in, size_t in_stride, std::byte* out, size_t out_stride) {
  v128_t pairs[2];
  for (size_t i = 0; i < 2; ++i) {
    pairs[i] = wasm_i16x8_shuffle(wasm_v128_load64_zero(in + 2 * i * in_stride),
                                  wasm_v128_load64_zero(in + (2 * i + 1) * in_stride), 0, 8, 1, 9, 2, 10, 3, 11);
  }
  store_interleaved_words(pairs[0], pairs[1], out, out_stride);
}

void move_8x8_bytes(const std::byte* in, size_t in_stride, std::byte* out, size_t out_stride) {
  v128_t pairs[4];
  for (size_t i = 0; i < 4; ++i) {
    pairs[i] = wasm_i8x16_shuffle(wasm_v128_load64_zero(in + 2 * i * in_stride),
                                  wasm_v128_load64_zero(in + (2 * i + 1) * in_stride), 0, 16, 1, 17, 2, 18, 3, 19, 4,
                                  20, 5, 21, 6, 22, 7, 23);
  }
  v128_t quads[2][2];
  for (size_t i = 0; i < 2; ++i) {
    quads[0][i] = wasm_i16x8_shuffle(pairs[2 * i], pairs[2 * i + 1], 0, 8, 1, 9, 2, 10, 3, 11);
    quads[1][i] = wasm_i16x8_shuffle(pairs[2 * i], pairs[2 * i + 1], 4, 12, 5, 13, 6, 14, 7, 15);
  }
  for (const auto& quad : quads) {
    store_interleaved_words(quad[0], quad[1], out, out_stride);
    out += 4 * out_stride;
  }
}

void move_4x4_bytes(const std::byte* in, size_t in_stride, std::byte* out, size_t out_stride) {
  v128_t rows = wasm_v128_load32_zero(in);
  rows = wasm_v128_load32_lane(in + in_stride, rows, 1);
  rows = wasm_v128_load32_lane(in + 2 * in_stride, rows, 2);
  rows = wasm_v128_load32_lane(in + 3 * in_stride, rows, 3);
  const v128_t columns = wasm_i8x16_shuffle(rows, rows, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  wasm_v128_store32_lane(out, columns, 0);
  wasm_v128_store32_lane(out + out_stride, columns, 1);
  wasm_v128_store32_lane(out + 2 * out_stride, columns, 2);
  wasm_v128_store32_lane(out + 3 * out_stride, columns, 3);
}

void move_2x2_longs(const std::byte* in, size_t in_stride, std::byte* out, size_t out_stride) {
  const v128_t a = wasm_v128_load(in);
  const v128_t b = wasm_v128_load(in + in_stride);
  wasm_v128_store(out, wasm_i64x2_shuffle(a, b, 0, 2));
  wasm_v128_store(out + out_stride, wasm_i64x2_shuffle(a, b, 1, 3));
}

/// The last squares overlap those before them. `kMoveThin` takes a block that holds none.
template <size_t kSize, size_t kSide, auto kMoveSquare, auto kMoveThin = move_elements<kSize>>
[[gnu::noinline]] void move_squares(const Block& block) {
  const auto [in, in_stride, out, out_stride, rows, columns] = block;
  if (rows < kSide || columns < kSide) return kMoveThin(block);
  const size_t last_row = rows - kSide, last_column = columns - kSide;
  for (size_t column = 0;; column = std::min(column + kSide, last_column)) {
    const std::byte* const from = in + column * kSize;
    std::byte* const to = out + column * out_stride;
#pragma clang loop unroll(disable)
    for (size_t row = 0; row < last_row; row += kSide)
      kMoveSquare(from + row * in_stride, in_stride, to + row * kSize, out_stride);
    kMoveSquare(from + last_row * in_stride, in_stride, to + last_row * kSize, out_stride);
    if (column == last_column) return;
  }
}

constexpr size_t kVectorSize = 16;

/// Each of `kSide` vectors is put together from bytes of `kSide` others.
template <size_t kSide>
[[gnu::noinline]] void shuffle_vectors(const v128_t* picks, const std::byte* in, size_t in_gap, std::byte* out,
                                       size_t out_gap, size_t count) {
  // Whichever side has its vectors next to each other moves on by all of them.
  const size_t in_step = in_gap == kVectorSize ? kSide * kVectorSize : kVectorSize;
  const size_t out_step = (kSide + 1) * kVectorSize - in_step;
#pragma clang loop unroll(disable)
  for (; count > 0; --count, in += in_step, out += out_step) {
    v128_t sources[kSide];
    for (size_t k = 0; k < kSide; ++k) sources[k] = wasm_v128_load(in + k * in_gap);
    for (size_t j = 0; j < kSide; ++j) {
      v128_t result = wasm_i8x16_swizzle(sources[0], picks[j * kSide]);
      for (size_t k = 1; k < kSide; ++k)
        result = wasm_v128_or(result, wasm_i8x16_swizzle(sources[k], picks[j * kSide + k]));
      wasm_v128_store(out + j * out_gap, result);
    }
  }
}

/// Between pixels of two to four channels and a plane for each channel. Returns how many pixels it has moved.
size_t move_channels(const Block& block, size_t size, bool to_planes) {
  const size_t channels = to_planes ? block.columns : block.rows, lanes = kVectorSize / size;
  const size_t vectors = (to_planes ? block.rows : block.columns) / lanes;
  // An index past the vector picks zero.
  alignas(kVectorSize) uint8_t picks[4 * 4][kVectorSize];
  std::memset(picks, 0xff, sizeof(picks));
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t mixed = 0; mixed < channels * kVectorSize; ++mixed) {
    const size_t planar = mixed / size % channels * kVectorSize + mixed / size / channels * size + mixed % size;
    const size_t from = to_planes ? mixed : planar, to = to_planes ? planar : mixed;
    picks[to / kVectorSize * channels + from / kVectorSize][to % kVectorSize] = from % kVectorSize;
  }
  const auto shuffle = channels == 2 ? shuffle_vectors<2> : channels == 3 ? shuffle_vectors<3> : shuffle_vectors<4>;
  shuffle(reinterpret_cast<const v128_t*>(picks), block.in, to_planes ? kVectorSize : block.in_stride, block.out,
          to_planes ? block.out_stride : kVectorSize, vectors);
  return vectors * lanes;
}

/// Two rows of words into one, as a channel shuffle does for each pixel.
void interleave_words(const std::byte* first, const std::byte* second, size_t count, std::byte* out) {
  const size_t last = (count - 4) * 4;
  for (size_t at = 0;; at = std::min(at + 16, last)) {
    const v128_t a = wasm_v128_load(first + at);
    const v128_t b = wasm_v128_load(second + at);
    wasm_v128_store(out + 2 * at, wasm_i32x4_shuffle(a, b, 0, 4, 1, 5));
    wasm_v128_store(out + 2 * at + 16, wasm_i32x4_shuffle(a, b, 2, 6, 3, 7));
    if (at == last) return;
  }
}

auto mover_for(size_t element_size) {
  switch (element_size) {
    case 1: return move_squares<1, 8, move_8x8_bytes, move_squares<1, 4, move_4x4_bytes>>;
    case 2: return move_squares<2, 4, move_4x4_shorts>;
    case 4: return move_squares<4, 4, move_4x4_words>;
    case 8: return move_squares<8, 2, move_2x2_longs>;
    case 16: return move_elements<16>;
    default: return move_elements<32>;
  }
}

}  // namespace

void transpose_2d(const void* in, size_t in_stride, void* out, size_t out_stride, size_t rows, size_t columns,
                  size_t element_size) {
  Block whole{static_cast<const std::byte*>(in),
              in_stride * element_size,
              static_cast<std::byte*>(out),
              out_stride * element_size,
              rows,
              columns};
  if (element_size == 4 && rows == 2 && out_stride == 2 && columns >= 4) {
    return interleave_words(whole.in, whole.in + whole.in_stride, columns, whole.out);
  }
  // A square needs more channels than these.
  const auto are_few = [&](size_t channels) {
    return channels >= 2 && channels <= (element_size < 4 ? 4 : element_size == 4 ? 3 : 0);
  };
  if (are_few(columns) && in_stride == columns && rows >= kFewestPixels) {
    const size_t done = move_channels(whole, element_size, true);
    rows -= done;
    whole = whole.part(done, 0, rows, columns, element_size);
  } else if (are_few(rows) && out_stride == rows && columns >= kFewestPixels) {
    const size_t done = move_channels(whole, element_size, false);
    columns -= done;
    whole = whole.part(0, done, rows, columns, element_size);
  }
  const auto move = mover_for(element_size);
  // A block stays in the first-level cache, and is longer on the side that is written. A thin one may be longer still.
  // Rows that lie a multiple of 2 KB apart compete for the same few places in that cache.
  const size_t row_step = columns <= 8 ? 256 : whole.in_stride % 2048 == 0 ? 32 : 128;
  const size_t column_step = rows <= 8 ? 256 : 32;
  for (size_t row = 0; row < rows; row += row_step) {
    for (size_t column = 0; column < columns; column += column_step) {
      move(whole.part(row, column, std::min(row_step, rows - row), std::min(column_step, columns - column),
                      element_size));
    }
  }
}

}  // namespace onnxlens::kernels::movement
