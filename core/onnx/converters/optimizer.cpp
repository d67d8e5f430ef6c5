// One step of gradient descent. After the rate and the step's number come all the tensors, then all their gradients,
// then each kind of state in turn.
#include "onnx/converters/expression.h"

namespace onnxlens::onnx {
namespace {

struct Step {
  Step(OnnxNode& node, size_t states)
      : node(&node),
        count(node.input_count() < 2 ? 0 : (node.input_count() - 2) / (2 + states)),
        rate(operand(node, 0).cast(ElementType::Float64)),
        number(operand(node, 1).cast(ElementType::Float64)),
        decay(node.get_float("norm_coefficient", 0)) {
    if (count == 0 || 2 + count * (2 + states) != node.input_count()) {
      reject("it has {} inputs, but needs 2 and then {} for each tensor", node.input_count(), 2 + states);
    }
  }

  Expr tensor(size_t index) const { return operand(*node, 2 + index); }
  /// With that of the L2 penalty added.
  Expr gradient(size_t index) const { return tensor(index) * decay + tensor(count + index); }
  Expr state(size_t kind, size_t index) const { return tensor((2 + kind) * count + index); }
  Expr set_state(size_t kind, size_t index, Expr value) const {
    node->set_output((1 + kind) * count + index, value);
    return value;
  }
  Expr descended(size_t index, Expr direction) const { return tensor(index) - rate.cast_like(direction) * direction; }

  OnnxNode* node;
  size_t count;
  Expr rate;
  Expr number;
  double decay;
};

Expr root_plus_epsilon(OnnxNode& node, Expr squares) {
  return squares.apply(UnaryFunction::Sqrt) + node.get_float("epsilon", 1e-6F);
}

void adagrad(OnnxNode& node) {
  Step step(node, 1);
  step.rate = step.rate / (1 + step.number * node.get_float("decay_factor", 0));
  for (size_t i = 0; i < step.count; ++i) {
    const Expr gradient = step.gradient(i);
    const Expr squares = step.set_state(0, i, step.state(0, i) + gradient * gradient);
    node.set_output(i, step.descended(i, gradient / root_plus_epsilon(node, squares)));
  }
}

void adam(OnnxNode& node) {
  Step step(node, 2);
  const double alpha = node.get_float("alpha", 0.9F);
  const double beta = node.get_float("beta", 0.999F);
  const auto bias = [&](double base) { return 1 - step.number.number(base).apply(BinaryFunction::Pow, step.number); };
  step.rate = (step.number > 0).select(step.rate * bias(beta).apply(UnaryFunction::Sqrt) / bias(alpha), step.rate);
  for (size_t i = 0; i < step.count; ++i) {
    const Expr gradient = step.gradient(i);
    const Expr mean = step.set_state(0, i, step.state(0, i) * alpha + gradient * (1 - alpha));
    const Expr squares = step.set_state(1, i, step.state(1, i) * beta + gradient * gradient * (1 - beta));
    const Expr moved = step.descended(i, mean / root_plus_epsilon(node, squares));
    node.set_output(i, moved * (1 - node.get_float("norm_coefficient_post", 0)));
  }
}

void momentum(OnnxNode& node) {
  const Step step(node, 1);
  const double alpha = node.get_float("alpha");
  const Expr beta = (step.number > 0).select(step.rate.number(node.get_float("beta")), step.rate.number(1));
  const bool looks_ahead = node.get_choice("mode", {"standard", "nesterov"}) == 1;
  for (size_t i = 0; i < step.count; ++i) {
    const Expr gradient = step.gradient(i);
    const Expr velocity = step.set_state(0, i, step.state(0, i) * alpha + beta.cast_like(gradient) * gradient);
    node.set_output(i, step.descended(i, looks_ahead ? gradient + velocity * alpha : velocity));
  }
}

constexpr Converter kConverters[] = {
    {"Adagrad", {1}, adagrad, 0, Domain::Training},
    {"Adam", {1}, adam, 0, Domain::Training},
    {"Momentum", {1}, momentum, 0, Domain::Training},
};

}  // namespace

Converters optimizer_converters() { return kConverters; }

}  // namespace onnxlens::onnx
