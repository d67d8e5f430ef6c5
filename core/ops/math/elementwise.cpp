#include "ops/math/elementwise.h"

#include <algorithm>
#include <array>

#include "ir/convert.h"
#include "kernels/elementwise/chain.h"

namespace onnxlens {
namespace {

size_t parameter_count(UnaryFunction function) {
  using enum UnaryFunction;
  if (function == Clip || function == HardSigmoid || function == Shrink) return 2;
  return function == LeakyRelu || function == Swish ? 1 : 0;
}

bool applies_to_integers(UnaryFunction function) {
  return is_sign_function(function) || function == UnaryFunction::Relu;
}

void evaluate_step(const ElementStep& step, const Evaluation& c) { evaluate_steps({&step, 1}, c); }

bool holds_integer_zero(const Tensor& tensor) {
  if (!tensor || !is_integer(tensor.type()) || tensor.size() == 0) return false;
  const Tensor is_nonzero = converted(tensor, ElementType::Bool);
  return std::memchr(is_nonzero.bytes(), 0, is_nonzero.size()) != nullptr;
}

void compare_strings(const Tensor& a, const Tensor& b, Tensor& equal) {
  // Selecting from two copies of one operand broadcasts it.
  const auto spread = [&](const Tensor& tensor) {
    return apply(*where_op(), {Tensor::zeros(ElementType::Bool, equal.dims()), tensor, tensor});
  };
  const Tensor left = spread(a);
  const Tensor right = spread(b);
  for (size_t i = 0; i < equal.size(); ++i) {
    equal.data<uint8_t>()[i] = static_cast<uint8_t>(left.data<Text>()[i].view() == right.data<Text>()[i].view());
  }
}

void set_broadcast(Inference& c, ElementType element) {
  if (!c.ranks_known()) return c.set(0, element);
  Dims dims = broadcast_dims(c.dims(0), c.dims(1));
  if (c.has(2)) dims = broadcast_dims(dims, c.dims(2));
  c.set(0, element, std::move(dims));
}

// PyTorch exports `expand(sizes)` as Where(Equal(sizes, -1), 1, sizes). The next two functions see through that, so
// that the symbols in the sizes survive.

/// A symbol stands for a size, which no negative number equals. Null if that does not settle every element.
Tensor equal_by_symbols(const Inference& c) {
  const Tensor* partial = c.operands()[0].partial;
  if (!partial || !c.has_rank(1) || (c.rank(1) > 0 && c.dims(1) != partial->dims())) return {};
  const std::optional<Dims> numbers = c.ints(1);
  if (!numbers) return {};
  Tensor equal(ElementType::Bool, partial->dims());
  for (size_t i = 0; i < equal.size(); ++i) {
    const int64_t element = partial->data<int64_t>()[i];
    const int64_t number = (*numbers)[i % numbers->size()];
    if (is_symbolic_element(element)) {
      const int64_t dim = symbolic_element_as_dim(element);
      if (number >= 0 || is_symbolic_element(number) || dim == without_identity(dim)) return {};
    }
    equal.data<bool>()[i] = element == number;
  }
  return equal;
}

Tensor select_symbols(const Op& where, const Inference& c) {
  const Tensor* partial = c.operands()[2].partial;
  const auto is_as_small = [&](size_t operand) {
    return c.operands()[operand].constant && (c.rank(operand) == 0 || c.dims(operand) == partial->dims());
  };
  if (!partial || !is_as_small(0) || !is_as_small(1) || std::ranges::any_of(*c.ints(1), is_symbolic_element)) return {};
  return apply(where, {c.value(0), c.value(1), *partial});
}

class Where final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Where;

  Where() : Op(kKind, "Where", kElementwise | kInPlace) {}

  void infer(Inference& c) const override {
    c.expect_one_of(0, {ElementType::Bool});
    c.element(2);
    set_broadcast(c, c.common_element({1, 2}));
    c.results()[0].elements = select_symbols(*this, c);
  }

  void eval(Evaluation& c) const override { evaluate_step({ElementStep::Kind::Select, c.output().type()}, c); }
};

}  // namespace

bool divides(BinaryFunction function) {
  return function == BinaryFunction::Div || function == BinaryFunction::Mod || function == BinaryFunction::Fmod;
}

