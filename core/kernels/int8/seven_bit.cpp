#include "kernels/int8/seven_bit.h"

#include "kernels/simd/floats.h"
#include "kernels/simd/width.h"

#ifdef ONNXLENS_RELAXED_SIMD

#include <algorithm>
#include <utility>

namespace onnxlens::kernels::int8 {
namespace {

constexpr int32_t kWindowTop = 127;
/// With more than one outlier in this many codes the widened product is faster.
constexpr size_t kCodesPerOutlier = 16;
/// What a block may have beyond that share, and so what one span of a tile may add: two entries a code.
constexpr size_t kSpareOutliers = 2 * kTileRows * kVectorBytes;
/// Steps between the ten instructions that a loop spends on itself. Older engines, which take narrow tiles, would
/// spill.
constexpr size_t kLongTurn = 16;
constexpr size_t kStripPanels = kStripColumns / kPanelColumns;

/// The longest span, in steps, whose sums with both panels are certain to fit 16 bits, or 0.
size_t safe_span(const Energies& rows, const Panel& panel, const Panel& other) {
  const v128_t limits = wasm_u16x8_min(wasm_v128_load(&panel.row_limits), wasm_v128_load(&other.row_limits));
  const uint32_t fits = wasm_i16x8_bitmask(wasm_u16x8_le(wasm_v128_load(&rows), limits));
  const int levels = __builtin_ctz(~fits | 1U << kSpanLevels);
  return levels == 0 ? 0 : kShortestSpan << (levels - 1);
}

size_t centre_sums_per_panel(size_t padded) { return 2 * (padded / (kShortestSpan * kStepDepth) + 1); }

/// A tile of rows and `kPanels` panels, at some step.
template <size_t kPanels>
struct Cursor {
  static constexpr size_t kVectors = 2 * kPanels;
  using Sums = v128_t[kTileRows][kVectors];

  Cursor(const uint8_t* tile, const Strip& strip, size_t panel) {
    // V8 spends an instruction on each distinct offset of a broadcast, so each row has a pointer and they share
    // offsets.
    for (size_t r = 0; r < kTileRows; ++r) rows[r] = tile + r * kStepDepth;
    for (size_t p = 0; p < kPanels; ++p) weights[p] = strip[panel + p].steps();
  }

  /// Advances by a whole number of turns, at least one. `add` takes weights, a row's step and their sum.
  template <size_t kTurn, class Add>
  [[gnu::always_inline]] void accumulate(size_t steps, Sums& sums, Add add) {
    const uint8_t* const end = rows[0] + steps * kVectorBytes;
#pragma clang loop unroll(disable)
    do {
      for (auto& row : rows) pin(row);
      for (auto& panel : weights) pin(panel);
#pragma clang loop unroll(full)
      for (size_t step = 0; step < kTurn; ++step) {
        v128_t columns[kVectors];
        for (size_t v = 0; v < kVectors; ++v)
          columns[v] = load_in_order(weights[v / 2] + step * kStepBytes + v % 2 * kVectorBytes);
        for (size_t r = 0; r < kTileRows; ++r) {
          const v128_t codes = wasm_v128_load32_splat(rows[r] + step * kVectorBytes);
          for (size_t v = 0; v < kVectors; ++v) {
            sums[r][v] = add(columns[v], codes, sums[r][v]);
            pin(sums[r][v]);
          }
        }
      }
      for (auto& row : rows) row += kTurn * kVectorBytes;
      for (auto& panel : weights) panel += kTurn * kStepBytes;
    } while (rows[0] != end);
  }

