#pragma once

#include "ir/op.h"
#include "ops/quantized/code_limits.h"
#include "tensor/functions.h"

// Between real numbers and codes: real = (code - zero point) * scale.
namespace onnxlens {

/// Which scale and zero point an element has. A single one always serves the whole tensor.
struct Granularity {
  /// None is promised to have more than one.
  static Granularity per_tensor() { return {.is_per_tensor = true}; }

  int64_t axis = 1;
  /// With 0 there is one for each index of the axis. Otherwise they have the data's shape, but for one to each block
  /// of this many along the axis.
  int64_t block_size = 0;
  bool is_per_tensor = false;
};

struct QuantizeOptions {
  /// When unknown: the zero point's type, or else uint8.
  ElementType to = ElementType::Unknown;
  /// That of the division. When unknown: the scale's.
  ElementType precision = ElementType::Unknown;
  /// For 8-bit floats.
  bool saturate = true;
};

/// (data, scale, zero point?)
class Quantize final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Quantize;

  Quantize(Granularity granularity, QuantizeOptions options)
      : Op(kKind, "QuantizeLinear", granularity.is_per_tensor ? kElementwise : 0),
        granularity(granularity),
        options(options) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const Granularity granularity;
  const QuantizeOptions options;
};

/// (codes, scale, zero point?), to the type `to` or, when that is unknown, the scale's.
class Dequantize final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Dequantize;

  Dequantize(Granularity granularity, ElementType to)
      : Op(kKind, "DequantizeLinear", granularity.is_per_tensor ? kElementwise : 0), granularity(granularity), to(to) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const Granularity granularity;
  const ElementType to;
};

/// The scale and the uint8 zero point that DynamicQuantizeLinear picks for its operand.
class QuantizationRange final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::QuantizationRange;

  QuantizationRange() : Op(kKind, "QuantizationRange") {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
};

OpPtr quantize_op(Granularity granularity = Granularity::per_tensor(), QuantizeOptions options = {});
OpPtr dequantize_op(Granularity granularity = Granularity::per_tensor(), ElementType to = ElementType::Unknown);

inline bool is_byte_code(ElementType type) { return type == ElementType::Uint8 || type == ElementType::Int8; }

/// Element `index` of a tensor of codes that take a byte each.
int32_t code_at(const Tensor& codes, size_t index = 0);

}  // namespace onnxlens
