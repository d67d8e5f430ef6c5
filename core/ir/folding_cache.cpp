#include "ir/folding_cache.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace onnxlens {
namespace {

FoldingCache* innermost = nullptr;

}  // namespace

FoldingCache::FoldingCache() : outer_(innermost) { innermost = this; }
FoldingCache::~FoldingCache() { innermost = outer_; }
FoldingCache* FoldingCache::current() { return innermost; }

std::vector<ConstantPtr>& FoldingCache::results_of(const std::string& key) {
  const size_t index = recipe_keys_.number(key);
  results_.resize(recipe_keys_.size());
  return results_[index];
}

void FoldingCache::hold(const Constant& constant, const Tensor& elements, size_t loads, double patience) {
  const size_t index = held_ids_.number(std::to_string(constant.id()));
  held_.resize(held_ids_.size());
  held_[index] = {elements.owner(), loads, computed_bytes_ + patience};
  next_deadline_ = std::min(next_deadline_, held_[index].deadline);
}

void FoldingCache::count_load(const Constant& constant, bool was_computed) {
  if (!was_computed) {
    const std::optional<size_t> index = held_ids_.find(std::to_string(constant.id()));
    if (index && --held_[*index].loads_left == 0) held_[*index].elements.reset();
    return;
  }
  computed_bytes_ += static_cast<double>(constant.byte_size());
  if (computed_bytes_ <= next_deadline_) return;
  next_deadline_ = HUGE_VAL;
  for (Held& held : held_) {
    if (held.deadline < computed_bytes_) held.elements.reset();
    if (held.elements) next_deadline_ = std::min(next_deadline_, held.deadline);
  }
}

}  // namespace onnxlens
