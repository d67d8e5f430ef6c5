#pragma once

#include <vector>

#include "ir/op.h"

namespace onnxlens {

/// Finds the places of numbers or strings in a list of keys. NaN equals NaN, and of equal keys the last counts.
class Vocabulary {
 public:
  explicit Vocabulary(const Tensor& keys);

  int64_t size() const { return static_cast<int64_t>(keys_.size()); }
  /// Rejects strings where the keys are numbers, and the reverse.
  void expect_like_keys(ElementType type) const;
  /// For each element, its place as int64, or `size()` when it is not a key. Numbers are cast to the keys' type.
  Tensor find(const Tensor& items) const;

 private:
  Tensor comparable(const Tensor& items) const;
  /// Where the place of one of these comparable items is stored, or would be.
  size_t slot_of(const Tensor& items, size_t index) const;

  ElementType type_;
  Tensor keys_;
  /// An open-addressed table of places, with `size()` for an empty slot.
  std::vector<uint32_t> slots_;
};

/// `Vocabulary::find`. With `is_strict`, an element that is not a key is rejected.
OpPtr lookup_op(const Tensor& keys, bool is_strict = false);
/// From a map to two vectors: its keys and its values. With `sorts`, the keys must be integers and come in order.
OpPtr map_entries_op(bool sorts);
/// (places, values): a row [1, length] with the values at those places and zeros elsewhere. A place past the end is
/// left out.
OpPtr sparse_row_op(int64_t length);
/// For each int64 place, which is not negative, a float32 row of zeros with a 1 there. A place past the end has none.
OpPtr one_hot_rows_op(int64_t length);
/// (values [rows, keys], keys): a sequence with a map for each row.
OpPtr zip_map_op();

}  // namespace onnxlens
