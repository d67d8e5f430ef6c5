#pragma once

#include <optional>

#include "ops/math/product.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {

/// One axis of a shape, along which an epilogue takes a number for each place.
struct Columns {
  int64_t count() const { return dims[axis]; }
  /// Whether `value` broadcasts to the shape, and varies along no other axis.
  bool fits(const Value* value) const;
  /// Such a value as a vector with an entry for each column. Null if that needs their count, and it is unknown.
  Value* spread(Builder& builder, Value* value) const;

  Dims dims;
  size_t axis;
};

/// Such a value with at most one axis.
Value* flattened(Builder& builder, Value* value);

/// A product whose result has one reader and whose epilogue has not ended, as a draft that a rule changes.
class OpenProduct {
 public:
  static std::optional<OpenProduct> behind(const Value* value);

  /// These take a position from `op->operands`.
  Value* get(size_t operand) const { return operand < inputs_.size() ? inputs_[operand] : nullptr; }
  void set(size_t operand, Value* value);

  bool has_scale() const { return epilogue.scale != 1 || get(op->operands.column_scale); }
  /// None if the result's rank is unknown, or it has no columns.
  std::optional<Columns> columns() const;
  /// Whether the readers of `value` can bear it being rounded otherwise than the model says.
  bool may_round_otherwise(const Value* value) const;

  /// Emits the draft in place of `value`. Returns true, for the rule to return.
  bool replace(Rewriter& rewriter, Value* value) const;

  const Product* op;
  const Value* result;
  Epilogue epilogue;
  /// Before the layout pass, a convolution's columns are axis 1.
  bool is_channels_first;

 private:
  OpenProduct(const Node& node, const Product& product);

  Values inputs_;
};

}  // namespace onnxlens
