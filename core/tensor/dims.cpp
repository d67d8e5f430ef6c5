#include "tensor/dims.h"

#include <algorithm>

#include "base/checked.h"

namespace onnxlens {

Dims::Dims(std::initializer_list<int64_t> values) { append({values.begin(), values.size()}); }
Dims::Dims(std::span<const int64_t> values) { append(values); }
Dims::Dims(const Dims& other) { *this = other; }
Dims::Dims(Dims&& other) noexcept { *this = std::move(other); }

Dims::~Dims() {
  if (data_ != inline_) delete[] data_;
}

Dims Dims::filled(size_t count, int64_t value) {
  Dims dims;
  dims.reserve(count);
  while (dims.size_ < count) dims.data_[dims.size_++] = value;
  return dims;
}

Dims Dims::iota(size_t count) {
  Dims dims = filled(count, 0);
  for (size_t i = 0; i < count; ++i) dims[i] = static_cast<int64_t>(i);
  return dims;
}

Dims& Dims::operator=(const Dims& other) {
  if (this == &other) return *this;
  if (other.size_ > capacity_) reserve(other.size_);
  size_ = other.size_;
  for (size_t i = 0; i < size_; ++i) data_[i] = other.data_[i];
  return *this;
}

Dims& Dims::operator=(Dims&& other) noexcept {
  // Inline items always fit, so the copy cannot throw.
  if (this == &other || other.data_ == other.inline_) return *this = other;
  if (data_ != inline_) delete[] data_;
  data_ = other.data_;
  size_ = other.size_;
  capacity_ = other.capacity_;
  other.data_ = other.inline_;
  other.size_ = 0;
  other.capacity_ = kInlineCapacity;
  return *this;
}

void Dims::reserve(size_t capacity) {
  if (capacity <= capacity_) return;
  capacity = std::max(capacity, 2 * capacity_);
  auto* grown = new int64_t[capacity];
  std::copy_n(data_, size_, grown);
  if (data_ != inline_) delete[] data_;
  data_ = grown;
  capacity_ = capacity;
}

void Dims::push_back(int64_t value) {
  reserve(size_ + 1);
  data_[size_++] = value;
}

void Dims::append(std::span<const int64_t> values) {
  const bool doubling = values.data() == data_;
  reserve(size_ + values.size());
  if (doubling) values = {data_, values.size()};
  for (const int64_t value : values) data_[size_++] = value;
}

void Dims::insert(size_t index, int64_t value) {
  push_back(value);
  std::copy_backward(begin() + index, end() - 1, end());
  data_[index] = value;
}

void Dims::erase(size_t index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

bool Dims::contains(int64_t value) const { return std::find(begin(), end(), value) != end(); }

Dims Dims::slice(size_t begin, size_t end) const {
  end = std::min(end, size_);
  begin = std::min(begin, end);
  return Dims(std::span(data_ + begin, end - begin));
}

Dims Dims::permuted(const Dims& order) const {
  Dims result;
  for (const int64_t index : order) result.push_back(data_[index]);
  return result;
}

bool Dims::operator==(const Dims& other) const {
  if (size_ != other.size_) return false;
  for (size_t i = 0; i < size_; ++i) {
    if (data_[i] != other.data_[i]) return false;
  }
  return true;
}

size_t element_count(const Dims& dims, size_t begin, size_t end) {
  int64_t count = 1;
  for (size_t axis = begin; axis < std::min(end, dims.size()); ++axis) count = checked_mul(count, dims[axis]);
  return checked_size(count);
}

Dims strides_of(const Dims& dims) {
  Dims strides = Dims::filled(dims.size(), 1);
  for (size_t axis = dims.size(); axis > 1; --axis) strides[axis - 2] = checked_mul(strides[axis - 1], dims[axis - 1]);
  return strides;
}

bool are_consecutive(const Dims& dims, const Dims& strides) {
  const Dims dense = strides_of(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] != 1 && strides[axis] != dense[axis]) return false;
  }
  return true;
}

std::string to_text(const Dims& dims) {
  // An operand of any size may be given where a shape belongs.
  constexpr size_t kMostShown = 128;
  std::string text = "[";
  for (const int64_t dim : dims.slice(0, kMostShown)) {
    if (text.size() > 1) text += ", ";
    text += std::to_string(dim);
  }
  return text + (dims.size() > kMostShown ? ", ...]" : "]");
}

}  // namespace onnxlens
