#pragma once

#include "ir/op.h"

namespace onnxlens {

/// (data, scale?, bias?), normalised over the axes from `axis` on. Scale and bias broadcast to the data. Further
/// results are the mean and the inverse deviation, in float32. RMSNorm is the form that is not `centered`.
class LayerNorm final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::LayerNorm;

  LayerNorm(int64_t axis, float epsilon, bool centered)
      : Op(kKind, centered ? "LayerNormalization" : "RMSNormalization", kWidensFloats),
        axis(axis),
        epsilon(epsilon),
        centered(centered) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const int64_t axis;
  const float epsilon;
  const bool centered;
};

OpPtr layer_norm_op(int64_t axis, float epsilon, bool centered = true);
inline OpPtr rms_norm_op(int64_t axis, float epsilon) { return layer_norm_op(axis, epsilon, false); }

struct GroupNormOptions {
  /// Zero gives each channel its own group: InstanceNormalization.
  int64_t groups = 0;
  float epsilon = 0;
  /// Scale and bias may have one value a group, in place of one a channel.
  bool may_scale_by_group = false;
  bool channels_last = false;
};

/// (data, scale, bias).
class GroupNorm final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::GroupNorm;

  explicit GroupNorm(GroupNormOptions options)
      : Op(kKind, options.groups == 0 ? "InstanceNormalization" : "GroupNormalization", kWidensFloats),
        options(options) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const GroupNormOptions options;
};

OpPtr group_norm_op(GroupNormOptions options);

}  // namespace onnxlens
