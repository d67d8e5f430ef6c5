#include "ops/nn/planar_conv.h"

#include "base/checked.h"
#include "base/scratch.h"
#include "kernels/conv/planar.h"
#include "kernels/window/window.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

bool is_strided(const WindowOptions& window) { return !window.strides.empty() && window.strides.back() != 1; }

class PlanarConv final : public Op {
 public:
  explicit PlanarConv(ConvOptions options)
      : Op(options.window.transposed ? "ConvTranspose" : "Conv"),
        general_(channels_first(conv_op(options))),
        options_(std::move(options)) {}

  void infer(Inference& c) const override { general_->infer(c); }

  void eval(Evaluation& c) const override {
    const Tensor &data = c.input(0), &weights = c.input(1);
    Scratch scratch;
    const Dims channels_last = data.dims().permuted(channels_last_order(data.rank()));
    const kernels::window::Window window = options_.window.resolve(channels_last, weights.dims().slice(2), scratch);
    const auto convolve_by = [&](auto convolve) {
      return convolve(filter_of(options_, weights.dims()), window, static_cast<size_t>(data.dims()[0]),
                      data.data<float>(), weights.data<float>(), c.has(2) ? c.input(2).data<float>() : nullptr,
                      c.output().data<float>());
    };
    spend_on_conv(options_, data, weights.dims(), c.output());
    if (options_.window.transposed) return convolve_by(kernels::conv::convolve_planes_transposed);
    // A short line is mostly border, where pixels would go one at a time.
    const bool has_short_lines = c.output().dims().back() < 16 && element_count(weights.dims(), 2) > 1;
    if (!has_short_lines || options_.groups > 1) return convolve_by(kernels::conv::convolve_planes);
    if (!convolve_by(kernels::conv::convolve_padded_planes)) general_->eval(c);
  }

  void describe(Attributes& attributes) const override {
    general_->describe(attributes);
    attributes.flag("planes", true);
  }

 private:
  OpPtr general_;
  ConvOptions options_;
};

}  // namespace

bool suits_planes(const ConvOptions& options, const Dims& weights, bool is_moved) {
  const WindowOptions& window = options.window;
  if (weights.size() < 3 || !all_known(weights) || weights.contains(0)) return false;
  if (window.transposed) {
    // Otherwise the taps along a line, times the outputs, fill a panel of the matrix kernel.
    return !is_moved && options.groups <= 3 / weights[1] && weights.back() < ceil_div<int64_t>(8, weights[1]);
  }
  const int64_t group_inputs = weights[1], group_outputs = weights[0] / options.groups;
  if (options.groups > 1 && group_inputs > 1)
    return !(is_strided(window) && is_moved) && group_inputs <= 3 && group_outputs <= 3;
  return !is_moved && weights[0] <= 3;
}

bool suits_planes_alone(const ConvOptions& options, const Dims& weights, const Dims& result) {
  // In multiply-adds of the matrix kernel, what one on planes takes, and what transposing an element does.
  constexpr int64_t kPlanarCost = 2, kTransposeCost = 16;
  // What is added to the first for a stride, and for groups that have a quicker kernel channels-last.
  constexpr int64_t kStrideCost = 3, kSmallGroupCost = 3;
  constexpr int64_t kFewestPixels = 512, kMostWeights = 4096;
  // Each line has a cost of its own, and the pixels at its ends go one at a time.
  constexpr int64_t kFewestPixelsForEachTap = 20;
  const WindowOptions& window = options.window;
  if (weights.size() < 3 || !all_known(weights) || weights.contains(0) || product_of_dims(weights) > kMostWeights ||
      window.transposed || product_of_dims(result, 2) < kFewestPixels)
    return false;
  const kernels::conv::Filter filter = filter_of(options, weights);
  if (filter.taps > 1 && result.back() < kFewestPixelsForEachTap * weights.back()) return false;
  const int64_t outputs = weights[0], depth = product_of_dims(weights, 1);
  const int64_t lanes =
      filter.has_small_groups() ? outputs : options.groups * round_up<int64_t>(outputs / options.groups, 8);
  // With a stride there are more pixels to transpose than there are results.
  const int64_t inputs = options.groups * weights[1] * (is_strided(window) ? 2 : 1);
  const int64_t cost =
      kPlanarCost + (is_strided(window) ? kStrideCost : 0) + (filter.has_small_groups() ? kSmallGroupCost : 0);
  return cost * depth * outputs < depth * lanes + kTransposeCost * (inputs + outputs);
}

OpPtr planar_conv_op(ConvOptions options) { return make_op<PlanarConv>(std::move(options)); }

}  // namespace onnxlens
