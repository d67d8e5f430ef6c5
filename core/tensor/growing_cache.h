#pragma once

#include <memory>

#include "tensor/tensor.h"

namespace onnxlens {

/// The memory of a key-value cache, [batch, heads, length, depth], in which each head has room for more rows. Caches of
/// several lengths share it: rows are only ever added, and each reads just its own.
struct GrowingCache {
  /// Copies `dense`, and leaves room for `length` rows and a share more.
  GrowingCache(const Tensor& dense, int64_t length);

  /// Whether `added` rows fit after the first `length`, which they do not once another cache has grown from there.
  bool can_grow(int64_t length, int64_t added) const { return length == used && used + added <= room.dims()[2]; }
  void append(const Tensor& rows);
  /// A dense copy of the first rows.
  Tensor first_rows(int64_t length) const;

  Tensor room;
  int64_t used = 0;
};

}  // namespace onnxlens
