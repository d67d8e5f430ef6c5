#include "ir/convert.h"
#include "onnx/converters/expression.h"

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
  node.ignore("seed");
  node.optional_input(1);
  const Value* training = node.optional_input(2);
  if (training && (!training->constant || int_of(training->constant->load()) != 0)) {
    fail(ErrorCode::Unsupported, "training mode is not supported");
  }
  keep_everything(node);
}

constexpr Converter kConverters[] = {
    {"Dropout", {1, 6, 7, 10}, dropout_1},
    {"Dropout", {12, 13, 22}, dropout_12},
};

}  // namespace

Converters dropout_converters() { return kConverters; }

}  // namespace onnxlens::onnx
