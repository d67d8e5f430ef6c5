#include "ops/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/scratch.h"
#include "base/work.h"
#include "ir/convert.h"
#include "kernels/resample.h"
#include "kernels/strided.h"
#include "kernels/window.h"
#include "ops/transpose.h"

namespace onnxlens {
namespace {

/// Fills a result one pixel after another. For each, name the input pixels to blend along every axis, then `emit`.
class Sampler {
 public:
  /// With `groups`, a pixel's channels are cut into that many parts, each of which is sampled on its own.
  Sampler(const Evaluation& c, bool takes_largest = false, size_t groups = 1)
      : image_(&c.input(0)), to_(c.output().bytes()), groups_(groups), axes_(image_->rank() - 2) {
    blends_.takes_largest = takes_largest;
  }

  int64_t size(size_t axis) const { return image_->dims()[axis + 1]; }

  /// Before sampling: spends the work of blending this many pixels in all.
  void spend_on(double pixels) const {
    spend_work(pixels * (4 * kScalarStep + kByteStep * static_cast<double>(image_->dims().back())));
  }

  /// The same for this many positions, each between pixels on every axis.
  void spend_on(size_t positions, Interpolation mode) const {
    constexpr std::array kAlongAxis = {1.0, 2.0, 4.0};
    spend_on(static_cast<double>(positions) * std::pow(kAlongAxis[static_cast<size_t>(mode)], axes_.size()));
  }

  /// A pixel outside the image counts as zero.
  void add(size_t axis, int64_t pixel, double weight) {
    if (pixel >= 0 && pixel < size(axis)) axes_[axis].push_back({static_cast<uint32_t>(pixel), weight});
  }

  /// The pixels around a position, each passed through `fold`. A NaN gives NaN.
  void add_around(size_t axis, double position, Interpolation mode, FunctionRef<int64_t(int64_t)> fold) {
    if (std::isnan(position)) return add(axis, 0, position);
    position = std::clamp(position, -0x1p40, 0x1p40);
    const int64_t radius = mode == Interpolation::Cubic ? 2 : 1;
    const auto below = static_cast<int64_t>(std::floor(position));
    for (int64_t pixel = below + 1 - radius; pixel <= below + radius; ++pixel) {
      const double weight = filter_weight(mode, static_cast<double>(pixel) - position, -0.75);
      if (weight != 0) add(axis, fold(pixel), weight);
    }
  }

  void emit(int64_t batch, double weight = 1, size_t group = 0) {
    if (batch < 0 || batch >= image_->dims()[0])
      reject("batch index {} is out of range for a batch of {}", batch, image_->dims()[0]);
    cross(0, static_cast<size_t>(batch), weight, group);
    blends_.end_row();
    for (auto& pixels : axes_) pixels.clear();
    if (blends_.terms.size() + blends_.ends.size() >= kMostPending) flush();
  }

  /// Call it once more at the end.
  void flush() {
    const auto width = static_cast<int64_t>(static_cast<size_t>(image_->dims().back()) / groups_);
    kernels::resample(image_->type(), image_->bytes(), to_, {{static_cast<int64_t>(image_->size()) / width, width}, 0},
                      blends_);
    to_ += blends_.ends.size() * static_cast<size_t>(width) * element_size(image_->type());
    blends_.terms.clear();
    blends_.ends.clear();
  }

 private:
  static constexpr size_t kMostPending = size_t{1} << 13;
  static constexpr size_t kMostTerms = size_t{1} << 24;

  void cross(size_t axis, size_t index, double weight, size_t group) {
    if (axis == axes_.size()) {
      if (blends_.terms.size() == kMostTerms)
        fail(ErrorCode::Limit, "one output would blend more than {} pixels", kMostTerms);
      return blends_.terms.push_back({static_cast<uint32_t>(index * groups_ + group), weight});
    }
    for (const kernels::WeightedRow& pixel : axes_[axis]) {
      cross(axis + 1, index * static_cast<size_t>(size(axis)) + pixel.index, weight * pixel.weight, group);
    }
  }

