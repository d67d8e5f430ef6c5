#pragma once

#include <optional>

#include "ir/op.h"
#include "tensor/functions.h"

// Operators that read or write at indices. A negative index counts from the end; one out of range is rejected.
namespace onnxlens {

/// (data, indices).
class Gather final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Gather;

  explicit Gather(int64_t axis) : Op(kKind, "Gather", kMovesFirst), axis(axis) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override { attributes.add("axis", axis); }

  const int64_t axis;
};

/// Passes integers on, and rejects a negative one: for the operators whose indices do not count from the end.
OpPtr non_negative_op(const char* what);

OpPtr gather_op(int64_t axis);
OpPtr gather_elements_op(int64_t axis);
OpPtr gather_nd_op(int64_t batch_dims);

/// (data, indices, updates). Updates are applied in order, and replace the data unless there is a reduction.
OpPtr scatter_elements_op(int64_t axis, std::optional<ReduceFunction> reduction = std::nullopt);
OpPtr scatter_nd_op(std::optional<ReduceFunction> reduction = std::nullopt);

}  // namespace onnxlens
