#pragma once

#include <functional>

#include "onnx/converters/expression.h"

namespace onnxlens::onnx {

/// A node's inputs, whose ranks and element types are known, and its outputs.
class Lowering {
 public:
  Lowering(Builder& builder, const Values& inputs, size_t output_count)
      : builder(builder), outputs(output_count), inputs_(inputs) {}

  /// Rejects an input that is left out, or whose rank is outside the range.
  Expr input(size_t index, size_t lowest_rank = 0, size_t highest_rank = SIZE_MAX) const;
  /// Null for one that is left out.
  Expr optional(size_t index, size_t lowest_rank = 0, size_t highest_rank = SIZE_MAX) const;
  /// An output that the node does not have is ignored.
  void set_output(size_t index, Value* value);

  Builder& builder;
  Values outputs;

 private:
  const Values& inputs_;
};

/// Fails with `unsupported`, for a part of an operator.
[[noreturn]] void refuse_feature(const char* what);

/// For an operator whose lowering depends on ranks: runs `body` now if they are known and it `is_ready`, or else in
/// each run, when all sizes are known too. So `body` must have read the attributes already, and must set all outputs.
void lower(OnnxNode& node, const char* name, size_t most_inputs, size_t most_outputs,
           const std::function<void(Lowering&)>& body, bool is_ready = true);

}  // namespace onnxlens::onnx
