// Resizing images and sampling them.
#include "onnx/converters/expression.h"
#include "onnx/converters/window_attributes.h"
#include "ops/image/regions.h"
#include "ops/image/sampling.h"
#include "ops/math/generate.h"
#include "ops/nn/col2im.h"
#include "ops/shape/transpose.h"

namespace onnxlens::onnx {
namespace {

/// The names gained and lost a "bi" from one version to the next, and exporters did not always follow.
Interpolation interpolation(OnnxNode& node, const char* fallback) {
  return static_cast<Interpolation>(
      (node.get_choice("mode", {"linear", "cubic", "nearest", "bilinear", "bicubic"}, fallback) + 1) % 3);
}

Value* float_list(OnnxNode& node, const std::vector<float>& values) {
  return node.builder().constant(Tensor::copy_of(ElementType::Float32, {std::ssize(values)}, values.data()));
}

OpPtr resize_of(OnnxNode& node, ResizeOptions options) {
  options.site = node.site();
  options.truncates = is_integer(node.input(0)->type.element) && options.mode == Interpolation::Linear &&
                      !options.antialias &&
                      options.site.differs("ONNX rounds interpolated integers, and onnxruntime truncates them");
  return resize_op(std::move(options));
}

void scale_asymmetrically(OnnxNode& node, Value* scales) {
  node.become(resize_of(node, {.mode = interpolation(node, "nearest")}), {node.input(0), nullptr, scales});
}

void upsample_1(OnnxNode& node) {
  // Exporters wrote `scales` before opset 7 had it.
  scale_asymmetrically(node, float_list(node, node.has("scales") || node.opset() >= 7
                                                  ? node.get_floats("scales")
                                                  : std::vector<float>{1, 1, node.get_float("height_scale"),
                                                                       node.get_float("width_scale")}));
}

void resize_10(OnnxNode& node) { scale_asymmetrically(node, node.input(1)); }

ResizeOptions::Rounding nearest_rounding(OnnxNode& node) {
  if (!node.get_string("nearest_mode", "round_prefer_floor").empty())
    return node.get_enum<ResizeOptions::Rounding>("nearest_mode", ResizeOptions::kRoundingNames, "round_prefer_floor");
  node.site().tolerate("nearest_mode is empty, so it rounds as before opset 11");
  return ResizeOptions::Rounding::Legacy;
}

void resize_11(OnnxNode& node) {
  using Options = ResizeOptions;
  const Options options = {
      .mode = interpolation(node, "nearest"),
      .coordinates = node.get_enum<Options::Coordinates>("coordinate_transformation_mode", Options::kCoordinateNames,
                                                         "half_pixel"),
      .rounding = nearest_rounding(node),
      .aspect = node.get_enum<Options::Aspect>("keep_aspect_ratio_policy", Options::kAspectNames, "stretch"),
      .antialias = node.get_flag("antialias"),
      .exclude_outside = node.get_flag("exclude_outside"),
      .cubic_a = node.get_float("cubic_coeff_a", -0.75F),
      .extrapolation = node.get_float("extrapolation_value", 0),
      .axes = node.get_ints("axes", {})};
  Value* region = node.optional_input(1);
  if (options.coordinates != Options::Coordinates::TfCrop) region = nullptr;
  node.become(resize_of(node, options), {node.input(0), region, node.optional_input(2), node.optional_input(3)});
}

void grid_sample(OnnxNode& node) {
  const Expr image = operand(node, 0);
  const ElementType type = image->type.element;
  const OpPtr op =
      grid_sample_op(interpolation(node, "linear"),
                     node.get_enum<GridPadding>("padding_mode", {"zeros", "border", "reflection"}, "zeros"),
                     node.get_flag("align_corners"));
  const Expr real = is_integer(type) || type == ElementType::Bool ? image.cast(ElementType::Float64) : image;
  node.set_output(real.then(channels_first(op), {node.input(1)}).cast_like(image));
}

void affine_grid(OnnxNode& node) {
  node.become(affine_grid_op(node.get_flag("align_corners")), {node.input(0), node.input(1)});
}

void roi_align(OnnxNode& node) {
  const RoiAlignOptions options = {
      .height = node.get_int("output_height", 1),
      .width = node.get_int("output_width", 1),
      .sampling_ratio = node.get_int("sampling_ratio", 0),
      .scale = node.get_float("spatial_scale", 1),
      .takes_largest = node.get_choice("mode", {"avg", "max"}, "avg") == 1,
      .half_pixel = node.opset() >= 16 && node.get_choice("coordinate_transformation_mode",
                                                          {"half_pixel", "output_half_pixel"}, "half_pixel") == 0};
  node.become(channels_first(roi_align_op(options)), {node.input(0), node.input(1), node.input(2)});
}

void max_roi_pool(OnnxNode& node) {
  const Dims size = node.get_ints("pooled_shape");
  if (size.size() != 2) reject("pooled_shape is {}, but must be a height and a width", size);
  node.become(channels_first(max_roi_pool_op(size[0], size[1], node.get_float("spatial_scale", 1))),
              {node.input(0), node.input(1)});
}

void col2im(OnnxNode& node) {
  node.become(col2im_op(read_window(node)), {node.input(0), node.input(1), node.input(2)});
}

/// Once the windows are sampled, each is a row of an image that an ordinary convolution covers in one step.
void deform_conv(OnnxNode& node) {
  const ConvOptions options = read_conv_options(node);
  const Expr weights = operand(node, 1);
  const Expr offsets = operand(node, 2);
  const OpPtr sample = channels_first(deformed_windows_op(options.window, node.get_int("offset_group", 1)));
  const Expr windows = operand(node, 0).then(sample, {weights.shape(2), offsets, node.optional_input(4)});
  const Expr rows = windows.then(channels_first(conv_op({.groups = options.groups})),
                                 {weights.reshape({0, 0, 1, -1}), node.optional_input(3)});
  node.set_output(rows.reshape(concat(node, 0, {rows.shape(0, 2), offsets.shape(2)})));
}

constexpr Converter kConverters[] = {
    {"AffineGrid", {20}, affine_grid},       {"Col2Im", {18}, col2im},
    {"DeformConv", {19, 22}, deform_conv},   {"GridSample", {16, 20, 22}, grid_sample},
    {"MaxRoiPool", {1, 22}, max_roi_pool},   {"Resize", {10}, resize_10},
    {"Resize", {11, 13, 18, 19}, resize_11}, {"RoiAlign", {10, 16, 22}, roi_align},
    {"Upsample", {1, 7}, upsample_1},        {"Upsample", {9, 10}, resize_10},
};

}  // namespace

Converters image_converters() { return kConverters; }

}  // namespace onnxlens::onnx
