#include "kernels/gemm/width_trial.h"

#include <algorithm>

#include "base/clock.h"
#include "base/scratch.h"
#include "kernels/gemm/gemm.h"
#include "kernels/simd/build_features.h"
#include "kernels/simd/width.h"

namespace onnxlens::kernels::gemm {
namespace {

/// A tenth of a second or so, in which an engine also optimises what the trial before has warmed up.
constexpr uint64_t kWorkBetweenTrials = uint64_t{1} << 31;
/// The first only warms up. A busy machine can spoil one, so there are several.
constexpr int kTrials = 5;
constexpr int kTurns = 4;
constexpr double kTurnMs = 0.2;
/// Where sums spill the wide tile is a third slower, and where vectors are fused it is twice as fast.
constexpr double kClearWin = 1.1;
constexpr size_t kRows = 12, kColumns = 48, kDepth = 128;
constexpr int kWarmingProducts = 64;
/// Some hosts stop their clock while code runs.
constexpr int kMostProducts = 2000;

uint64_t work_since_trial = 0;
int trials = 0;

/// In products a millisecond, or zero if the clock stands still.
double rate_of(const Gemm& product, bool is_wide) {
  wide_tiles = is_wide;
  const double start = now_ms();
  for (int count = 1; count <= kMostProducts; ++count) {
    multiply_serially(product);
    const double elapsed = now_ms() - start;
    if (elapsed >= kTurnMs && (trials > 0 || count >= kWarmingProducts)) return count / elapsed;
  }
  return 0;
}

bool wide_tiles_win() {
  Scratch scratch;
  auto* const zeros = scratch.take<float>(kDepth * kColumns);
  std::fill_n(zeros, kDepth * kColumns, 0.0F);
  const Gemm product{kRows, kColumns, kDepth, zeros, kDepth, zeros, scratch.take<float>(kRows * kColumns), kColumns};
  for (int turn = 0; turn < kTurns; ++turn) {
    const double narrow = rate_of(product, false);
    if (rate_of(product, true) <= kClearWin * narrow || trials == 0) return false;
  }
  return true;
}

}  // namespace

void consider_wide_tiles(uint64_t multiply_adds) {
  if (!kIsRelaxed || is_width_settled()) return;
  if (work_since_trial >= kWorkBetweenTrials) {
    work_since_trial = 0;
    wide_tiles = wide_tiles_win();
    if (wide_tiles || ++trials == kTrials) set_wide_tiles(wide_tiles);
  }
  work_since_trial += multiply_adds;
}

}  // namespace onnxlens::kernels::gemm
