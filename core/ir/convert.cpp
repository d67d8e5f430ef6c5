#include "ir/convert.h"

#include "base/error.h"
#include "base/parallel.h"
#include "kernels/elementwise/cast.h"

namespace onnxlens {
namespace {

void convert_elements(const void* from, ElementType from_type, void* to, ElementType to_type, size_t count) {
  if (!kernels::elementwise::can_cast(from_type) || !kernels::elementwise::can_cast(to_type))
    reject("cannot use {} as {}", from_type, to_type);
  parallel_ranges(count, 1 << 15, [&](size_t begin, size_t end, size_t) {
    kernels::elementwise::cast(static_cast<const std::byte*>(from) + begin * element_size(from_type), from_type,
                               static_cast<std::byte*>(to) + begin * element_size(to_type), to_type, end - begin);
  });
}

template <class T>
T only_element(const Tensor& tensor, ElementType type) {
  if (tensor.size() != 1) reject("expected a single value but got shape {}", tensor.dims());
  T value = 0;
  convert_elements(tensor.bytes(), tensor.type(), &value, type, 1);
  return value;
}

}  // namespace

void convert_into(const Tensor& tensor, Tensor& result) {
  if (tensor.type() == result.type()) return result.assign(tensor.bytes());
  convert_elements(tensor.bytes(), tensor.type(), result.bytes(), result.type(), tensor.size());
}

Tensor converted(const Tensor& tensor, ElementType type) {
  if (tensor.type() == type) return tensor;
  Tensor result(type, tensor.dims());
  convert_into(tensor, result);
  return result;
}

Dims ints_of(const Tensor& tensor) {
  if (tensor.type() == ElementType::Int64) return Dims(std::span(tensor.data<int64_t>(), tensor.size()));
  Dims values = Dims::filled(tensor.size(), 0);
  convert_elements(tensor.bytes(), tensor.type(), values.data(), ElementType::Int64, tensor.size());
  return values;
}

int64_t int_of(const Tensor& tensor) { return only_element<int64_t>(tensor, ElementType::Int64); }

double number_of(const Tensor& tensor) { return only_element<double>(tensor, ElementType::Float64); }

Tensor scalar_tensor(ElementType type, double value) {
  Tensor tensor(type, {});
  convert_elements(&value, ElementType::Float64, tensor.bytes(), type, 1);
  return tensor;
}

}  // namespace onnxlens
