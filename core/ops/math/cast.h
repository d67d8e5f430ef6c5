#pragma once

#include "ir/op.h"
#include "tensor/functions.h"

namespace onnxlens {

/// To the type `to`, or when that is unknown, to the element type of operand 1.
class Cast final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Cast;

  Cast(ElementType to, CastOptions options)
      : Op(kKind, "Cast", to == ElementType::Unknown ? 0 : kElementwise), to(to), options(options) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const ElementType to;
  const CastOptions options;
};

OpPtr cast_op(ElementType to, CastOptions options = {});
/// Reads the same bits as another type of their width.
OpPtr bit_cast_op(ElementType to);

}  // namespace onnxlens
