#pragma once

#include <optional>

#include "ir/graph.h"
#include "tensor/functions.h"

// Questions that rules ask about a value. Each accepts null.
namespace onnxlens {

/// Its producer, if that is this function.
Node* made_by(const Value* value, BinaryFunction function);
Node* made_by(const Value* value, UnaryFunction function);

/// A float constant of one element, which broadcasts against `partner` without changing its shape.
std::optional<double> scalar_beside(const Value* value, const Value* partner);

struct Scaled {
  Value* value;
  double factor;
};

/// For a product with, or a quotient by, such a constant: the other operand and what it is multiplied by.
std::optional<Scaled> as_scaled(const Value* value);

/// The elements of a small integer constant.
std::optional<Dims> constant_ints(const Value* value);

/// Whether it is float32 or a narrower float.
bool is_computed_as_float32(const Value* value);

/// Whether it is a constant with one element for each position on the last axis of `partner`, and no higher in rank.
bool is_row_of(const Value* value, const Value* partner);

/// Sizes that are not known may still turn out to broadcast, so what relies on this must be right, if slower, then.
bool may_have_same_shape(const Type& a, const Type& b);

/// The axes that a Reduce removes, counted from the front, if they are known.
std::optional<Dims> reduced_axes(const Node& node);

}  // namespace onnxlens
