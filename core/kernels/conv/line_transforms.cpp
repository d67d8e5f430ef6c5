#include "kernels/conv/line_transforms.h"

#include <memory>

#include "kernels/conv/winograd.h"
#include "kernels/conv/winograd_long.h"
#include "kernels/gemm/gemm.h"
#include "kernels/gemm/split_activation.h"

namespace onnxlens::kernels::conv {
namespace {

size_t panel_columns(const LinePixels& pixels) { return round_up(pixels.channels, gemm::kPanelWidth); }

/// Winograd's transforms leave the pixels in place of the sums of the first points.
void store_pixels(const float* sums, size_t stride, const LinePixels& pixels) {
  gemm::SplitActivation(pixels.epilogue.activation)
      .store_rows(sums, stride, pixels.epilogue, pixels.first, pixels.stride, pixels.count, pixels.channels);
}

class SixPoints final : public LineTransforms {
 public:
  const char* algorithm() const override { return "Winograd lines"; }

  void filter(const float* const* taps, size_t width, float* /*room*/, float* out, size_t stride) const override {
    using Eight = Floats<2>;
    const float *first = taps[0], *second = taps[1], *third = taps[2];
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < width; i += Eight::kLanes)
      winograd::evaluate_filter(Eight::load(first + i), Eight::load(second + i), Eight::load(third + i), out + i,
                                stride);
  }

  void input(const float* const* pixels, size_t channels, float* /*room*/, float* out, size_t stride) const override {
    winograd::transform_input_lines(pixels, channels, out, stride);
  }

  void output(float* sums, size_t stride, float* /*room*/, const LinePixels& pixels) const override {
    winograd::transform_output_lines<Floats<1>>(sums, stride, panel_columns(pixels), sums, stride);
    store_pixels(sums, stride, pixels);
  }
};

class EightPoints final : public LineTransforms {
 public:
  explicit EightPoints(LineForm form) : form_(form) {}

  const char* algorithm() const override { return "Winograd lines"; }

  void filter(const float* const* taps, size_t width, float* /*room*/, float* out, size_t stride) const override {
    winograd::transform_long_filter(taps, form_.taps, width, out, stride);
  }

  void input(const float* const* pixels, size_t channels, float* /*room*/, float* out, size_t stride) const override {
    winograd::transform_long_input(pixels, channels, out, stride);
  }

  void output(float* sums, size_t stride, float* /*room*/, const LinePixels& pixels) const override {
    winograd::transform_long_output(sums, stride, panel_columns(pixels), form_.outputs);
    store_pixels(sums, stride, pixels);
  }

 private:
  LineForm form_;
};

class FourierPoints final : public LineTransforms {
 public:
  FourierPoints(LineForm form, Scratch& scratch)
      : points_(form.points()), matrices_(form.outputs, form.taps, scratch) {}

  const char* algorithm() const override { return "Fourier lines"; }

  void filter(const float* const* taps, size_t width, float* room, float* out, size_t stride) const override {
    matrices_.filter.apply(taps, width, room, points_, out, stride);
  }

  void input(const float* const* pixels, size_t channels, float* room, float* out, size_t stride) const override {
    matrices_.input.apply(pixels, channels, room, points_, out, stride);
  }

  void output(float* sums, size_t stride, float* room, const LinePixels& pixels) const override {
    const float* points[fourier::point_count(fourier::kMostInputs)];
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t i = 0; i < points_; ++i) points[i] = sums + i * stride;
    matrices_.output.apply(points, pixels.channels, room, pixels.count, pixels.first, pixels.stride, pixels.epilogue);
  }

 private:
  size_t points_;
  fourier::Transforms matrices_;
};

}  // namespace

const LineTransforms* make_line_transforms(LineForm form, Scratch& scratch) {
  if (form.kind == LinePoints::Six) return std::construct_at(scratch.take<SixPoints>(1));
  if (form.kind == LinePoints::Eight) return std::construct_at(scratch.take<EightPoints>(1), form);
  return std::construct_at(scratch.take<FourierPoints>(1), form, scratch);
}

}  // namespace onnxlens::kernels::conv
