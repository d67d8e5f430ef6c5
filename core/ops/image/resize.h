#pragma once

#include "ir/dialect.h"
#include "ir/op.h"

namespace onnxlens {

enum class Interpolation : uint8_t { Nearest, Linear, Cubic };

const char* to_text(Interpolation mode);

/// How much a sample at this distance counts. `cubic_a` is the slope of the cubic filter at distance 1.
double filter_weight(Interpolation mode, double distance, double cubic_a);

struct ResizeOptions {
  enum class Coordinates : uint8_t {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    AlignCorners,
    Asymmetric,
    TfHalfPixel,
    TfCrop
  };
  /// `Legacy` is the rule before opset 11: down when enlarging, up when shrinking.
  enum class Rounding : uint8_t { HalfDown, HalfUp, Floor, Ceil, Legacy };
  enum class Aspect : uint8_t { Stretch, NotLarger, NotSmaller };

  static constexpr std::initializer_list<const char*> kCoordinateNames = {
      "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
      "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
  static constexpr std::initializer_list<const char*> kRoundingNames = {"round_prefer_floor", "round_prefer_ceil",
                                                                        "floor", "ceil"};
  static constexpr std::initializer_list<const char*> kAspectNames = {"stretch", "not_larger", "not_smaller"};

  Interpolation mode = Interpolation::Nearest;
  Coordinates coordinates = Coordinates::Asymmetric;
  Rounding rounding = Rounding::Legacy;
  Aspect aspect = Aspect::Stretch;
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_a = -0.75F;
  float extrapolation = 0;
  /// Those that the region, the scales and the sizes speak of; all, when it is empty.
  Dims axes;
  /// Interpolated integers are truncated, not rounded.
  bool truncates = false;
  DialectSite site;
};

/// (data, region?, scales?, sizes?). It works along any axes, so it has no layout of its own.
class Resize final : public Op {
 public:
  static constexpr OpKind kKind = OpKind::Resize;

  explicit Resize(ResizeOptions options) : Op(kKind, "Resize"), options(std::move(options)) {}
  void infer(Inference& c) const override;
  void eval(Evaluation& c) const override;
  void describe(Attributes& attributes) const override;

  /// The same for data, and a result, transposed by `order`. The other operands stay as they are.
  OpPtr for_transposed(const Dims& order) const;

  const ResizeOptions options;

 private:
  Dims axes(size_t rank) const;
};

OpPtr resize_op(ResizeOptions options);

}  // namespace onnxlens
