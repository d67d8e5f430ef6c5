// Tensors made from a shape or from positions.
#include "ops/math/generate.h"

#include "onnx/converters/expression.h"

namespace onnxlens::onnx {
namespace {

void constant_of_shape(OnnxNode& node) {
  Tensor value = Tensor::zeros(ElementType::Float32, {});
  if (node.has("value")) {
    const ConstantPtr given = node.get_tensor("value");
    if (given->size() != 1) reject("value has shape {}, but must hold one element", given->dims());
    value = given->load().reshaped({});
  }
  node.set_output(Expr(node, node.builder().constant(value)).expand(shape_operand(node, 0)));
}

void range(OnnxNode& node) {
  // Each element is computed on its own in float64, which is as precise as any type that this can name.
  node.ignore("stash_type");
  node.become(range_op(), {node.input(0), node.input(1), node.input(2)});
}

void trilu(OnnxNode& node) {
  node.become(trilu_op(node.get_flag("upper", true)), {node.input(0), node.optional_input(1)});
}

void eye_like(OnnxNode& node) {
  const Expr like = operand(node, 0);
  Builder& builder = node.builder();
  const Expr one = node.has("dtype") ? Expr(node, builder.scalar(node.get_element_type("dtype"), 1)) : like.number(1);
  Value* k = builder.ints({node.get_int("k", 0)});
  node.set_output(one.expand(like.shape().reshape({2})).then(trilu_op(true), {k}).then(trilu_op(false), {k}));
}

constexpr Converter kConverters[] = {
    {"ConstantOfShape", {9, 20, 21, 23, 24, 25}, constant_of_shape},
    {"EyeLike", {9, 22}, eye_like},
    {"Range", {11, 27}, range},
    {"Trilu", {14}, trilu},
};

}  // namespace

Converters generate_converters() { return kConverters; }

}  // namespace onnxlens::onnx