  const uint8_t* rows[kTileRows];
  const int8_t* weights[kPanels];
};

template <size_t kVectors>
[[gnu::always_inline]] inline void store_row(const v128_t (&sums)[kVectors], int32_t* results) {
  for (size_t v = kVectors; v-- > 0;) store_in_order(results + 4 * v, sums[v]);
}

template <size_t kPanels>
[[gnu::noinline]] void multiply_in_words(const uint8_t* tile, const Strip& strip, size_t panel, int32_t centre,
                                         int32_t* results) {
  Cursor<kPanels> cursor(tile, strip, panel);
  v128_t sums[kTileRows][2 * kPanels];
  for (size_t v = 0; v < 2 * kPanels; ++v) {
    const v128_t start =
        wasm_i32x4_mul(load_in_order(opaque(strip[panel + v / 2].column_sums) + v % 2 * 4), wasm_i32x4_splat(-centre));
    for (auto& row : sums) row[v] = start;
  }
  cursor.template accumulate<kShortestSpan>(round_up(strip.steps, kShortestSpan), sums,
                                            [](v128_t a, v128_t b, v128_t sum) { return add_byte_dots(a, b, sum); });
  pin(results);
  for (size_t r = 0; r < kTileRows; ++r) store_row(sums[r], results + r * kStripColumns);
}

/// The 16-bit sums may wrap on the way. Each span starts from minus the centre's share, so it ends on a true sum.
template <size_t kPanels>
[[gnu::noinline]] void multiply_in_halves(const uint8_t* tile, const Strip& strip, size_t panel, size_t span,
                                          const v128_t* centre_sums, int32_t* results) {
  constexpr size_t kVectors = 2 * kPanels;
  const v128_t ones = held(wasm_i16x8_splat(1));
  Cursor<kPanels> cursor(tile, strip, panel);
  size_t steps = round_up(strip.steps, kShortestSpan);
  const size_t centre_stride = centre_sums_per_panel(steps * kStepDepth);
  centre_sums += panel * centre_stride;
  bool is_first = true;
  do {
    const size_t length = std::min(span, steps);
    steps -= length;
    const v128_t* next_sums = centre_sums + 2 * (length / kShortestSpan);
    v128_t sums[kTileRows][kVectors];
    for (size_t v = 0; v < kVectors; ++v) {
      const v128_t start = wasm_i16x8_sub(opaque(centre_sums + v / 2 * centre_stride)[v % 2],
                                          opaque(next_sums + v / 2 * centre_stride)[v % 2]);
      for (auto& row : sums) row[v] = start;
    }
    centre_sums = next_sums;
    const auto add = [](v128_t a, v128_t b, v128_t sum) { return wasm_i16x8_add(sum, dot_byte_pairs(a, b)); };
    const size_t in_long_turns = kPanels > 1 ? length - length % kLongTurn : 0;
    if (in_long_turns > 0) cursor.template accumulate<kLongTurn>(in_long_turns, sums, add);
    if (in_long_turns < length) cursor.template accumulate<kShortestSpan>(length - in_long_turns, sums, add);
    pin(results);
    for (auto& row : sums) {
      for (v128_t& sum : row) sum = wasm_i32x4_dot_i16x8(sum, ones);
    }
    if (!std::exchange(is_first, false)) {
      for (size_t r = 0; r < kTileRows; ++r) {
        for (size_t v = 0; v < kVectors; ++v)
          sums[r][v] = wasm_i32x4_add(sums[r][v], load_in_order(results + r * kStripColumns + 4 * v));
      }
    }
    for (size_t r = 0; r < kTileRows; ++r) store_row(sums[r], results + r * kStripColumns);
  } while (steps > 0);
}

/// Writes a panel's products with the centre, summed up to the start of each shortest span and to the end.
[[gnu::noinline]] v128_t* sum_centres(const int8_t* weights, size_t steps, int32_t centre, v128_t* running) {
  const v128_t centres = wasm_u8x16_splat(centre);
  v128_t sums[2] = {};
#pragma clang loop unroll(disable)
  for (const int8_t* end = weights + steps * kStepBytes;; weights += kShortestSpan * kStepBytes) {
    store_row(sums, reinterpret_cast<int32_t*>(opaque(running)));
    running += 2;
    if (weights == end) return running;
    if (centre == 0) continue;
    pin(weights);
    for (size_t i = 0; i < 2 * kShortestSpan; ++i)
      sums[i % 2] = wasm_i16x8_add(sums[i % 2], dot_byte_pairs(load_in_order(weights + i * kVectorBytes), centres));
  }
}

size_t outlier_room(size_t codes) { return codes / kCodesPerOutlier + 2 * kSpareOutliers; }

}  // namespace

int64_t SevenBitRows::scratch_bytes(size_t rows, size_t depth) {
  const size_t padded = padded_depth(depth), codes = checked_size(checked_mul(rows, padded));
  return static_cast<int64_t>(uint64_t{codes} +
                              uint64_t{centre_sums_per_panel(padded)} * kStripPanels * sizeof(v128_t) +
                              uint64_t{outlier_room(codes)} * sizeof(Outlier) + rows / kTileRows * sizeof(Tile));
}

SevenBitRows::SevenBitRows(std::byte* scratch, size_t rows, size_t depth, const CodeOrigin& origin)
    : padded_(padded_depth(depth)),
      codes_(reinterpret_cast<uint8_t*>(scratch)),
      centre_sums_(reinterpret_cast<v128_t*>(codes_ + rows * padded_)),
      outliers_(reinterpret_cast<Outlier*>(centre_sums_ + centre_sums_per_panel(padded_) * kStripPanels)),
      tiles_(reinterpret_cast<Tile*>(outliers_ + outlier_room(rows * padded_))),
      base_(static_cast<uint8_t>(std::clamp(origin.unsigned_zero_point() - 64, 0, 128))),
      centre_(origin.unsigned_zero_point() - base_) {}

[[gnu::noinline]] SevenBitRows::Outlier* SevenBitRows::list_outliers(const uint8_t* const* rows, size_t k, uint8_t flip,
                                                                     uint8_t base, Outlier* next) {
  uint64_t outside = 0;
  for (size_t r = 0; r < kTileRows; ++r) {
    const v128_t shifted =
        wasm_i8x16_sub(wasm_v128_xor(wasm_v128_load(rows[r] + k), wasm_u8x16_splat(flip)), wasm_u8x16_splat(base));
    outside |= uint64_t{wasm_i8x16_bitmask(shifted)} << (r * kVectorBytes);
  }
  for (; outside != 0; outside &= outside - 1) {
    const uint32_t bit = __builtin_ctzll(outside), row = bit / kVectorBytes, depth = k + bit % kVectorBytes;
    const int32_t shifted = (rows[row][depth] ^ flip) - base;
    const uint32_t amount = shifted < 0 ? -shifted : shifted - kWindowTop, place = 8 * (depth % kStepDepth);
    const Outlier outlier{std::min<uint32_t>(amount, kWindowTop) << place, shifted < 0 ? 0xFFFFFFFFU : 0x00010001U,
                          static_cast<uint32_t>(depth / kStepDepth), row};
    *next++ = outlier;
    // 128 needs an eighth bit, so it goes in two parts.
    if (amount > kWindowTop) *next++ = {1U << place, outlier.sign, outlier.step, row};
  }
  return next;
}

bool SevenBitRows::pack(const PaddedRows& source, size_t first_row, size_t count, int32_t* row_sums) {
  const int32_t zero_point = source.origin.unsigned_zero_point();
  const uint8_t flip = source.origin.sign_flip(), base = base_;
  // Adding this flips the sign and moves the window to 0..127; outliers then have their top bit set.
  const v128_t shift = wasm_u8x16_splat(flip - base), flips = wasm_u8x16_splat(flip), bases = wasm_u8x16_splat(base);
  const v128_t top = wasm_u8x16_splat(kWindowTop), centre = wasm_u8x16_splat(centre_);
  Outlier* next = outliers_;
  uint8_t* codes = codes_;
  for (size_t row = 0; row < count; row += kTileRows) {
    const uint8_t* rows[kTileRows];
    for (size_t r = 0; r < kTileRows; ++r) rows[r] = row + r < count ? source.read(first_row + row + r) : rows[0];
    Tile& tile = tiles_[row / kTileRows];
    tile.outliers = next;
    const Outlier* limit = outliers_ + (row + kTileRows) * padded_ / kCodesPerOutlier + kSpareOutliers;
    EnergyMeter meter;
    for (size_t k = 0; k < padded_; k += kVectorBytes, codes += kTileRows * kVectorBytes) {
      v128_t words[kTileRows], outside = wasm_i8x16_splat(0), energy = outside;
      for (size_t r = 0; r < kTileRows; ++r) {
        const v128_t bytes = wasm_v128_load(rows[r] + k);
        outside = wasm_v128_or(outside, wasm_i8x16_add(bytes, shift));
        words[r] = wasm_u8x16_min(wasm_u8x16_sub_sat(wasm_v128_xor(bytes, flips), bases), top);
      }
      transpose_words(words);
      for (size_t step = 0; step < kShortestSpan; ++step) {
        wasm_v128_store(codes + step * kVectorBytes, words[step]);
        const v128_t distance = wasm_i8x16_abs(wasm_i8x16_sub(words[step], centre));
        energy = wasm_i16x8_add(energy, EnergyMeter::in_units(dot_byte_pairs(distance, distance)));
      }
      meter.add_span(energy);
      if (wasm_i8x16_bitmask(outside) != 0) {
        next = list_outliers(rows, k, flip, base, next);
        if (next > limit) return false;
      }
    }
    tile.outliers_end = next;
    tile.energies = meter.energies();
    for (size_t r = 0; row_sums && r < kTileRows; ++r) {
      v128_t sum = wasm_i32x4_splat(0);
      for (size_t k = 0; k < padded_; k += kVectorBytes) {
        const v128_t pairs = wasm_u16x8_extadd_pairwise_u8x16(wasm_v128_xor(wasm_v128_load(rows[r] + k), flips));
        sum = wasm_i32x4_add(sum, wasm_i32x4_extadd_pairwise_i16x8(pairs));
      }
      row_sums[row + r] = static_cast<int32_t>(sum_words(sum) - zero_point * padded_);
    }
  }
  return true;
}

void SevenBitRows::begin_strip(const Strip& strip) {
  if (prefers_byte_dots()) return;
  v128_t* running = centre_sums_;
  for (size_t panel = 0; panel < strip.panels; ++panel)
    running = sum_centres(strip[panel].steps(), padded_ / kStepDepth, centre_, running);
}

void SevenBitRows::multiply(size_t index, const Strip& strip, TileSums& sums) const {
  const Tile& tile = tiles_[index];
  const uint8_t* codes = codes_ + index * kTileRows * padded_;
  const bool prefers_words = prefers_byte_dots();
  const auto multiply_panels = [&]<size_t kPanels>(size_t p) {
    int32_t* results = sums.rows[0] + p * kPanelColumns;
    const size_t span = prefers_words ? 0 : safe_span(tile.energies, strip[p], strip[p + kPanels - 1]);
    if (span == 0) return multiply_in_words<kPanels>(codes, strip, p, centre_, results);
    multiply_in_halves<kPanels>(codes, strip, p, span, centre_sums_, results);
  };
  const size_t paired = is_wide() ? strip.panels - strip.panels % 2 : 0;
  for (size_t p = 0; p < paired; p += 2) multiply_panels.operator()<2>(p);
  for (size_t p = paired; p < strip.panels; ++p) multiply_panels.operator()<1>(p);
  const size_t stride = strip.stride, panels = strip.panels;
  for (const Outlier* outlier = tile.outliers; outlier != tile.outliers_end; ++outlier) {
    const v128_t amount = wasm_v128_load32_splat(&outlier->word), sign = wasm_v128_load32_splat(&outlier->sign);
    const int8_t* weights = strip[0].steps() + outlier->step * kStepBytes;
    int32_t* results = sums.rows[outlier->row];
#pragma clang loop unroll(disable)
    for (size_t p = 0; p < panels; ++p, weights += stride, results += kPanelColumns) {
      pin(weights);
      pin(results);
      v128_t corrected[2];
      for (size_t v = 0; v < 2; ++v) {
        const v128_t products = dot_byte_pairs(load_in_order(weights + v * kVectorBytes), amount);
        corrected[v] = wasm_i32x4_add(load_in_order(results + 4 * v), wasm_i32x4_dot_i16x8(products, sign));
      }
      store_row(corrected, results);
    }
  }
}

}  // namespace onnxlens::kernels::int8

#endif
