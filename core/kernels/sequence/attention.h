#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/attention_rules.h"

namespace onnxlens::kernels::sequence {

/// A [batch, head, row, column] array. Strides count elements, and are zero along an axis that is broadcast.
struct HeadArray {
  template <class T>
  T* row_of(size_t batch_index, size_t head_index, size_t row_index) const {
    return static_cast<T*>(const_cast<void*>(data)) + batch_index * batch + head_index * head + row_index * row;
  }

  const void* data = nullptr;
  size_t batch = 0;
  size_t head = 0;
  size_t row = 0;
  /// Only a mask may have another stride than 1, and only 0.
  size_t column = 1;
};

/// output = softmax(mask(cap(scale * query * key^T))) * value, holding only a few rows of scores at a time.
struct Attention {
  size_t batch = 0;
  size_t heads = 0;
  /// How many consecutive heads share one of `key` and `value`. It divides `heads`.
  size_t group = 1;
  size_t queries = 0;
  size_t keys = 0;
  size_t depth = 0;
  size_t value_depth = 0;
  double scale = 1;
  AttentionRules rules;
  HeadArray query;
  HeadArray key;
  HeadArray value;
  HeadArray output;

  // All that follows is optional.
  /// Bool: where it is false, `rules.fill` replaces the score.
  HeadArray keep;
  /// Added after that.
  HeadArray bias;
  /// Receives the scores at `rules.recorded`.
  HeadArray scores;
  /// For each batch entry, how many keys count: at most `keys`. The masks need no more columns than that.
  const int64_t* lengths = nullptr;
  /// For each batch entry, the place of its first query among the keys: in [0, keys].
  const int64_t* offsets = nullptr;
  /// For each head, one more score in the softmax, which has no value.
  const void* sinks = nullptr;
};

/// `T`, float or double, is the type of every array but `keep`.
template <class T>
void attend(const Attention& attention);

}  // namespace onnxlens::kernels::sequence
