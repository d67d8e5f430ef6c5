#pragma once

#include "onnx/converters/expression.h"

namespace onnxlens::onnx {

struct Quantized {
  Value* codes;
  Value* scale;
  /// May be null.
  Value* zero_point;
};

/// The product of two quantised operands plus an optional bias, summed in integers and then scaled to floats. Both
/// scales broadcast against the product.
Expr float_product(Builder& builder, const Quantized& a, const Quantized& b, Value* bias);

}  // namespace onnxlens::onnx