void evaluate_steps(std::span<const ElementStep> steps, const Evaluation& c) {
  std::array<kernels::elementwise::BroadcastOperand, ElementStep::kMostOperands> operands;
  for (size_t i = 0; i < c.input_count(); ++i) {
    const Tensor& input = c.input(i);
    operands[i] = {input.bytes(), input.type(), &input.dims()};
  }
  Tensor& result = c.output();
  kernels::elementwise::run_chain(steps, std::span(operands).first(c.input_count()), result.bytes(), result.dims());
}

const char* to_text(UnaryFunction function) {
  static constexpr std::array kNames = {
      "Identity", "Clip",       "Relu",     "LeakyRelu", "Sigmoid", "Tanh", "HardSigmoid", "HardSwish", "Swish",
      "Gelu",     "GeluTanh",   "Softplus", "Shrink",    "Abs",     "Neg",  "Sign",        "Floor",     "Ceil",
      "Round",    "Reciprocal", "Sqrt",     "Exp",       "Expm1",   "Log",  "Erf",         "Sin",       "Cos",
      "Tan",      "Asin",       "Acos",     "Atan",      "Sinh",    "Cosh", "Asinh",       "Acosh",     "Atanh"};
  static_assert(kNames.size() == static_cast<size_t>(UnaryFunction::Atanh) + 1);
  return kNames[static_cast<size_t>(function)];
}

const char* to_text(BinaryFunction function) {
  static constexpr std::array kNames = {
      "Add", "Sub",  "Mul",        "Div",       "Min",         "Max",       "Pow",           "PRelu",
      "Mod", "Fmod", "BitwiseAnd", "BitwiseOr", "BitwiseXor",  "ShiftLeft", "ShiftRight",    "And",
      "Or",  "Xor",  "Equal",      "Less",      "LessOrEqual", "Greater",   "GreaterOrEqual"};
  static_assert(kNames.size() == static_cast<size_t>(BinaryFunction::GreaterOrEqual) + 1);
  return kNames[static_cast<size_t>(function)];
}

std::string to_text(const Activation& activation) {
  constexpr std::array kPatterns = {"{}", "{}({})", "{}({}, {})"};
  return format(kPatterns[parameter_count(activation.function)], activation.function, activation.alpha,
                activation.beta);
}

void Unary::infer(Inference& c) const {
  const bool takes_integers = applies_to_integers(activation.function) || activation.function == UnaryFunction::Erf;
  c.set_like(0, 0, takes_integers && is_integer(c.element(0)) ? c.element(0) : c.expect_float(0));
}

void Unary::eval(Evaluation& c) const {
  evaluate_step({.kind = ElementStep::Kind::Unary, .type = c.output().type(), .activation = activation}, c);
}

void Unary::describe(Attributes& attributes) const {
  const bool is_clip = activation.function == UnaryFunction::Clip;
  if (parameter_count(activation.function) > 0) attributes.add(is_clip ? "min" : "alpha", activation.alpha);
  if (parameter_count(activation.function) > 1) attributes.add(is_clip ? "max" : "beta", activation.beta);
}

void Binary::infer(Inference& c) const {
  using enum BinaryFunction;
  for (const size_t operand : {0, 1}) {
    if (function >= BitwiseAnd && function <= ShiftRight) {
      c.expect_integer(operand);
    } else if (function >= And && function <= Xor) {
      c.expect_one_of(operand, {ElementType::Bool});
    } else if (c.element(operand) != ElementType::String || function != Equal) {
      c.expect_number(operand);
    }
  }
  const ElementType element = function == Pow ? c.element(0) : c.common_element({0, 1});
  if (divides(function) && is_integer(c.element(1)) && holds_integer_zero(c.value(1))) {
    reject("integer division by zero: the divisor, {}, contains a zero", c.name(1));
  }
  set_broadcast(c, function >= And ? ElementType::Bool : element);
  if (function == Equal) c.results()[0].elements = equal_by_symbols(c);
}

void Binary::eval(Evaluation& c) const {
  const Tensor& a = c.input(0);
  const Tensor& b = c.input(1);
  if (a.type() == ElementType::String) return compare_strings(a, b, c.output());
  if (divides(function) && holds_integer_zero(b)) reject("integer division by zero: the divisor contains a zero");
  evaluate_step({.kind = ElementStep::Kind::Binary, .type = c.output().type(), .function = function}, c);
}

OpPtr unary_op(UnaryFunction function, float alpha, float beta) {
  return make_op<Unary>(Activation{function, alpha, beta});
}
OpPtr binary_op(BinaryFunction function) { return make_op<Binary>(function); }
OpPtr where_op() { return make_op<Where>(); }

}  // namespace onnxlens
