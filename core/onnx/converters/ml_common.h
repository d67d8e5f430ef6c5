#pragma once

#include "onnx/converters/expression.h"

// What the converters of ai.onnx.ml share. Where the specification is silent they follow onnxruntime, since exporters
// are tested against it.
namespace onnxlens::onnx {

/// Numbered as by TreeEnsemble.
enum class PostTransform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

/// A list attribute as a vector, empty when it is missing.
Tensor float_list(OnnxNode& node, const char* name);
Tensor int_list(OnnxNode& node, const char* name);
Tensor string_list(OnnxNode& node, const char* name);
/// Whichever of the two lists the node has.
Tensor ints_or_strings(OnnxNode& node, const char* ints, const char* strings);
Expr constant_expr(OnnxNode& node, const Tensor& tensor);

/// An input as [rows, features]: a vector is one row.
Expr feature_rows(OnnxNode& node, size_t input = 0);

PostTransform get_post_transform(OnnxNode& node);
Expr post_transformed(Expr scores, PostTransform transform);

/// Sets a classifier's outputs from a score for each class, [rows, classes].
void classify(OnnxNode& node, const Tensor& labels, Expr scores, PostTransform transform);
/// The two columns that one score [rows, 1] for the second class stands for: a margin, or else a probability.
Expr binary_scores(OnnxNode& node, Expr score, bool is_margin);
void set_classes(OnnxNode& node, const Tensor& labels, Value* winners, Expr scores, PostTransform transform);
/// The class [rows] of a binary classifier: 1 where `score` [rows, 1] is above `threshold`.
Value* binary_winners(Expr score, double threshold);

}  // namespace onnxlens::onnx
