#pragma once

#include "tensor/tensor.h"

// Reading and making tensors of any numeric type.
namespace onnxlens {

/// As ONNX's Cast with its default attributes. It is `tensor` itself when that has the type. Rejects strings.
Tensor converted(const Tensor& tensor, ElementType type);
/// Fills `result`, which has as many elements as `tensor`.
void convert_into(const Tensor& tensor, Tensor& result);

Dims ints_of(const Tensor& tensor);
/// These reject a tensor that does not hold exactly one element.
int64_t int_of(const Tensor& tensor);
double number_of(const Tensor& tensor);

Tensor scalar_tensor(ElementType type, double value);

}  // namespace onnxlens
