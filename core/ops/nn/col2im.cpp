#include "ops/nn/col2im.h"

#include <cstring>
#include <utility>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/movement/strided.h"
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
    const Tensor columns = converted(c.input(0), compute_type(result.type()));
    Tensor sums = columns.type() == result.type() ? result : Tensor(columns.type(), result.dims());
    std::memset(sums.bytes(), 0, sums.byte_size());

    // Both are seen as planes, with an axis for each of the window's. One tap is a strided block of each plane.
    const Dims block = c.ints(2);
    Dims windows = {result.dims()[0] * result.dims()[1]};
    for (const kernels::window::WindowAxis& axis : window.axes) windows.push_back(axis.output);
    const Dims pixel_strides = strides_of(result.dims()).slice(1);
    Dims from_strides = strides_of(windows), to_strides = pixel_strides, tap = Dims::filled(block.size(), 0);
    const int64_t tap_stride = from_strides[0];
    const auto taps = static_cast<int64_t>(window.taps()), size = static_cast<int64_t>(element_size(sums.type()));
    from_strides[0] *= taps;
    // Where windows lie apart along the lines, and none is cut, the taps of a line go together as one more axis.
    const kernels::window::WindowAxis& last = window.axes.back();
    Dims tap_counts = block;
    int64_t together = 1;
    if (last.kernel >= 4 && last.stride >= last.kernel && last.dilation == 1 && last.pad_begin == 0 &&
        last.pad_end == 0) {
      together = std::exchange(tap_counts.back(), 1);
      windows.push_back(together);
      from_strides.push_back(tap_stride);
      to_strides.push_back(1);
    }
    for (int64_t index = 0; index < taps && tap_stride > 0;
         index += together, kernels::movement::next_position(tap, tap_counts)) {
      int64_t from = index * tap_stride, to = 0;
      for (size_t i = 0; i < block.size(); ++i) {
        const kernels::window::WindowAxis& axis = window.axes[i];
        const kernels::window::TapRange inside = outputs_inside(axis, static_cast<int32_t>(tap[i]));
        windows[i + 1] = inside.end - inside.begin;
        if (inside.size() == 0) break;
        to_strides[i + 1] = pixel_strides[i + 1] * axis.stride;
        from += inside.begin * from_strides[i + 1];
        to += axis.position(inside.begin, static_cast<int32_t>(tap[i])) * pixel_strides[i + 1];
      }
      kernels::reduce::add_strided(sums.type(), columns.bytes() + from * size, from_strides, sums.bytes() + to * size,
                                   to_strides, windows);
    }
    if (sums.type() != result.type()) convert_into(sums, result);
  }

  void describe(Attributes& attributes) const override { window_.describe(attributes); }

 private:
  WindowOptions window_;
};

}  // namespace

OpPtr col2im_op(WindowOptions window) { return make_op<Col2Im>(std::move(window)); }

}  // namespace onnxlens
