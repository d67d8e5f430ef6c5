#include "kernels/block/codebook.h"

#include <algorithm>

#include "base/algorithm.h"
#include "base/checked.h"
#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/gemm/thin.h"
#include "kernels/simd/vector_math.h"

namespace onnxlens::kernels::block {
namespace {

/// Multiply-adds that are worth a task of their own.
constexpr size_t kTaskWork = 1 << 16;

/// The two levels that each byte stands for.
struct LevelPairs {
  explicit LevelPairs(const float* levels) {
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t byte = 0; byte < std::size(pairs); ++byte) {
      pairs[byte][0] = levels[byte / kCodebookLevels];
      pairs[byte][1] = levels[byte % kCodebookLevels];
    }
  }

  float pairs[kCodebookLevels * kCodebookLevels][2];
};

/// The weights from `first`, which is even, to `end`.
[[gnu::noinline]] void decode(const CodebookWeights& weights, const LevelPairs& table, size_t first, size_t end,
                              float* out) {
  const uint8_t* bytes = weights.indices + first / 2;
  for (size_t block = first / weights.block_size; first < end; ++block) {
    const size_t count = std::min(end - first, weights.block_size - first % weights.block_size);
    const float scale = weights.scales[block];
    const v128_t scales = splat(scale);
#pragma clang loop unroll_count(2)
    for (size_t left = count / 4; left > 0; --left, bytes += 2, out += 4) {
      const v128_t levels =
          wasm_v128_load64_lane(table.pairs[bytes[1]], wasm_v128_load64_zero(table.pairs[bytes[0]]), 1);
      wasm_v128_store(out, wasm_f32x4_mul(levels, scales));
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < count % 4; ++i) *out++ = table.pairs[bytes[i / 2]][i % 2] * scale;
    bytes += count % 4 / 2;
    first += count;
  }
}

}  // namespace

void multiply_by_codebook(const float* input, size_t rows, const CodebookWeights& weights, float* output) {
  note_algorithm("codebook");
  const size_t depth = weights.depth;
  const bool is_thin = rows <= gemm::kThin;
  // A narrow strip stays in the first-level cache. Many rows need a wide one, since each strip reads them all.
  const size_t width = is_thin ? 4 : 4 * gemm::kPanelWidth;
  const size_t strip_floats = gemm::packed_size(depth, width);
  const LevelPairs table(weights.levels);
  Scratch scratch;
  auto* const room = scratch.take<float>(checked_mul(strip_floats, 2 * thread_count()));
  const size_t grain = kTaskWork / (strip_floats + 1) / rows + 1;
  parallel_ranges(ceil_div(weights.columns, width), grain, [&](size_t begin, size_t end, size_t thread) {
    float* const strip = room + 2 * thread * strip_floats;
    float* const packed = strip + strip_floats;
    for (size_t column = begin * width; column < end * width; column += width) {
      const gemm::Gemm part{.rows = rows,
                            .columns = std::min(width, weights.columns - column),
                            .depth = depth,
                            .a = input,
                            .a_stride = depth,
                            .packed_b = packed,
                            .c = output + column,
                            .c_stride = weights.columns};
      decode(weights, table, column * depth, (column + part.columns) * depth, strip);
      if (is_thin) {
        gemm::multiply_unpacked(part, strip, 1, depth);
      } else {
        gemm::pack_matrix(strip, 1, depth, depth, part.columns, packed);
        gemm::multiply_serially(part);
      }
    }
  });
}

}  // namespace onnxlens::kernels::block
