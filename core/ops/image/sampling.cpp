#include "ops/image/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/image/grid.h"
#include "kernels/movement/strided.h"
#include "kernels/window/window.h"
#include "ops/image/sampler.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

double reflected(double position, double low, double high) {
  if (position >= low && position <= high) return position;
  const double span = high - low;
  if (span <= 0) return low;
  const double phase = std::fmod(std::abs(position - low), 2 * span);
  return low + (phase > span ? 2 * span - phase : phase);
}

bool suits_grid_kernel(const Tensor& images, size_t axes) {
  const auto fits = [](int64_t size) { return size > 0 && size <= kernels::image::kLongestGridAxis; };
  return images.type() == ElementType::Float32 && axes <= kernels::image::kMostGridAxes &&
         std::ranges::all_of(images.dims(), fits);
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
    Sampler sampler(c);
    const size_t axes = image.rank() - 2;
    if (c.input(1).type() == ElementType::Float32 && suits_grid_kernel(image, axes)) {
      // Only a cubic filter's work is far beyond the size of its result.
      if (mode_ == Interpolation::Cubic) sampler.spend_on(c.input(1).size() / axes, mode_);
      return sample_floats(image, c.input(1), c.output());
    }
    const Tensor grid = converted(c.input(1), ElementType::Float64);
    const size_t per_image = element_count(grid.dims(), 1);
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
  void sample_floats(const Tensor& images, const Tensor& grids, Tensor& results) const {
    using kernels::image::Outside;
    constexpr std::array kOutsides = {Outside::Zero, Outside::Border, Outside::Reflection};
    constexpr std::array<size_t, 3> kTaps = {1, 2, 4};
    const Dims& dims = images.dims();
    for (size_t i = 0; i < static_cast<size_t>(dims[0]); ++i) {
      const kernels::image::GridSampling sampling = {images.row(i).data<float>(),
                                                     {dims.begin() + 1, dims.end() - 1},
                                                     static_cast<size_t>(dims.back()),
                                                     kTaps[static_cast<size_t>(mode_)],
                                                     align_corners_,
                                                     kOutsides[static_cast<size_t>(padding_)]};
      kernels::image::sample_grid(sampling, grids.row(i).data<float>(),
                                  element_count(grids.dims(), 1, grids.rank() - 1), results.row(i).data<float>());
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
    const Tensor& images = c.input(0);
    const Dims kernel = c.ints(1);
    const auto groups = static_cast<size_t>(groups_);
    Sampler sampler(c, false, groups);
    sampler.spend_on(element_count(c.output().dims(), 0, 3) * groups, Interpolation::Linear);
    // To the kernel, the groups of channels are one more axis.
    Dims sizes = images.dims().slice(1, images.rank() - 1);
    if (groups > 1) sizes.push_back(groups_);
    const size_t count = element_count(c.output().dims(), 1, 3) * groups;
    Tensor points(ElementType::Float64, {static_cast<int64_t>(count), std::ssize(sizes)});
    Tensor factors(ElementType::Float64, {static_cast<int64_t>(count)});
    for (size_t image = 0; image < static_cast<size_t>(images.dims()[0]); ++image) {
      list_points(c, kernel, image, points, factors.data<double>());
      if (suits_grid_kernel(images, sizes.size())) {
        const Tensor float_factors = converted(factors, ElementType::Float32);
        kernels::image::sample_grid({.image = images.row(image).data<float>(),
                                     .sizes = sizes,
                                     .channels = static_cast<size_t>(images.dims().back()) / groups,
                                     .taps = 2,
                                     .counts_pixels = true,
                                     .factors = float_factors.data<float>()},
                                    converted(points, ElementType::Float32).data<float>(), count,
                                    c.output().row(image).data<float>());
        continue;
      }
      for (size_t i = 0; i < count; ++i) {
        const double* coordinate = points.data<double>() + (i + 1) * sizes.size();
        for (size_t axis = 0; axis < kernel.size(); ++axis)
          sampler.add_around(axis, *--coordinate, Interpolation::Linear, [](int64_t pixel) { return pixel; });
        sampler.emit(static_cast<int64_t>(image), factors.data<double>()[i], i % groups);
      }
    }
    sampler.flush();
  }

  void describe(Attributes& attributes) const override {
    window_.describe(attributes);
    attributes.add("offset_groups", groups_);
  }

 private:
  /// For each output pixel, tap and group of one image: where it samples, innermost axis first, and its mask. If there
  /// are several groups, a point starts with its own.
  void list_points(const Evaluation& c, const Dims& kernel, size_t image, Tensor& points, double* factors) const {
    Scratch scratch;
    const kernels::window::Window window = window_.resolve(c.input(0).dims(), kernel, scratch);
    const Tensor offsets = converted(c.input(2).row(image), ElementType::Float64);
    const Tensor mask = c.has(3) ? converted(c.input(3).row(image), ElementType::Float64) : Tensor();
    const Dims outputs = c.input(2).dims().slice(2);
    const size_t pixels = element_count(outputs), taps = element_count(kernel), axes = kernel.size();
    Dims output = Dims::filled(axes, 0), tap = output;
    auto* coordinate = points.data<double>();
    for (size_t pixel = 0; pixel < pixels; ++pixel, kernels::movement::next_position(output, outputs)) {
      for (size_t t = 0; t < taps; ++t, kernels::movement::next_position(tap, kernel)) {
        for (size_t group = 0; group < static_cast<size_t>(groups_); ++group) {
          const size_t plane = group * taps + t;
          if (groups_ > 1) *coordinate++ = static_cast<double>(group);
          for (size_t axis = axes; axis-- > 0;) {
            *coordinate++ =
                window.axes[axis].position(static_cast<int32_t>(output[axis]), static_cast<int32_t>(tap[axis])) +
                offsets.data<double>()[(plane * axes + axis) * pixels + pixel];
          }
          *factors++ = mask ? mask.data<double>()[plane * pixels + pixel] : 1;
        }
      }
    }
  }

  WindowOptions window_;
  int64_t groups_;
};

}  // namespace

OpPtr grid_sample_op(Interpolation mode, GridPadding padding, bool align_corners) {
  return make_op<GridSample>(mode, padding, align_corners);
}
OpPtr deformed_windows_op(WindowOptions window, int64_t offset_groups) {
  return make_op<DeformedWindows>(std::move(window), offset_groups);
}

}  // namespace onnxlens
