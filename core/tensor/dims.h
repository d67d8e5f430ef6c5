#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

namespace onnxlens {

/// A short list of integers (a shape, axes, pads) that needs no allocation at the usual lengths.
class Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): `Dims{}` must not spend code on zeroing the storage.
  Dims(std::initializer_list<int64_t> values);
  explicit Dims(std::span<const int64_t> values);
  static Dims filled(size_t count, int64_t value);
  /// 0, 1, ..., count - 1.
  static Dims iota(size_t count);

  Dims(const Dims& other);
  Dims(Dims&& other) noexcept;
  Dims& operator=(const Dims& other);
  Dims& operator=(Dims&& other) noexcept;
  ~Dims();

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return data_; }
  const int64_t* data() const { return data_; }
  int64_t* begin() { return data_; }
  int64_t* end() { return data_ + size_; }
  const int64_t* begin() const { return data_; }
  const int64_t* end() const { return data_ + size_; }
  int64_t& operator[](size_t index) { return data_[index]; }
  int64_t operator[](size_t index) const { return data_[index]; }
  int64_t& back() { return data_[size_ - 1]; }
  int64_t back() const { return data_[size_ - 1]; }

  void push_back(int64_t value);
  void pop_back() { --size_; }
  void append(std::span<const int64_t> values);
  void insert(size_t index, int64_t value);
  void erase(size_t index);
  bool contains(int64_t value) const;
  /// The items in [begin, end), both clamped to the size.
  Dims slice(size_t begin, size_t end = SIZE_MAX) const;
  /// Item i of the result is item `order[i]` of this.
  Dims permuted(const Dims& order) const;

  bool operator==(const Dims& other) const;

 private:
  static constexpr size_t kInlineCapacity = 6;
  void reserve(size_t capacity);

  int64_t inline_[kInlineCapacity];
  int64_t* data_ = inline_;
  size_t size_ = 0;
  size_t capacity_ = kInlineCapacity;
};

/// The product of `dims[begin, end)`, which must all be numbers. Fails with `limit` if no tensor can be that large.
size_t element_count(const Dims& dims, size_t begin = 0, size_t end = SIZE_MAX);

/// Row-major strides, in elements.
Dims strides_of(const Dims& dims);

/// Whether these strides lead through a tensor of this shape from one element to the next.
bool are_consecutive(const Dims& dims, const Dims& strides);

/// `[1, 3, 224]`.
std::string to_text(const Dims& dims);

}  // namespace onnxlens
