#pragma once

#include <optional>

#include "ir/op.h"

namespace onnxlens {

class Transpose final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Transpose;

  /// Axis i of the result is axis `order[i]` of the operand. Without an order, the axes are reversed.
  explicit Transpose(std::optional<Dims> order) : Op(kKind, "Transpose", kMovesFirst), order_(std::move(order)) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;
  std::optional<int64_t> start_in_operand(const Inference& c, size_t result) const override;

  /// Rejects an order that is not a permutation of this rank.
  Dims order(size_t rank) const;

 private:
  std::optional<Dims> order_;
};

OpPtr transpose_op(std::optional<Dims> order);
Tensor transposed(const Tensor& tensor, const Dims& order);
Dims inverse_order(const Dims& order);
/// The order that swaps the last two of at least two axes.
Dims last_two_swapped(size_t rank);

/// The order that moves axis 1 to the end: NCHW to NHWC.
Dims channels_last_order(size_t rank);

/// Convolution and pooling are written once, for channels-last data. This runs such an operator on ONNX's layout, by
/// transposing operand 0 and every result. The layout pass replaces it with the inner operator and explicit transposes.
class ChannelsFirst final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::ChannelsFirst;

  explicit ChannelsFirst(OpPtr inner) : Op(kKind, inner->name()), inner(std::move(inner)) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;
  KernelPtr prepare(Preparation& c) const override;

  const OpPtr inner;

 private:
  void run(Evaluation& c, const Kernel* kernel) const;
};

OpPtr channels_first(OpPtr inner);
/// Whether `ChannelsFirst` needs no transposes for this operator, because it can take each channel as an image.
bool pools_planes(const Op& op, ElementType type);
/// The operator inside a `ChannelsFirst`, or any other operator itself.
const Op& unwrapped(const Op& op);

}  // namespace onnxlens
