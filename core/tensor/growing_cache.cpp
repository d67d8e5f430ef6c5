#include "tensor/growing_cache.h"

namespace onnxlens {
namespace {

/// With a quarter more each time, a row is copied about five times however long the cache gets.
constexpr int64_t kGrowthDivisor = 4;
constexpr int64_t kFewestSpareRows = 96;

Tensor with_length(const Tensor& like, int64_t length) {
  Dims dims = like.dims();
  dims[2] = length;
  return {like.type(), dims};
}

/// Copies the first `count` rows of each head, to row `first` on.
void copy_rows(const Tensor& from, int64_t count, Tensor& to, int64_t first) {
  const Dims& dims = from.dims();
  const int64_t row = dims[3] * element_size(from.type());
  for (int64_t head = 0; head < dims[0] * dims[1]; ++head)
    std::memcpy(to.bytes() + (head * to.dims()[2] + first) * row, from.bytes() + head * dims[2] * row, count * row);
}

}  // namespace

GrowingCache::GrowingCache(const Tensor& dense, int64_t length)
    : room(with_length(dense, length + length / kGrowthDivisor + kFewestSpareRows)) {
  append(dense);
}

void GrowingCache::append(const Tensor& rows) {
  copy_rows(rows, rows.dims()[2], room, used);
  used += rows.dims()[2];
}

Tensor GrowingCache::first_rows(int64_t length) const {
  Tensor dense = with_length(room, length);
  copy_rows(room, length, dense, 0);
  return dense;
}

}  // namespace onnxlens
