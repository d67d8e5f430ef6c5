#pragma once

#include "ir/op.h"
#include "tensor/element_step.h"

namespace onnxlens {

const char* to_text(UnaryFunction function);
const char* to_text(BinaryFunction function);
/// `Relu`, `Clip(0, 6)`.
std::string to_text(const Activation& activation);

/// Div, Mod or Fmod.
bool divides(BinaryFunction function);

/// Fills the result from all the operands.
void evaluate_steps(std::span<const ElementStep> steps, const Evaluation& c);

class Unary final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Unary;

  explicit Unary(Activation activation)
      : Op(kKind, to_text(activation.function), kElementwise | kInPlace), activation(activation) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const Activation activation;
};

/// Broadcasts its operands, which have one type; only the exponent of Pow may have another.
class Binary final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Binary;

  explicit Binary(BinaryFunction function)
      : Op(kKind, to_text(function), kElementwise | kInPlace), function(function) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;

  const BinaryFunction function;
};

OpPtr unary_op(UnaryFunction function, float alpha = 0, float beta = 0);
OpPtr binary_op(BinaryFunction function);
/// (condition, a, b), broadcast.
OpPtr where_op();

}  // namespace onnxlens
