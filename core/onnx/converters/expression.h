#pragma once

#include "onnx/node.h"
#include "tensor/functions.h"

namespace onnxlens::onnx {

/// A value with arithmetic on it, for lowering: `x * x.apply(Sigmoid) + 1`. A number takes the element type of the
/// value that it meets, even one known only at run time.
class Expr {
 public:
  Expr(Builder& builder, Value* value) : builder_(&builder), value_(value) {}
  Expr(OnnxNode& node, Value* value) : Expr(node.builder(), value) {}

  operator Value*() const { return value_; }
  Value* operator->() const { return value_; }
  Builder& builder() const { return *builder_; }

  /// A scalar of this value's element type.
  Expr number(double value) const;
  /// `op` on this value and then `others`.
  Expr then(const OpPtr& op, std::initializer_list<Value*> others = {}) const;
  Expr apply(UnaryFunction function, float alpha = 0, float beta = 0) const;
  Expr apply(BinaryFunction function, Value* other) const;
  Expr apply(BinaryFunction function, double other) const;
  /// With this value as the condition.
  Expr select(Value* if_true, Value* if_false) const;

  Expr cast(ElementType type, CastOptions options = {}) const;
  Expr cast_like(Value* other, CastOptions options = {}) const;
  /// As float32 if it is a narrower float. Lower in this and `cast_like` back, so that the result is rounded once.
  Expr widened() const;

  Expr reshape(Value* shape, bool allow_zero = true) const;
  /// With 0 and -1 as in ONNX.
  Expr reshape(const Dims& shape) const;
  Expr transpose(const Dims& order) const;
  Expr squeeze(const Dims& axes) const;
  Expr unsqueeze(const Dims& axes) const;
  Expr shape(int64_t start = 0, int64_t end = INT64_MAX) const;

  Expr slice(int64_t axis, int64_t start, int64_t end) const;
  Expr gather(Value* indices, int64_t axis = 0) const;
  Expr expand(Value* shape) const;
  /// Over all axes when `axes` is empty.
  Expr reduce(ReduceFunction function, const Dims& axes, bool keep_dims = true) const;

 private:
  Builder* builder_;
  Value* value_;
};

#define ONNXLENS_EXPR_OPERATOR(symbol, function)                                                 \
  inline Expr operator symbol(Expr a, Expr b) { return a.apply(BinaryFunction::function, b); }   \
  inline Expr operator symbol(Expr a, Value* b) { return a.apply(BinaryFunction::function, b); } \
  template <class T>                                                                             \
    requires std::is_arithmetic_v<T>                                                             \
  Expr operator symbol(Expr a, T b) {                                                            \
    return a.apply(BinaryFunction::function, static_cast<double>(b));                            \
  }                                                                                              \
  template <class T>                                                                             \
    requires std::is_arithmetic_v<T>                                                             \
  Expr operator symbol(T a, Expr b) {                                                            \
    return b.number(static_cast<double>(a)).apply(BinaryFunction::function, b);                  \
  }
ONNXLENS_EXPR_OPERATOR(+, Add)
ONNXLENS_EXPR_OPERATOR(-, Sub)
ONNXLENS_EXPR_OPERATOR(*, Mul)
ONNXLENS_EXPR_OPERATOR(/, Div)
ONNXLENS_EXPR_OPERATOR(<, Less)
ONNXLENS_EXPR_OPERATOR(>, Greater)
#undef ONNXLENS_EXPR_OPERATOR

Expr concat(OnnxNode& node, int64_t axis, Values parts);

/// An input that lists sizes. onnxruntime reads its elements whatever its rank.
Expr shape_operand(OnnxNode& node, size_t index);

/// Input `index` of the node.
inline Expr operand(OnnxNode& node, size_t index) { return {node, node.input(index)}; }

}  // namespace onnxlens::onnx