  const Tensor* image_;
  std::byte* to_;
  size_t groups_;
  std::vector<std::vector<kernels::WeightedRow>> axes_;
  kernels::Blends blends_;
};

int64_t dim_or_unknown(const Inference& c, size_t operand, size_t axis) {
  return c.has_rank(operand) ? c.dims(operand)[axis] : kUnknownDim;
}

double reflected(double position, double low, double high) {
  if (position >= low && position <= high) return position;
  const double span = high - low;
  if (span <= 0) return low;
  const double phase = std::fmod(std::abs(position - low), 2 * span);
  return low + (phase > span ? 2 * span - phase : phase);
}

class GridSample final : public Op {
 public:
  GridSample(Interpolation mode, GridPadding padding, bool align_corners)
      : Op("GridSample", kWidensFloats), mode_(mode), padding_(padding), align_corners_(align_corners) {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_float(0));
    c.expect_float(1);
    c.expect_rank(0, 3, SIZE_MAX);
    if (!c.ranks_known()) return;
    Dims dims = Dims::filled(c.rank(0), kUnknownDim);
    dims[0] = c.dims(0)[0];
    dims.back() = std::ssize(dims) - 2;
    c.expect_dims(1, dims);
    dims = c.dims(1);
    dims.back() = c.dims(0).back();
    c.set(0, c.element(0), std::move(dims));
  }

  void eval(Evaluation& c) const override {
    const Tensor& image = c.input(0);
    const bool is_float32 = image.type() == ElementType::Float32 && c.input(1).type() == ElementType::Float32;
    if (is_float32 && image.rank() == 4 && image.size() > 0 && mode_ == Interpolation::Linear &&
        padding_ != GridPadding::Reflection) {
      return sample_bilinearly(image, c.input(1), c.output());
    }
    const Tensor grid = converted(c.input(1), ElementType::Float64);
    const size_t axes = grid.rank() - 2;
    const size_t per_image = element_count(grid.dims(), 1);
    Sampler sampler(c);
    sampler.spend_on(grid.size() / axes, mode_);
    for (size_t at = 0; at < grid.size(); at += axes) {
      // A grid names the innermost axis first.
      for (size_t axis = 0; axis < axes; ++axis)
        locate(sampler, axis, grid.data<double>()[at + axes - 1 - axis], c.input(1).type());
      sampler.emit(static_cast<int64_t>(at / per_image));
    }
    sampler.flush();
  }

  void describe(Attributes& attributes) const override {
    constexpr std::array kPaddings = {"zeros", "border", "reflection"};
    attributes.add("mode", mode_)
        .add("padding", kPaddings[static_cast<size_t>(padding_)])
        .flag("align_corners", align_corners_);
  }

 private:
  void sample_bilinearly(const Tensor& images, const Tensor& grids, Tensor& results) const {
    const Dims& dims = images.dims();
    for (size_t i = 0; i < static_cast<size_t>(dims[0]); ++i) {
      const kernels::GridSampling sampling = {images.row(i).data<float>(),
                                              static_cast<int32_t>(dims[1]),
                                              static_cast<int32_t>(dims[2]),
                                              static_cast<size_t>(dims[3]),
                                              align_corners_,
                                              padding_ == GridPadding::Border};
      kernels::sample_grid(sampling, grids.row(i).data<float>(), element_count(grids.dims(), 1, 3),
                           results.row(i).data<float>());
    }
  }

  void locate(Sampler& sampler, size_t axis, double normalized, ElementType precision) const {
    const auto last = static_cast<double>(sampler.size(axis) - 1);
    if (last < 0) return;
    const double low = align_corners_ ? 0 : -0.5;
    const double high = last - low;
    const auto padded = [&](int64_t pixel) {
      const auto at = static_cast<double>(pixel);
      if (padding_ == GridPadding::Zeros) return pixel;
      return static_cast<int64_t>(padding_ == GridPadding::Border ? std::clamp(at, 0.0, last)
                                                                  : reflected(at, low, high));
    };
    double position = low + (normalized + 1) / 2 * (high - low);
    const bool is_nearest = mode_ == Interpolation::Nearest;
    if (is_nearest)
      position = std::nearbyint(precision == ElementType::Float32 ? static_cast<float>(position) : position);
    // A linear filter on a whole position takes that pixel alone.
    sampler.add_around(axis, position, is_nearest ? Interpolation::Linear : mode_, padded);
  }

