#pragma once

#include <vector>

#include "base/function_ref.h"
#include "kernels/image/resample.h"
#include "ops/image/resize.h"

namespace onnxlens {

/// Fills a result one pixel after another. For each, name the input pixels to blend along every axis, then `emit`.
class Sampler {
 public:
  /// With `groups`, a pixel's channels are cut into that many parts, each of which is sampled on its own.
  explicit Sampler(const Evaluation& c, bool takes_largest = false, size_t groups = 1);

  int64_t size(size_t axis) const { return image_->dims()[axis + 1]; }

  /// Before sampling: spends the work of blending this many pixels in all.
  void spend_on(double pixels) const;
  /// The same for this many positions, each between pixels on every axis.
  void spend_on(size_t positions, Interpolation mode) const;

  /// A pixel outside the image counts as zero.
  void add(size_t axis, int64_t pixel, double weight) {
    if (pixel >= 0 && pixel < size(axis)) axes_[axis].push_back({static_cast<uint32_t>(pixel), weight});
  }
  /// The same for overlapping samples of an average: a pixel that is one of the last two only gains weight.
  void add_shared(size_t axis, int64_t pixel, double weight);
  /// The pixels around a position, each passed through `fold`. A NaN gives NaN.
  void add_around(size_t axis, double position, Interpolation mode, FunctionRef<int64_t(int64_t)> fold);
  void emit(int64_t batch, double weight = 1, size_t group = 0);
  /// Call it once more at the end.
  void flush();

 private:
  void cross(size_t axis, size_t index, double weight, size_t group);

  const Tensor* image_;
  std::byte* to_;
  size_t groups_;
  std::vector<std::vector<kernels::image::WeightedRow>> axes_;
  kernels::image::Blends blends_;
};

}  // namespace onnxlens
