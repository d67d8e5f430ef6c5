#pragma once

#include "ir/op.h"

namespace onnxlens {

class Softmax final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Softmax;

  Softmax(int64_t axis, bool log)
      : Op(kKind, log ? "LogSoftmax" : "Softmax", kInPlace | kWidensFloats), axis(axis), log(log) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override { attributes.add("axis", axis); }

  const int64_t axis;
  const bool log;
};

OpPtr softmax_op(int64_t axis, bool log = false);
/// 1 for the first of the largest elements along the axis, and 0 for the others.
OpPtr hardmax_op(int64_t axis);

}  // namespace onnxlens
