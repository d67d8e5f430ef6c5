#include "ops/nn/col2im.h"

#include <algorithm>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/elementwise/cast.h"
#include "kernels/movement/gather.h"
#include "kernels/reduce/reduce.h"
#include "kernels/window/window.h"

namespace onnxlens {
namespace {

/// One channels-last image of one channel.
Dims single_plane(Dims image) {
  image.insert(0, 1);
  image.push_back(1);
  return image;
}

class Col2Im final : public Op {
 public:
  explicit Col2Im(WindowOptions window) : Op("Col2Im"), window_(std::move(window)) {}

  void infer(Inference& c) const override {
    c.set(0, c.expect_number(0));
    c.expect_rank(0, 3);
    c.expect_integer(1);
    c.expect_integer(2);
    const std::optional<Dims> image = c.shape_in(1);
    const std::optional<Dims> block = c.shape_in(2);
    if (!image || !block || !c.has_rank(0)) return;
    if (image->empty() || image->size() != block->size())
      reject("blocks of {} do not fit an image of {}", shape_text(*block), shape_text(*image));
    const int64_t windows = product_of_dims(window_.output_dims(single_plane(*image), *block, 1));
    const int64_t taps = product_of_dims(*block);
    const int64_t channels = taps > 0 && is_known(c.dims(0)[1]) ? c.dims(0)[1] / taps : kUnknownDim;
    c.expect_dims(0, {kUnknownDim, multiply_dims(channels, taps), windows});
    Dims dims = {c.dims(0)[0], channels};
    dims.append(*image);
    c.set(0, c.element(0), std::move(dims));
  }

  void eval(Evaluation& c) const override {
    Tensor& result = c.output();
    Scratch scratch;
    const kernels::window::Window window = window_.resolve(single_plane(c.ints(1)), c.ints(2), scratch);
    const size_t pixels = window.input_pixels();
    const size_t windows = window.output_pixels(), count = window.taps() * windows;

    // Whatever falls on the padding goes to one spare pixel after the image.
    const std::span places(scratch.take<uint32_t>(static_cast<int64_t>(count)), count);
    std::ranges::fill(places, static_cast<uint32_t>(pixels));
    const auto stride = static_cast<uint32_t>(window.axes.back().stride);
    for_each_run(window, 1, 1, [&](const kernels::window::PixelRun& run) {
      for (const kernels::window::Tap& tap : run.taps)
        kernels::movement::spread_places(&places[tap.weight * windows + run.output], run.pixels, 0, tap.input, stride);
    });

    const Tensor columns = converted(c.input(0), compute_type(result.type()));
    Tensor sums(columns.type(), {static_cast<int64_t>(pixels) + 1});
    for (size_t plane = 0; plane < result.size() / pixels; ++plane) {
      std::memset(sums.bytes(), 0, sums.byte_size());
      kernels::reduce::scatter_reduce(ReduceFunction::Sum, sums.type(),
                                      columns.bytes() + plane * places.size() * element_size(sums.type()), sums.bytes(),
                                      places, 1);
      kernels::elementwise::cast(sums.bytes(), sums.type(),
                                 result.bytes() + plane * pixels * element_size(result.type()), result.type(), pixels);
    }
  }

  void describe(Attributes& attributes) const override { window_.describe(attributes); }

 private:
  WindowOptions window_;
};

}  // namespace

OpPtr col2im_op(WindowOptions window) { return make_op<Col2Im>(std::move(window)); }

}  // namespace onnxlens
