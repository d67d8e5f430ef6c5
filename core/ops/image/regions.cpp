#include "ops/image/regions.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ir/convert.h"
#include "ops/image/sampler.h"

namespace onnxlens {
namespace {

int64_t dim_or_unknown(const Inference& c, size_t operand, size_t axis) {
  return c.has_rank(operand) ? c.dims(operand)[axis] : kUnknownDim;
}

/// What RoiAlign and MaxRoiPool share: each region is cut into bins.
class RegionOp : public Op {
 public:
  RegionOp(const char* name, const RoiAlignOptions& options, bool has_batch_column)
      : Op(name, kWidensFloats), options(options), has_batch_column_(has_batch_column) {}

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.expect_rank(0, 4);
    c.expect_dims(1, {kUnknownDim, has_batch_column_ ? 5 : 4});
    const int64_t count = dim_or_unknown(c, 1, 0);
    if (!has_batch_column_) {
      c.expect_integer(2);
      c.expect_dims(2, {count});
    }
    if (options.height < 1 || options.width < 1)
      reject("the output is {} by {}, but must be positive", options.height, options.width);
    c.set(0, c.common_element({0, 1}), {count, options.height, options.width, dim_or_unknown(c, 0, 3)});
  }

  void eval(Evaluation& c) const override {
    const Tensor regions = converted(c.input(1), ElementType::Float64);
    const Dims batches = has_batch_column_ ? Dims() : c.ints(2);
    Sampler sampler(c, options.takes_largest);
    const auto count = static_cast<size_t>(regions.dims()[0]);
    const auto corners_of = [&](size_t i) { return regions.data<double>() + (has_batch_column_ ? 5 * i + 1 : 4 * i); };
    for (size_t i = 0; i < count; ++i) {
      const double* corners = corners_of(i);
      for (const double* value = has_batch_column_ ? corners - 1 : corners; value < corners + 4; ++value) {
        if (!(std::abs(*value * options.scale) < 0x1p31))
          reject("region {} holds {}, which is out of range", i, *value);
      }
      const auto along = [&](size_t axis, int64_t bins) {
        const double extent = std::max((corners[3 - axis] - corners[1 - axis]) * options.scale, 0.0);
        return most_pixels(extent, static_cast<double>(sampler.size(axis)), static_cast<double>(bins));
      };
      sampler.spend_on(along(0, options.height) * along(1, options.width));
    }
    for (size_t i = 0; i < count; ++i) {
      const double* corners = corners_of(i);
      const int64_t batch =
          has_batch_column_ ? static_cast<int64_t>(std::clamp(corners[-1], -1.0, 0x1p31)) : batches[i];
      const auto scaled = [&](size_t corner) { return static_cast<float>(corners[corner] * options.scale); };
      for (int64_t bin = 0; bin < options.height * options.width; ++bin) {
        const double weight = add_bin(sampler, 0, scaled(1), scaled(3), bin / options.width, options.height) *
                              add_bin(sampler, 1, scaled(0), scaled(2), bin % options.width, options.width);
        sampler.emit(batch, options.takes_largest ? 1 : weight);
      }
    }
    sampler.flush();
  }

  void describe(Attributes& attributes) const override {
    attributes.add("size", Dims{options.height, options.width}).add("scale", options.scale);
    if (has_batch_column_) return;
    attributes.add("sampling_ratio", options.sampling_ratio)
        .flag("max", options.takes_largest)
        .flag("half_pixel", options.half_pixel);
  }

  const RoiAlignOptions options;

 private:
  /// Adds the pixels of one bin along one axis, and returns the share of each sample in an average.
  virtual double add_bin(Sampler& sampler, size_t axis, float start, float end, int64_t bin, int64_t bins) const = 0;
  /// A bound on the pixels that all bins take along one axis.
  virtual double most_pixels(double extent, double size, double bins) const = 0;

  bool has_batch_column_;
};

class RoiAlign final : public RegionOp {
 public:
  explicit RoiAlign(const RoiAlignOptions& options) : RegionOp("RoiAlign", options, false) {}

 private:
  static constexpr int64_t kMostSamples = 1 << 16;

  double add_bin(Sampler& sampler, size_t axis, float start, float end, int64_t bin, int64_t bins) const override {
    const double extent = (options.half_pixel ? end - start : std::max(end - start, 1.0F)) / static_cast<float>(bins);
    const int64_t samples =
        options.sampling_ratio > 0 ? options.sampling_ratio : static_cast<int64_t>(std::ceil(extent));
    if (samples > kMostSamples)
      fail(ErrorCode::Limit, "a bin would take {} samples along one side; the most is {}", samples, kMostSamples);
    const auto size = static_cast<double>(sampler.size(axis));
    const double origin = start - (options.half_pixel ? 0.5 : 0) + static_cast<double>(bin) * extent;
    for (int64_t sample = 0; sample < samples; ++sample) {
      const double position = origin + (static_cast<double>(sample) + 0.5) * extent / static_cast<double>(samples);
      // ONNX takes the largest of the weighted corners, so there a weight of zero counts too.
      if (position < -1 || position > size) {
        if (options.takes_largest) sampler.add(axis, 0, 0);
        continue;
      }
      const double inside = std::max(std::min(position, size - 1), 0.0);
      const auto below = static_cast<int64_t>(inside);
      const double fraction = inside - static_cast<double>(below);
      if (options.takes_largest) {
        sampler.add(axis, below, 1 - fraction);
        sampler.add(axis, fraction > 0 ? below + 1 : below, fraction);
      } else {
        sampler.add_shared(axis, below, 1 - fraction);
        if (fraction > 0) sampler.add_shared(axis, below + 1, fraction);
      }
    }
    return 1 / static_cast<double>(std::max<int64_t>(samples, 1));
  }

  double most_pixels(double extent, double /*size*/, double bins) const override {
    return 2 * (options.sampling_ratio > 0 ? bins * static_cast<double>(options.sampling_ratio) : extent + bins);
  }
};

class MaxRoiPool final : public RegionOp {
 public:
  explicit MaxRoiPool(const RoiAlignOptions& options) : RegionOp("MaxRoiPool", options, true) {}

 private:
  double add_bin(Sampler& sampler, size_t axis, float start, float end, int64_t bin, int64_t bins) const override {
    const auto first = static_cast<int64_t>(std::round(start));
    const int64_t extent = std::max<int64_t>(static_cast<int64_t>(std::round(end)) - first + 1, 1);
    const int64_t stop = std::min(first + ceil_div((bin + 1) * extent, bins), sampler.size(axis));
    for (int64_t pixel = std::max<int64_t>(first + bin * extent / bins, 0); pixel < stop; ++pixel)
      sampler.add(axis, pixel, 1);
    return 1;
  }

  double most_pixels(double extent, double size, double bins) const override {
    return std::min(extent, size) + 2 * bins;
  }
};

}  // namespace

OpPtr roi_align_op(const RoiAlignOptions& options) { return make_op<RoiAlign>(options); }

OpPtr max_roi_pool_op(int64_t height, int64_t width, float scale) {
  return make_op<MaxRoiPool>(RoiAlignOptions{.height = height, .width = width, .scale = scale, .takes_largest = true});
}

}  // namespace onnxlens
