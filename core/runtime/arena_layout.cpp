#include "runtime/arena_layout.h"

#include <algorithm>

#include "base/checked.h"
#include "base/memory.h"

namespace onnxlens {
namespace {

// Each block is placed by looking at all of them. Real models have a few dozen; past this, freed blocks are not reused.
constexpr size_t kMostGaps = 512;

int64_t padded(int64_t bytes) { return round_up<int64_t>(std::max<int64_t>(bytes, 1), kAlignment); }

}  // namespace

int64_t ArenaLayout::take(int64_t bytes) {
  bytes = padded(bytes);
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    const int64_t room = gap->end - gap->begin;
    if (room >= bytes && (best == gaps_.end() || room < best->end - best->begin)) best = gap;
  }
  if (best == gaps_.end()) {
    if (gaps_.empty() || gaps_.back().end != size_) gaps_.push_back({size_, size_});
    best = gaps_.end() - 1;
    size_ = best->end = best->begin + bytes;
  }
  const int64_t offset = best->begin;
  best->begin += bytes;
  if (best->begin == best->end) gaps_.erase(best);
  return offset;
}

void ArenaLayout::give_back(int64_t offset, int64_t bytes) {
  auto gap = gaps_.insert(std::ranges::lower_bound(gaps_, offset, {}, &Gap::begin), {offset, offset + padded(bytes)});
  if (gap + 1 != gaps_.end() && gap->end == (gap + 1)->begin) {
    gap->end = (gap + 1)->end;
    gaps_.erase(gap + 1);
  }
  if (gap != gaps_.begin() && (gap - 1)->end == gap->begin) {
    (gap - 1)->end = gap->end;
    gaps_.erase(gap);
  } else if (gaps_.size() > kMostGaps) {
    gaps_.erase(gap);
  }
}

}  // namespace onnxlens
