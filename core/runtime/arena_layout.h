#pragma once

#include <cstdint>
#include <vector>

namespace onnxlens {

/// Places blocks in one arena as a run will take and free them.
class ArenaLayout {
 public:
  /// Returns the offset of the smallest gap that fits, growing the arena if none does.
  int64_t take(int64_t bytes);
  void give_back(int64_t offset, int64_t bytes);
  int64_t size() const { return size_; }

 private:
  struct Gap {
    int64_t begin;
    int64_t end;
  };

  /// In order, and never touching.
  std::vector<Gap> gaps_;
  int64_t size_ = 0;
};

}  // namespace onnxlens
