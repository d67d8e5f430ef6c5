#include "onnx/converters/expression.h"

#include "ops/math/cast.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

ElementType element_of(const Value* value) {
  return value->type.kind == TypeKind::Tensor ? value->type.element : ElementType::Unknown;
}

}  // namespace

Expr Expr::number(double value) const {
  const ElementType type = element_of(value_);
  if (is_float(type) || is_integer(type)) return {*builder_, builder_->scalar(type, value)};
  return Expr(*builder_, builder_->scalar(ElementType::Float64, value)).cast_like(value_);
}

Expr Expr::then(const OpPtr& op, std::initializer_list<Value*> others) const {
  Values inputs = {value_};
  for (Value* other : others) inputs.push_back(other);
  return {*builder_, builder_->emit_node(op, std::move(inputs))->output()};
}

Expr Expr::apply(UnaryFunction function, float alpha, float beta) const {
  return then(unary_op(function, alpha, beta));
}
Expr Expr::apply(BinaryFunction function, Value* other) const { return then(binary_op(function), {other}); }
Expr Expr::apply(BinaryFunction function, double other) const { return apply(function, number(other)); }
Expr Expr::select(Value* if_true, Value* if_false) const { return then(where_op(), {if_true, if_false}); }

Expr Expr::cast(ElementType type, CastOptions options) const {
  return element_of(value_) == type ? *this : then(cast_op(type, options));
}

Expr Expr::cast_like(Value* other, CastOptions options) const {
  const ElementType type = element_of(other);
  return type == ElementType::Unknown ? then(cast_op(type, options), {other}) : cast(type, options);
}

Expr Expr::widened() const { return is_narrow_float(element_of(value_)) ? cast(ElementType::Float32) : *this; }

Expr Expr::reshape(Value* shape, bool allow_zero) const { return then(reshape_op(allow_zero), {shape}); }
Expr Expr::reshape(const Dims& shape) const { return reshape(builder_->ints(shape), false); }
Expr Expr::transpose(const Dims& order) const { return then(transpose_op(order)); }
Expr Expr::squeeze(const Dims& axes) const { return then(squeeze_op(), {builder_->ints(axes)}); }
Expr Expr::unsqueeze(const Dims& axes) const { return then(unsqueeze_op(), {builder_->ints(axes)}); }
Expr Expr::shape(int64_t start, int64_t end) const { return then(shape_op(start, end)); }

Expr Expr::slice(int64_t axis, int64_t start, int64_t end) const {
  Builder& builder = *builder_;
  return then(slice_op(), {builder.ints({start}), builder.ints({end}), builder.ints({axis})});
}

Expr Expr::gather(Value* indices, int64_t axis) const { return then(gather_op(axis), {indices}); }
Expr Expr::expand(Value* shape) const { return then(expand_op(), {shape}); }

Expr Expr::reduce(ReduceFunction function, const Dims& axes, bool keep_dims) const {
  return then(reduce_op(function, keep_dims), {builder_->ints(axes)});
}

Expr concat(OnnxNode& node, int64_t axis, Values parts) {
  return {node, node.builder().emit_node(concat_op(axis), std::move(parts))->output()};
}

Expr shape_operand(OnnxNode& node, size_t index) {
  const Expr shape = operand(node, index);
  if (shape->type.has_rank && shape->type.dims.size() < 2) return shape;
  if (shape->type.has_rank)
    node.site().tolerate("input {} lists sizes, but has rank {}", index, shape->type.dims.size());
  return shape.reshape({-1});
}

}  // namespace onnxlens::onnx
