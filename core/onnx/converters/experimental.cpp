// Operators that ONNX withdrew at opset 10, and that older exports still carry.
#include "onnx/converters/expression.h"
#include "ops/shape/movement.h"

namespace onnxlens::onnx {
namespace {

void affine(OnnxNode& node) {
  node.set_output(operand(node, 0) * node.get_float("alpha", 1) + node.get_float("beta", 0));
}

void scale(OnnxNode& node) { node.set_output(operand(node, 0) * node.get_float("scale", 1)); }

/// alpha * function(beta * x).
void scaled_function(OnnxNode& node) {
  const Expr inner = operand(node, 0) * node.get_float("beta", 1);
  node.set_output(inner.apply(node.variant<UnaryFunction>()) * node.get_float("alpha", 1));
}

void image_scaler(OnnxNode& node) {
  const Expr scaled = operand(node, 0) * node.get_float("scale", 1);
  const std::vector<float> bias = node.get_floats("bias");
  if (bias.empty()) return node.set_output(scaled);
  const Expr channels(
      node, node.builder().constant(Tensor::copy_of(ElementType::Float32, {std::ssize(bias), 1, 1}, bias.data())));
  node.set_output(scaled + channels.cast_like(scaled));
}

void crop(OnnxNode& node) {
  const Dims border = node.get_ints("border");
  const Dims size = node.get_ints("scale", {});
  if (border.size() != 4 || !all_known(border))
    reject("border is {}, but must be the left, top, right and bottom margins", border);
  if ((!size.empty() && size.size() != 2) || !all_known(size))
    reject("scale is {}, but must be a height and a width", size);
  const auto end = [&](size_t axis, int64_t before, int64_t after) {
    if (!size.empty()) return add_dims(before, size[axis]);
    return after == 0 ? INT64_MAX : -after;
  };
  Builder& builder = node.builder();
  node.become(slice_op(),
              {node.input(0), builder.ints({border[1], border[0]}),
               builder.ints({end(0, border[1], border[3]), end(1, border[0], border[2])}), builder.ints({2, 3})});
}

void dynamic_slice(OnnxNode& node) {
  node.become(slice_op(), {node.input(0), node.input(1), node.input(2), node.optional_input(3)});
}

constexpr Converter kConverters[] = {
    {"Affine", {1}, affine},
    {"Crop", {1}, crop},
    {"DynamicSlice", {1}, dynamic_slice},
    {"ImageScaler", {1}, image_scaler},
    {"ParametricSoftplus", {1}, scaled_function, static_cast<int16_t>(UnaryFunction::Softplus)},
    {"Scale", {1}, scale},
    {"ScaledTanh", {1}, scaled_function, static_cast<int16_t>(UnaryFunction::Tanh)},
};

}  // namespace

Converters experimental_converters() { return kConverters; }

}  // namespace onnxlens::onnx
