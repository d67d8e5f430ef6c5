#pragma once

#include "ir/dialect.h"
#include "ir/op.h"

// Operators that copy blocks of elements of any type.
namespace onnxlens {

/// An operand that is empty along the axis adds nothing, whatever its other sizes.
class Concat final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Concat;

  Concat(int64_t axis, DialectSite site) : Op(kKind, "Concat", kMovesAll), axis(axis), site(site) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override { attributes.add("axis", axis); }

  const int64_t axis;
  const DialectSite site;
};

/// (data, starts, ends, axes?, steps?).
class Slice final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Slice;

  Slice() : Op(kKind, "Slice", kMovesFirst) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  std::optional<int64_t> start_in_operand(const Inference& c, size_t result) const override;
};

/// (data, sizes?). Without sizes, each result is an equal part; with `allow_uneven`, the last may be smaller.
class Split final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Split;

  Split(int64_t axis, bool allow_uneven) : Op(kKind, "Split", kMovesFirst), axis(axis), allow_uneven(allow_uneven) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override { attributes.add("axis", axis); }
  std::optional<int64_t> start_in_operand(const Inference& c, size_t result) const override;

  const int64_t axis;
  const bool allow_uneven;
};

/// (data, shape): broadcasts the two against each other.
class Expand final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Expand;

  Expand() : Op(kKind, "Expand", kMovesFirst) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
};

enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap };

/// (data, pads, value?, axes?). Negative pads crop, before anything is added.
class Pad final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Pad;

  Pad(PadMode mode, DialectSite site) : Op(kKind, "Pad"), mode(mode), site(site) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  const PadMode mode;
  const DialectSite site;
};

OpPtr concat_op(int64_t axis, DialectSite site = {});
OpPtr slice_op();
OpPtr split_op(int64_t axis, bool allow_uneven = false);
OpPtr expand_op();
/// (data, repeats).
OpPtr tile_op();
OpPtr pad_op(PadMode mode, DialectSite site = {});

}  // namespace onnxlens
