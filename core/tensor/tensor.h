#pragma once

#include <cstring>
#include <forward_list>
#include <span>
#include <string>
#include <string_view>

#include "base/memory.h"
#include "tensor/dims.h"
#include "tensor/element_type.h"

namespace onnxlens {

/// An element of a string tensor: it points to text that a StringPool holds, so it moves like any other element.
/// Zeroed bytes are the empty string.
struct Text {
  /// Spends work, since any number of elements may point to one long text.
  std::string_view view() const;

  const std::string* text = nullptr;
};

class StringPool {
 public:
  Text add(std::string text) { return {&strings_.emplace_front(std::move(text))}; }

 private:
  std::forward_list<std::string> strings_;
};

/// A dense row-major array. Copies share their elements.
class Tensor {
 public:
  Tensor();
  /// Allocates uninitialised elements.
  Tensor(ElementType type, Dims dims);
  /// Refers to elements elsewhere. Without an owner, they must outlive it.
  Tensor(ElementType type, Dims dims, void* elements, Buffer owner = nullptr);
  static Tensor zeros(ElementType type, Dims dims);
  static Tensor copy_of(ElementType type, Dims dims, const void* elements);
  static Tensor of_strings(Dims dims, std::span<const std::string> strings);
  /// A one-dimensional int64 tensor.
  static Tensor of_ints(std::span<const int64_t> values);

  // Defined once, not at every use: tensors are copied all over the code.
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  /// False for a default-constructed tensor.
  explicit operator bool() const { return type_ != ElementType::Unknown; }
  ElementType type() const { return type_; }
  const Dims& dims() const { return dims_; }
  size_t rank() const { return dims_.size(); }
  size_t size() const { return size_; }
  size_t byte_size() const { return size_ * element_size(type_); }
  const Buffer& owner() const { return owner_; }

  /// A const tensor, such as an operand, may be shared: write only to tensors that you made or were given to fill.
  template <class T>
  T* data() {
    return static_cast<T*>(elements_);
  }
  template <class T>
  const T* data() const {
    return static_cast<const T*>(elements_);
  }
  std::byte* bytes() { return data<std::byte>(); }
  const std::byte* bytes() const { return data<std::byte>(); }
  /// Copies `byte_size()` bytes in.
  void assign(const void* elements);

  /// The same elements under other dims of the same count.
  Tensor reshaped(Dims dims) const;
  /// Entry `index` along the first axis, sharing its elements.
  Tensor row(size_t index) const;
  /// A tensor that may be kept for the rest of a run: this one if it has an owner, or else a copy.
  Tensor retained() const;
  /// A tensor that may be kept for good: retained, and holding its own text if it is a string tensor.
  Tensor detached() const;

  /// Points to other elements of the same type and dims.
  void rebind(void* elements, Buffer owner);

 private:
  Dims dims_;
  Buffer owner_;
  void* elements_ = nullptr;
  size_t size_ = 0;
  ElementType type_ = ElementType::Unknown;
};

/// `float32[1, 3]`.
std::string to_text(const Tensor& tensor);

}  // namespace onnxlens
