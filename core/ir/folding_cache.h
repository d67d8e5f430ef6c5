#pragma once

#include <string>
#include <vector>

#include "base/name_index.h"
#include "ir/constant.h"

namespace onnxlens {

/// What one conversion remembers of its constants, so that it does not compute them again and again. It is in force
/// for its lifetime.
class FoldingCache {
 public:
  FoldingCache();
  ~FoldingCache();
  FoldingCache(const FoldingCache&) = delete;
  FoldingCache& operator=(const FoldingCache&) = delete;

  /// Null outside a conversion.
  static FoldingCache* current();

  /// The results of the recipe that `key` spells out in full. They are empty until the caller fills them in.
  std::vector<ConstantPtr>& results_of(const std::string& key);

  /// Keeps the elements of a constant in memory for its next `loads` loads. Those may never come, so the elements are
  /// also dropped once `patience` bytes of other constants have been computed.
  void hold(const Constant& constant, const Tensor& elements, size_t loads, double patience);
  void count_load(const Constant& constant, bool was_computed);

 private:
  struct Held {
    Buffer elements;
    size_t loads_left = 0;
    /// In `computed_bytes_`.
    double deadline = 0;
  };

  FoldingCache* outer_;
  NameIndex recipe_keys_;
  std::vector<std::vector<ConstantPtr>> results_;
  NameIndex held_ids_;
  std::vector<Held> held_;
  double computed_bytes_ = 0;
  double next_deadline_ = 0;
};

}  // namespace onnxlens
