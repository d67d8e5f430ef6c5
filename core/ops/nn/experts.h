#pragma once

#include "ir/op.h"

namespace onnxlens {

/// (rows, the other operands of `product`..., choices): multiplies each row of a matrix by the weights of the expert
/// that it chose. The other operands have one more axis in front, with an entry for each expert. An expert that no row
/// chose costs nothing.
OpPtr expert_product_op(OpPtr product);

}  // namespace onnxlens
