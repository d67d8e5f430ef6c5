#pragma once

#include "ir/dialect.h"
#include "ir/op.h"
#include "tensor/functions.h"

namespace onnxlens {

const char* to_text(ReduceFunction function);

/// (data, axes?). No axes means all of them, unless `empty_axes_is_noop`.
class Reduce final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Reduce;

  Reduce(ReduceFunction function, bool keep_dims, bool empty_axes_is_noop, DialectSite site);
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  /// The axes that are reduced, counted from the front.
  Dims axes(const Dims& given, size_t rank) const;

  const ReduceFunction function;
  const bool keep_dims;
  const bool empty_axes_is_noop;
  const DialectSite site;
};

OpPtr reduce_op(ReduceFunction function, bool keep_dims, bool empty_axes_is_noop = false, DialectSite site = {});
/// A NaN counts as both the largest and the smallest.
OpPtr arg_reduce_op(bool is_max, int64_t axis, bool keep_dims, bool last_index = false);
/// (data, axis): running sums or products.
OpPtr cumulative_op(ReduceFunction function, bool exclusive = false, bool reverse = false);

}  // namespace onnxlens
