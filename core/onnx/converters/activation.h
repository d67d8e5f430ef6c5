#pragma once

#include "onnx/converters/expression.h"

// The activations that are lowered to other operators, for the fused operators that name them too.
namespace onnxlens::onnx {

inline constexpr float kSeluAlpha = 1.67326319F;
inline constexpr float kSeluGamma = 1.05070102F;

Expr elu(Expr x, float alpha);
Expr celu(Expr x, float alpha);
Expr softsign(Expr x);
Expr thresholded_relu(Expr x, float alpha);

}  // namespace onnxlens::onnx
