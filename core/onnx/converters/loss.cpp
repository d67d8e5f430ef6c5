// Classification losses.
#include "onnx/converters/expression.h"
#include "ops/nn/softmax.h"
#include "ops/shape/gather.h"

namespace onnxlens::onnx {
namespace {

void set_loss(OnnxNode& node, const Expr& log_probabilities) {
  Expr labels = operand(node, 1).cast(ElementType::Int64);
  Value* ignored = nullptr;
  if (node.has("ignore_index")) {
    ignored = labels.apply(BinaryFunction::Equal,
                           Expr(node, node.builder().ints({node.get_int("ignore_index")})).reshape(Dims()));
  }
  // Selecting, not multiplying by zero, keeps an ignored infinity out of the loss.
  const auto counted = [&](const Expr& value) {
    return ignored ? Expr(node, ignored).select(value.number(0), value) : value;
  };
  labels = counted(labels).then(non_negative_op("a label"));
  const Expr picked = log_probabilities.then(gather_elements_op(1), {labels.unsqueeze({1})}).squeeze({1});
  const Expr weights = node.optional_input(2)
                           ? operand(node, 2).widened().reshape(log_probabilities.shape(1, 2)).gather(labels)
                           : picked.number(1);
  Expr loss = counted(picked.apply(UnaryFunction::Neg) * weights);

  const auto total = [](const Expr& value) { return value.reduce(ReduceFunction::Sum, {}, false); };
  const size_t reduction = node.get_choice("reduction", {"none", "sum", "mean"}, "mean");
  if (reduction > 0) loss = total(loss);
  if (reduction > 1) loss = loss / total(counted(weights).expand(labels.shape()));
  node.set_output(loss.cast_like(node.input(0)));
}

void negative_log_likelihood(OnnxNode& node) { set_loss(node, operand(node, 0).widened()); }

void softmax_cross_entropy(OnnxNode& node) {
  const Expr log_probabilities = operand(node, 0).widened().then(softmax_op(1, true));
  set_loss(node, log_probabilities);
  if (node.wants_output(1)) node.set_output(1, log_probabilities.cast_like(node.input(0)));
}

constexpr Converter kConverters[] = {
    {"NegativeLogLikelihoodLoss", {12, 13, 22}, negative_log_likelihood},
    {"SoftmaxCrossEntropyLoss", {12, 13}, softmax_cross_entropy},
};

}  // namespace

Converters loss_converters() { return kConverters; }

}  // namespace onnxlens::onnx
