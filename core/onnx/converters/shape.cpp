// Constants, and operators that read or rearrange axes.
#include "onnx/node.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

Tensor literal(OnnxNode& node) {
  if (node.has("value_int")) return Tensor::of_ints(Dims{node.get_int("value_int")}).reshaped({});
  if (node.has("value_ints")) return Tensor::of_ints(node.get_ints("value_ints"));
  if (node.has("value_float")) {
    const float value = node.get_float("value_float");
    return Tensor::copy_of(ElementType::Float32, {}, &value);
  }
  if (node.has("value_floats")) {
    const std::vector<float> values = node.get_floats("value_floats");
    return Tensor::copy_of(ElementType::Float32, {std::ssize(values)}, values.data());
  }
  if (node.has("value_string")) {
    const std::string value = node.get_string("value_string");
    return Tensor::of_strings({}, {&value, 1});
  }
  if (!node.has("value_strings")) reject("it has no value attribute");
  const std::vector<std::string> values = node.get_strings("value_strings");
  return Tensor::of_strings({std::ssize(values)}, values);
}

void constant(OnnxNode& node) {
  const char* name = node.has("value") ? "value" : "sparse_value";
  node.set_output(node.builder().constant(node.has(name) ? node.get_tensor(name) : Constant::of(literal(node))));
}

void identity(OnnxNode& node) { node.set_output(node.input(0)); }

void reshape_1(OnnxNode& node) {
  node.become(reshape_op(), {node.input(0), node.builder().ints(node.get_ints("shape"))});
}

void reshape_5(OnnxNode& node) {
  node.become(reshape_op(node.get_flag("allowzero"), node.site()), {node.input(0), node.input(1)});
}

void flatten(OnnxNode& node) { node.become(flatten_op(node.get_int("axis", 1)), {node.input(0)}); }

void squeeze_1(OnnxNode& node) { node.become(squeeze_op(node.site()), {node.input(0), node.ints_as_input("axes")}); }

void squeeze_13(OnnxNode& node) { node.become(squeeze_op(node.site()), {node.input(0), node.optional_input(1)}); }

void unsqueeze_1(OnnxNode& node) {
  node.become(unsqueeze_op(), {node.input(0), node.builder().ints(node.get_ints("axes"))});
}

void unsqueeze_13(OnnxNode& node) { node.become(unsqueeze_op(), {node.input(0), node.input(1)}); }

void shape(OnnxNode& node) {
  node.become(shape_op(node.get_int("start", 0), node.get_int("end", INT64_MAX)), {node.input(0)});
}

void size(OnnxNode& node) { node.become(size_op(), {node.input(0)}); }

void transpose(OnnxNode& node) {
  node.become(transpose_op(node.has("perm") ? std::optional(node.get_ints("perm")) : std::nullopt), {node.input(0)});
}

constexpr Converter kConverters[] = {
    {"Constant", {1, 9, 11, 12, 13, 19, 21, 23, 24, 25}, constant},
    {"Flatten", {1, 9, 11, 13, 21, 23, 24, 25}, flatten},
    {"Identity", {1, 13, 14, 16, 19, 21, 23, 24, 25}, identity},
    // onnxruntime leaves these two in a model that it has saved for a GPU.
    {"MemcpyFromHost", {1}, identity},
    {"MemcpyToHost", {1}, identity},
    {"Reshape", {1}, reshape_1},
    {"Reshape", {5, 13, 14, 19, 21, 23, 24, 25}, reshape_5},
    {"Shape", {1, 13, 15, 19, 21, 23, 24, 25}, shape},
    {"Size", {1, 13, 19, 21, 23, 24, 25}, size},
    {"Squeeze", {1, 11}, squeeze_1},
    {"Squeeze", {13, 21, 23, 24, 25}, squeeze_13},
    {"Transpose", {1, 13, 21, 23, 24, 25}, transpose},
    {"Unsqueeze", {1, 11}, unsqueeze_1},
    {"Unsqueeze", {13, 21, 23, 24, 25}, unsqueeze_13},
};

}  // namespace

Converters shape_converters() { return kConverters; }

}  // namespace onnxlens::onnx
