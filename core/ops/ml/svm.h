#pragma once

#include "ir/op.h"

// The parts of a support vector machine that other operators cannot express. All are float32. Pairs of classes come in
// the order (0, 1), (0, 2), ..., (1, 2), ...
namespace onnxlens {

/// (x [rows, features], points [features, count]) to [rows, count].
OpPtr squared_distance_op();
/// (kernel values [rows, vectors], coefficients [classes - 1, vectors], offsets [pairs]) to the decision of each pair
/// [rows, pairs], positive for its first class, and the int64 class [rows] that wins most pairs.
OpPtr one_vs_one_op(const Dims& vectors_per_class);
/// From the probability [rows, pairs] that each pair's first class beats its second, to those of the classes.
OpPtr couple_probabilities_op(int64_t classes);

}  // namespace onnxlens
