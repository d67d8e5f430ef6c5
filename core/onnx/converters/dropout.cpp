#include "ir/convert.h"
#include "onnx/converters/expression.h"
#include "ops/math/random.h"

namespace onnxlens::onnx {
namespace {

void keep_everything(OnnxNode& node) {
  const Expr data = operand(node, 0);
  node.set_output(data);
  if (!node.wants_output(1)) return;
  // Before opset 10 the mask has the data's type.
  const Expr kept = node.opset() < 10 ? data.number(1) : Expr(node, node.builder().scalar(ElementType::Bool, 1));
  node.set_output(1, kept.expand(data.shape()));
}

void dropout_1(OnnxNode& node) {
  // Exporters left is_test at its default in models meant for inference.
  node.ignore("is_test");
  node.ignore("ratio");
  keep_everything(node);
}

void dropout_12(OnnxNode& node) {
  const Seed seed = node.has("seed") ? Seed(static_cast<double>(node.get_int("seed"))) : std::nullopt;
  Value* given_ratio = node.optional_input(1);
  Value* training = node.optional_input(2);
  if (!training || (training->constant && int_of(training->constant->load()) == 0)) return keep_everything(node);

  const Expr data = operand(node, 0);
  const Expr stated(node, given_ratio ? given_ratio : node.builder().scalar(ElementType::Float32, 0.5));
  const Expr ratio = Expr(node, training).select(stated, stated.number(0)).cast(ElementType::Float64).reshape(Dims());
  const Expr kept =
      data.shape().then(random_op({}, ElementType::Float64, seed)).apply(BinaryFunction::GreaterOrEqual, ratio);
  const Expr wide = data.widened();
  node.set_output(0, kept.select(wide / (1 - ratio).cast_like(wide), wide.number(0)).cast_like(data));
  node.set_output(1, kept);
}

constexpr Converter kConverters[] = {
    {"Dropout", {1, 6, 7, 10}, dropout_1},
    {"Dropout", {12, 13, 22}, dropout_12},
};

}  // namespace

Converters dropout_converters() { return kConverters; }

}  // namespace onnxlens::onnx
