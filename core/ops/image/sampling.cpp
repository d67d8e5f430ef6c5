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
    if (is_float32 && image.rank() == 4 && image.size() > 0 && mode_ != Interpolation::Cubic)
      return sample_pictures(image, c.input(1), c.output());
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
  void sample_pictures(const Tensor& images, const Tensor& grids, Tensor& results) const {
    using kernels::image::Outside;
    constexpr std::array kOutsides = {Outside::Zero, Outside::Border, Outside::Reflection};
    const Dims& dims = images.dims();
    for (size_t i = 0; i < static_cast<size_t>(dims[0]); ++i) {
      const kernels::image::GridSampling sampling = {images.row(i).data<float>(),
                                                     static_cast<int32_t>(dims[1]),
                                                     static_cast<int32_t>(dims[2]),
                                                     static_cast<size_t>(dims[3]),
                                                     align_corners_,
                                                     mode_ == Interpolation::Nearest,
                                                     kOutsides[static_cast<size_t>(padding_)]};
      kernels::image::sample_grid(sampling, grids.row(i).data<float>(), element_count(grids.dims(), 1, 3),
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
    const kernels::window::Window window = window_.resolve(c.input(0).dims(), kernel, scratch);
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
    for (size_t at = 0; at < element_count(c.output().dims(), 0, 2);
         ++at, kernels::movement::next_position(output, outputs)) {
      const size_t batch = at / pixels;
      for (size_t t = 0; t < taps; ++t, kernels::movement::next_position(tap, kernel)) {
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
OpPtr deformed_windows_op(WindowOptions window, int64_t offset_groups) {
  return make_op<DeformedWindows>(std::move(window), offset_groups);
}

}  // namespace onnxlens
