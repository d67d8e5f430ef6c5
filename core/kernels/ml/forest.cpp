#include "kernels/ml/forest.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/scratch.h"

namespace onnxlens::kernels::ml {
namespace {

/// Rows that go through each tree while it is in the cache.
constexpr size_t kBlockRows = 64;
/// Walks taken in step. Each waits on its own loads, and the waits overlap.
constexpr size_t kWalks = 4;

struct Walk {
  const Forest::Node* node;
  const double* row;
  double* scores;
};

void score(const Forest& forest, const Walk& walk) {
  for (uint32_t index = walk.node->weight; index != 0; index = forest.weights[index].next) {
    const Forest::Weight& weight = forest.weights[index];
    double& total = walk.scores[weight.target];
    if (forest.aggregate == ReduceFunction::Sum) {
      total += weight.value;
    } else if (std::isnan(total) || (weight.value < total) == (forest.aggregate == ReduceFunction::Min)) {
      total = weight.value;
    }
  }
}

void predict_block(const Forest& forest, const double* columns, size_t rows, double* scores) {
  const Forest::Node* nodes = forest.nodes.data();
  size_t tree = 0;
  size_t row = 0;
  while (tree < forest.roots.size()) {
    Walk walks[kWalks];
    size_t used = 0;
    for (Walk& walk : walks) {
      if (tree == forest.roots.size()) {
        walk = walks[0];
        continue;
      }
      walk = {nodes + forest.roots[tree], columns + row * 2 * forest.features, scores + row * forest.targets};
      ++used;
      if (++row == rows) {
        row = 0;
        ++tree;
      }
    }
    for (bool moved = true; moved;) {
      moved = false;
      for (Walk& walk : walks) {
        const Forest::Node* from = walk.node;
        walk.node = nodes + from->next[walk.row[from->column] <= from->threshold ? 1 : 0];
        moved |= walk.node != from;
      }
    }
    for (size_t i = 0; i < kWalks; ++i) {
      if (i < used) score(forest, walks[i]);
    }
  }
}

}  // namespace

void predict(const Forest& forest, const double* x, size_t rows, size_t stride, double* scores) {
  const bool sums = forest.aggregate == ReduceFunction::Sum;
  std::fill_n(scores, rows * forest.targets, sums ? 0 : NAN);
  // A leaf reads column 0, even in a forest that tests nothing.
  const int64_t block_size = checked_mul(std::min(rows, kBlockRows), 2 * static_cast<int64_t>(forest.features)) + 1;
  Scratch scratch;
  double* blocks = scratch.take<double>(checked_mul(block_size, thread_count()));
  parallel_for(ceil_div(rows, kBlockRows), [&](size_t block, size_t thread) {
    const size_t first = block * kBlockRows;
    const size_t count = std::min(kBlockRows, rows - first);
    double* columns = blocks + thread * static_cast<size_t>(block_size);
    double* to = columns;
    *to = 0;
    for (size_t row = first; row < first + count; ++row) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t feature = 0; feature < forest.features; ++feature) {
        *to++ = x[row * stride + feature];
        *to++ = -x[row * stride + feature];
      }
    }
    predict_block(forest, columns, count, scores + first * forest.targets);
  });
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = 0; !sums && i < rows * forest.targets; ++i) {
    if (std::isnan(scores[i])) scores[i] = 0;
  }
}

}  // namespace onnxlens::kernels::ml
