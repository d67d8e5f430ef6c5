#include "tensor/tensor.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "base/work.h"

namespace onnxlens {
namespace {

struct OwnedText {
  Buffer elements;
  StringPool pool;
};

template <class TextAt>
Tensor string_tensor(Dims dims, const TextAt& text_at) {
  Tensor tensor(ElementType::String, std::move(dims));
  const auto owned = std::make_shared<OwnedText>(tensor.owner());
  for (size_t i = 0; i < tensor.size(); ++i) tensor.data<Text>()[i] = owned->pool.add(std::string(text_at(i)));
  tensor.rebind(tensor.bytes(), Buffer(owned, tensor.bytes()));
  return tensor;
}

}  // namespace

std::string_view Text::view() const {
  if (!text) return {};
  spend_work(kScalarStep * static_cast<double>(text->size()));
  return *text;
}

Tensor::Tensor() = default;
Tensor::Tensor(const Tensor& other) = default;
Tensor::Tensor(Tensor&& other) noexcept = default;
Tensor& Tensor::operator=(const Tensor& other) = default;
Tensor& Tensor::operator=(Tensor&& other) noexcept = default;
Tensor::~Tensor() = default;

Tensor::Tensor(ElementType type, Dims dims, void* elements, Buffer owner)
    : dims_(std::move(dims)), owner_(std::move(owner)), elements_(elements), type_(type) {
  if (std::ranges::any_of(dims_, [](int64_t dim) { return dim < 0; })) reject("shape {} has a negative size", dims_);
  int64_t bytes = static_cast<int64_t>(element_size(type));
  for (const int64_t dim : dims_) bytes = checked_mul(bytes, std::max<int64_t>(dim, 1));
  // An empty tensor is bounded too, so that no operator overflows or spins on its other dimensions.
  if (bytes > INT32_MAX) fail(ErrorCode::Limit, "a {} tensor of shape {} passes the limit of 2 GiB", type, dims_);
  size_ = element_count(dims_);
}

Tensor::Tensor(ElementType type, Dims dims) : Tensor(type, std::move(dims), nullptr) {
  owner_ = allocate(byte_size());
  elements_ = owner_.get();
}

Tensor Tensor::zeros(ElementType type, Dims dims) {
  Tensor tensor(type, std::move(dims));
  std::memset(tensor.bytes(), 0, tensor.byte_size());
  return tensor;
}

Tensor Tensor::copy_of(ElementType type, Dims dims, const void* elements) {
  Tensor tensor(type, std::move(dims));
  tensor.assign(elements);
  return tensor;
}

Tensor Tensor::of_strings(Dims dims, std::span<const std::string> strings) {
  if (element_count(dims) != strings.size()) reject("{} strings do not fill shape {}", strings.size(), dims);
  return string_tensor(std::move(dims), [&](size_t i) { return std::string_view(strings[i]); });
}

Tensor Tensor::of_ints(std::span<const int64_t> values) {
  return copy_of(ElementType::Int64, {static_cast<int64_t>(values.size())}, values.data());
}

void Tensor::assign(const void* elements) {
  if (size_ > 0 && elements != elements_) std::memcpy(elements_, elements, byte_size());
}

Tensor Tensor::reshaped(Dims dims) const {
  Tensor view(type_, std::move(dims), elements_, owner_);
  if (view.size_ != size_) reject("cannot reshape {} to {}", dims_, view.dims_);
  return view;
}

Tensor Tensor::row(size_t index) const {
  Tensor view(type_, dims_.slice(1), nullptr, owner_);
  view.elements_ = static_cast<std::byte*>(elements_) + index * view.byte_size();
  return view;
}

Tensor Tensor::retained() const { return owner_ || !*this ? *this : copy_of(type_, dims_, elements_); }

Tensor Tensor::detached() const {
  if (type_ != ElementType::String) return retained();
  return string_tensor(dims_, [&](size_t i) { return data<Text>()[i].view(); });
}

void Tensor::rebind(void* elements, Buffer owner) {
  elements_ = elements;
  owner_ = std::move(owner);
}

std::string to_text(const Tensor& tensor) { return format("{}{}", tensor.type(), tensor.dims()); }

}  // namespace onnxlens