  Interpolation mode_;
  GridPadding padding_;
  bool align_corners_;
};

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
      sampler.add(axis, below, 1 - fraction);
      if (fraction > 0 || options.takes_largest) sampler.add(axis, fraction > 0 ? below + 1 : below, fraction);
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

class DeformedWindows final : public Op {
 public:
  DeformedWindows(WindowOptions window, int64_t groups)
      : Op("DeformedWindows", kWidensFloats), window_(std::move(window)), groups_(groups) {}

  void infer(Inference& c) const override {
    c.expect_float(0);
    c.expect_rank(0, 3, SIZE_MAX);
    c.type(2);
    const ElementType element = c.common_element({0, 2, 3});
    const std::optional<Dims> kernel = c.shape_in(1);
    if (!kernel || !c.has_rank(0)) return c.set(0, element, Dims::filled(4, kUnknownDim));
    const Dims& image = c.dims(0);
    if (kernel->size() != image.size() - 2)
      reject("a kernel of shape {} does not fit an image of rank {}", shape_text(*kernel), image.size());
    if (groups_ < 1 || (is_known(image.back()) && image.back() % groups_ != 0))
      reject("offset_group is {}, which does not divide the channels", groups_);
    const int64_t taps = product_of_dims(*kernel);
    Dims mask = window_.output_dims(image, *kernel, multiply_dims(groups_, taps))
                    .permuted(inverse_order(channels_last_order(image.size())));
    if (c.has(3)) c.expect_dims(3, mask);
    Dims offsets = mask;
    offsets[1] = multiply_dims(mask[1], std::ssize(*kernel));
    c.expect_dims(2, offsets);
    c.set(0, element, {image[0], product_of_dims(mask, 2), taps, image.back()});
  }

  void eval(Evaluation& c) const override {
    const Dims kernel = c.ints(1);
    Scratch scratch;
    const kernels::Window window = window_.resolve(c.input(0).dims(), kernel, scratch);
    const Tensor offsets = converted(c.input(2), ElementType::Float64);
    const Tensor mask = c.has(3) ? converted(c.input(3), ElementType::Float64) : Tensor();
    const Dims outputs = offsets.dims().slice(2);
    const size_t pixels = element_count(outputs);
    const size_t taps = element_count(kernel);
    const auto groups = static_cast<size_t>(groups_);
    Sampler sampler(c, false, groups);
    sampler.spend_on(element_count(c.output().dims(), 0, 3) * groups, Interpolation::Linear);
    Dims output = Dims::filled(kernel.size(), 0);
    Dims tap = output;
    for (size_t at = 0; at < element_count(c.output().dims(), 0, 2); ++at, kernels::next_position(output, outputs)) {
      const size_t batch = at / pixels;
      for (size_t t = 0; t < taps; ++t, kernels::next_position(tap, kernel)) {
        for (size_t group = 0; group < groups; ++group) {
          const size_t plane = (batch * groups + group) * taps + t;
          for (size_t axis = 0; axis < kernel.size(); ++axis) {
            const int64_t regular =
                window.axes[axis].position(static_cast<int32_t>(output[axis]), static_cast<int32_t>(tap[axis]));
            const double offset = offsets.data<double>()[(plane * kernel.size() + axis) * pixels + at % pixels];
            sampler.add_around(axis, static_cast<double>(regular) + offset, Interpolation::Linear,
                               [](int64_t pixel) { return pixel; });
          }
          sampler.emit(static_cast<int64_t>(batch), mask ? mask.data<double>()[plane * pixels + at % pixels] : 1,
                       group);
        }
      }
    }
    sampler.flush();
  }

  void describe(Attributes& attributes) const override {
    window_.describe(attributes);
    attributes.add("offset_groups", groups_);
  }

 private:
  WindowOptions window_;
  int64_t groups_;
};

}  // namespace

OpPtr grid_sample_op(Interpolation mode, GridPadding padding, bool align_corners) {
  return make_op<GridSample>(mode, padding, align_corners);
}
OpPtr roi_align_op(const RoiAlignOptions& options) { return make_op<RoiAlign>(options); }

OpPtr max_roi_pool_op(int64_t height, int64_t width, float scale) {
  return make_op<MaxRoiPool>(RoiAlignOptions{.height = height, .width = width, .scale = scale, .takes_largest = true});
}

OpPtr deformed_windows_op(WindowOptions window, int64_t offset_groups) {
  return make_op<DeformedWindows>(std::move(window), offset_groups);
}

}  // namespace onnxlens
