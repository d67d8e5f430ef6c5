#pragma once

#include "ir/dialect.h"
#include "ir/op.h"

// Operators that change or read a shape and leave the elements alone.
namespace onnxlens {

/// Passes on a value of any kind.
class Identity final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Identity;

  Identity() : Op(kKind, "Identity", kView) {}
  void infer(Inference& c) const override { c.set(0, c.type(0)); }
  void eval(Evaluation& /*c*/) const override {}
};

/// (data, shape). One size may be -1, for "the rest". A 0 copies the data's size on that axis, unless `allow_zero`.
class Reshape final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Reshape;

  Reshape(bool allow_zero, DialectSite site) : Op(kKind, "Reshape", kView), allow_zero(allow_zero), site(site) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& /*c*/) const override {}
  void describe(Attributes& attributes) const override { attributes.flag("allow_zero", allow_zero); }

  const bool allow_zero;
  const DialectSite site;
};

OpPtr identity_op();
OpPtr reshape_op(bool allow_zero = false, DialectSite site = {});
/// To a matrix whose rows are the axes before `axis`.
OpPtr flatten_op(int64_t axis);
/// (data, axes?). Without axes it removes all of size 1.
OpPtr squeeze_op(DialectSite site = {});
/// (data, axes).
OpPtr unsqueeze_op();
/// (data, like): adds trailing axes of size 1 to `data` so that its first axis lines up with axis `axis` of `like`
/// when the two are broadcast. That is how a vector of channels meets an image of any rank.
OpPtr align_op(int64_t axis);
/// The sizes of the axes in [start, end), which count from the back when negative and are clamped.
OpPtr shape_op(int64_t start = 0, int64_t end = INT64_MAX);
OpPtr size_op();

}  // namespace onnxlens
