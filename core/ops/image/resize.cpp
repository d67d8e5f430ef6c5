#include "ops/image/resize.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/image/resample.h"
#include "kernels/movement/gather.h"
#include "kernels/movement/strided.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

using Coordinates = ResizeOptions::Coordinates;
using Rounding = ResizeOptions::Rounding;
using Aspect = ResizeOptions::Aspect;

/// Kept as a fraction, so that a position which falls on a pixel or between two does so exactly.
struct Ratio {
  double value() const { return to / from; }

  double to;
  double from;
};

/// How one axis is resized.
struct AxisMap {
  double scaled_extent() const { return scale.to * static_cast<double>(input) / scale.from; }

  /// The position in the input that output `index` stands for.
  double source(int64_t index, Coordinates coordinates) const {
    const auto x = static_cast<double>(index);
    const auto last = static_cast<double>(input - 1);
    // With a scale, the extent may be a fraction more than the output's size.
    const double extent = has_whole_extent ? static_cast<double>(output) : scaled_extent();
    const double centre = (x + 0.5) * scale.from / scale.to;
    switch (coordinates) {
      case Coordinates::HalfPixel: return centre - 0.5;
      case Coordinates::HalfPixelSymmetric:
        return (last + 1) / 2 * (1 - static_cast<double>(output) / extent) + centre - 0.5;
      case Coordinates::PytorchHalfPixel: return output > 1 ? centre - 0.5 : 0;
      case Coordinates::AlignCorners: return output > 1 ? x * last / (extent - 1) : 0;
      case Coordinates::Asymmetric: return x * scale.from / scale.to;
      case Coordinates::TfHalfPixel: return centre;
      default: return output > 1 ? start * last + x * (end - start) * last / (extent - 1) : (start + end) * last / 2;
    }
  }

  /// The same as onnxruntime computes it, whose rounding decides which pixel is the nearest.
  float source_in_float32(int64_t index, Coordinates coordinates) const {
    const auto x = static_cast<float>(index);
    const float factor = static_cast<float>(scale.to) / static_cast<float>(scale.from);
    if (coordinates == Coordinates::Asymmetric) return x / factor;
    if (coordinates == Coordinates::TfHalfPixel) return (x + 0.5F) / factor;
    const bool is_half_pixel =
        coordinates == Coordinates::HalfPixel || (coordinates == Coordinates::PytorchHalfPixel && output > 1);
    return is_half_pixel ? (x + 0.5F) / factor - 0.5F : static_cast<float>(source(index, coordinates));
  }

  bool is_outside(double position) const { return !(position >= 0 && position <= static_cast<double>(input - 1)); }
  uint32_t clamped(double position) const {
    return position > 0 ? static_cast<uint32_t>(std::min(position, static_cast<double>(input - 1))) : 0;
  }

  size_t axis;
  int64_t input;
  int64_t output;
  Ratio scale;
  double start = 0;
  double end = 1;
  bool has_whole_extent = false;
};

/// For a scale that gives a fractional size. Returns whether corners are aligned with those of the whole size.
bool aligns_whole_size(const ResizeOptions& options) {
  return (options.coordinates == Coordinates::AlignCorners || options.coordinates == Coordinates::TfCrop) &&
         options.site.differs(
             "where a scale gives a fractional size, ONNX aligns corners (align_corners) with that size, and "
             "onnxruntime and PyTorch with the whole one");
}

void check_count(const char* what, size_t count, size_t wanted) {
  if (count != wanted) reject("{} has {} values, but must have {}", what, count, wanted);
}

/// The one scale that sizes come to when the aspect ratio is kept.
Ratio common_ratio(Aspect aspect, const Dims& dims, const Dims& axes, const Dims& sizes) {
  Ratio best = {1, 1};
  for (size_t i = 0; i < axes.size(); ++i) {
    const Ratio ratio = {static_cast<double>(sizes[i]), static_cast<double>(dims[static_cast<size_t>(axes[i])])};
    if (ratio.from == 0) reject("axis {} is empty, so there is no aspect ratio to keep", axes[i]);
    if (i == 0 || (ratio.value() < best.value()) == (aspect == Aspect::NotLarger)) best = ratio;
  }
  return best;
}

int64_t whole_size(double size) { return static_cast<int64_t>(std::min(size, 0x1p62)); }

int64_t scaled_dim(int64_t dim, double scale) {
  if (!(scale > 0) || std::isinf(scale)) reject("a scale is {}, but must be a positive number", scale);
  if (scale == 1) return dim;
  // In float32, as ONNX's shape inference has it: 10 times the float nearest to 0.7 is 7.
  return is_known(dim) ? whole_size(static_cast<float>(static_cast<double>(dim) * scale)) : kUnknownDim;
}

/// A position within `slack` of a half counts as that half.
double rounded(double position, Rounding rounding, bool shrinks, double slack = 0) {
  switch (rounding) {
    case Rounding::HalfDown: return std::ceil(position - 0.5 - slack);
    case Rounding::HalfUp: return std::floor(position + 0.5 + slack);
    default:
      return rounding == Rounding::Ceil || (rounding == Rounding::Legacy && shrinks) ? std::ceil(position)
                                                                                     : std::floor(position);
  }
}

void pick_nearest(const ResizeOptions& options, const AxisMap& map, const Tensor& from, Tensor& to) {
  Scratch scratch;
  auto* indices = scratch.take<uint32_t>(map.output);
  for (int64_t i = 0; i < map.output; ++i) {
    double position = map.source(i, options.coordinates);
    // A scale is only a float32, so 3 / 0.6 must not fall short of 5.
    if (map.scale.from == 1 && position < 0x1p22) position = static_cast<float>(position);
    const bool shrinks = map.scale.value() < 1;
    indices[i] = map.clamped(rounded(position, options.rounding, shrinks));
    constexpr double kOnnxruntimeSlack = 1e-6;
    const uint32_t other = map.clamped(
        rounded(map.source_in_float32(i, options.coordinates), options.rounding, shrinks, kOnnxruntimeSlack));
    if (other != indices[i] && options.site.differs("onnxruntime's float32 positions make another pixel the nearest"))
      indices[i] = other;
  }
  const kernels::reduce::AxisView view(from.dims(), map.axis);
  kernels::movement::gather(from.bytes(), to.bytes(), view.outer, view.length,
                            {indices, static_cast<size_t>(map.output)}, view.inner * element_size(from.type()));
}

kernels::image::Blends blends_of(const ResizeOptions& options, const AxisMap& map) {
  const double squeeze = options.antialias ? std::min(map.scale.value(), 1.0) : 1;
  const double radius = (options.mode == Interpolation::Cubic ? 2 : 1) / squeeze;
  kernels::image::Blends blends;
  for (int64_t i = 0; i < map.output; ++i) {
    double position = map.source(i, options.coordinates);
    if (options.coordinates == Coordinates::TfCrop && map.is_outside(position)) position = 0;
    const size_t first = blends.terms.size();
    double total = 0;
    for (auto pixel = static_cast<int64_t>(std::ceil(position - radius));
         static_cast<double>(pixel) < position + radius; ++pixel) {
      const auto at = static_cast<double>(pixel);
      const double weight = filter_weight(options.mode, (at - position) * squeeze, options.cubic_a);
      if (weight == 0 || (options.exclude_outside && map.is_outside(at))) continue;
      total += weight;
      if (blends.terms.size() == first || blends.terms.back().index != map.clamped(at))
        blends.terms.push_back({map.clamped(at), 0});
      blends.terms.back().weight += weight;
    }
    for (kernels::image::WeightedRow& term : std::span(blends.terms).subspan(first)) term.weight /= total;
    blends.end_row();
  }
  return blends;
}

void interpolate(const ResizeOptions& options, const AxisMap& map, const Tensor& from, Tensor& to) {
  kernels::image::resample(from.type(), from.bytes(), to.bytes(), {from.dims(), map.axis}, blends_of(options, map));
}

/// Cubic interpolation overshoots, so integers are clamped as well as rounded.
void round_into_range(Tensor& reals, ElementType type, bool truncates) {
  const bool is_signed = traits(type).kind == ElementKind::Signed;
  const double limit = std::ldexp(1.0, traits(type).bits - (is_signed ? 1 : 0));
  for (double& value : std::span(reals.data<double>(), reals.size())) {
    // A whole number that came out a hair too small must not lose 1.
    const double whole = truncates ? std::trunc(value * (1 + 0x1p-40)) : std::nearbyint(value);
    value = std::clamp(whole, is_signed ? -limit : 0, std::floor(limit * (1 - 0x1p-53)));
  }
}

void extrapolate(const AxisMap& map, float value, Tensor& result) {
  const Dims strides = strides_of(result.dims());
  Dims slab = result.dims();
  slab[map.axis] = 1;
  const size_t size = element_size(result.type());
  for (int64_t i = 0; i < map.output; ++i) {
    if (!map.is_outside(map.source(i, Coordinates::TfCrop))) continue;
    kernels::movement::copy_strided(scalar_tensor(result.type(), value).bytes(), Dims::filled(slab.size(), 0),
                                    result.bytes() + static_cast<size_t>(i * strides[map.axis]) * size, strides, slab,
                                    size);
  }
}

/// The axes that change, in the order that does least work: those that shrink come first, and the innermost, which is
/// the dearest, is done when the data is smallest.
std::vector<AxisMap> axis_maps(const ResizeOptions& options, const Dims& axes, const Evaluation& c) {
  const Dims& dims = c.input(0).dims();
  const bool has_sizes = c.has(3) && c.input(3).size() > 0;
  const Tensor scales = has_sizes ? Tensor() : converted(c.input(2), ElementType::Float64);
  const Tensor region =
      options.coordinates == Coordinates::TfCrop && c.has(1) ? converted(c.input(1), ElementType::Float64) : Tensor();
  if (region.size() > 0) check_count("roi", region.size(), 2 * axes.size());

  std::vector<AxisMap> maps;
  size_t shrinking = 0;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const size_t i = std::ranges::find(axes, static_cast<int64_t>(axis)) - axes.begin();
    if (i == axes.size()) continue;
    const int64_t output = c.output().dims()[axis];
    AxisMap map = {axis, dims[axis], output, {static_cast<double>(output), static_cast<double>(dims[axis])}};
    if (map.input == 0) reject("axis {} is empty, so it cannot be resized to {}", axis, output);
    if (!has_sizes) map.scale = {scales.data<double>()[i], 1};
    if (has_sizes && options.aspect != Aspect::Stretch) map.scale = common_ratio(options.aspect, dims, axes, c.ints(3));
    if (region.size() > 0) {
      map.start = region.data<double>()[i];
      map.end = region.data<double>()[i + axes.size()];
    }
    const bool is_cropped = map.start != 0 || map.end != 1;
    if (map.scale.value() == 1 && (!is_cropped || options.site.differs("onnxruntime does not crop an axis of scale 1")))
      continue;
    map.has_whole_extent = map.scaled_extent() != static_cast<double>(output) && aligns_whole_size(options);
    maps.insert(maps.begin() + static_cast<ptrdiff_t>(shrinking), map);
    if (output < map.input) ++shrinking;
  }
  return maps;
}

/// The bilinear resizing of a picture of bytes, which would be eight times as large in float64. False for any other.
bool resize_picture(const ResizeOptions& options, const std::vector<AxisMap>& maps, const Tensor& input,
                    Tensor& result) {
  if (result.type() != ElementType::Uint8 || options.mode != Interpolation::Linear || options.antialias ||
      maps.size() != 2)
    return false;
  const bool is_ordered = maps[0].axis < maps[1].axis;
  const AxisMap &down = maps[is_ordered ? 0 : 1], &across = maps[is_ordered ? 1 : 0];
  if (across.axis != down.axis + 1) return false;
  kernels::image::resample_bytes(input.data<uint8_t>(), result.data<uint8_t>(), input.dims(), down.axis,
                                 blends_of(options, down), blends_of(options, across), options.truncates);
  return true;
}

void resize_by_axes(const ResizeOptions& options, const std::vector<AxisMap>& maps, const Tensor& input,
                    Tensor& result) {
  const bool is_nearest = options.mode == Interpolation::Nearest;
  const bool is_rounded = !is_nearest && !is_float(result.type());
  const ElementType type = is_nearest ? result.type() : compute_type(is_rounded ? ElementType::Float64 : result.type());
  Tensor data = converted(input, type);
  Scratch scratch;
  for (const AxisMap& map : maps) {
    Dims dims = data.dims();
    dims[map.axis] = map.output;
    const bool is_final = &map == &maps.back() && type == result.type();
    Tensor next =
        is_final ? result
                 : Tensor(type, dims, scratch.take<std::byte>(checked_mul(element_count(dims), element_size(type))));
    (is_nearest ? pick_nearest : interpolate)(options, map, data, next);
    data = std::move(next);
  }
  if (is_rounded) round_into_range(data, result.type(), options.truncates);
  if (type != result.type()) convert_into(data, result);
}

}  // namespace

const char* to_text(Interpolation mode) {
  constexpr std::array kNames = {"nearest", "linear", "cubic"};
  return kNames[static_cast<size_t>(mode)];
}

double filter_weight(Interpolation mode, double distance, double cubic_a) {
  const double x = std::abs(distance);
  if (mode == Interpolation::Linear) return std::max(1 - x, 0.0);
  if (x <= 1) return (x - 1) * (((cubic_a + 2) * x - 1) * x - 1);
  return x < 2 ? cubic_a * (x - 1) * (x - 2) * (x - 2) : 0;
}

Dims Resize::axes(size_t rank) const {
  return options.axes.empty() ? Dims::iota(rank) : normalize_axes(options.axes, rank);
}

void Resize::infer(Inference& c) const {
  const ElementType element = options.mode == Interpolation::Nearest ? c.element(0) : c.expect_number(0);
  c.set(0, element);
  if (c.has(2)) c.expect_float(2);
  if (c.has(3)) c.expect_integer(3);
  if (!c.ranks_known()) return;
  // Opset 11 leaves the scales out by making them empty.
  const int64_t scale_count = c.has(2) ? product_of_dims(c.dims(2)) : 0;
  const int64_t size_count = c.has(3) ? product_of_dims(c.dims(3)) : 0;
  if (scale_count > 0 && size_count > 0) reject("it has both scales and sizes");
  if (scale_count == 0 && size_count == 0) reject("it has neither scales nor sizes");

  const Dims& from = c.dims(0);
  const Dims resized = axes(from.size());
  Dims dims = from;
  for (const int64_t axis : resized) dims[static_cast<size_t>(axis)] = kUnknownDim;
  if (const std::optional<Dims> sizes = size_count > 0 ? c.shape_in(3) : std::nullopt) {
    check_count("sizes", sizes->size(), resized.size());
    const bool is_stretched = options.aspect == Aspect::Stretch;
    if (is_stretched || (all_known(*sizes) && all_known(from.permuted(resized)))) {
      const Ratio ratio = is_stretched ? Ratio{1, 1} : common_ratio(options.aspect, from, resized, *sizes);
      for (size_t i = 0; i < resized.size(); ++i) {
        const auto axis = static_cast<size_t>(resized[i]);
        dims[axis] =
            is_stretched ? (*sizes)[i] : whole_size(static_cast<double>(from[axis]) * ratio.to / ratio.from + 0.5);
      }
    }
  } else if (const Tensor given = scale_count > 0 ? c.value(2) : Tensor()) {
    check_count("scales", given.size(), resized.size());
    const Tensor scales = converted(given, ElementType::Float64);
    for (size_t i = 0; i < resized.size(); ++i) {
      const auto axis = static_cast<size_t>(resized[i]);
      const double scale = scales.data<double>()[i];
      dims[axis] = scaled_dim(from[axis], scale);
      // This warns at import of what a run may meet.
      if (std::fmod(scale * static_cast<double>(is_known(from[axis]) ? from[axis] : 1), 1) != 0)
        aligns_whole_size(options);
    }
  }
  c.set(0, element, std::move(dims));
}

void Resize::eval(Evaluation& c) const {
  Tensor& result = c.output();
  const std::vector<AxisMap> maps = axis_maps(options, axes(result.rank()), c);
  const bool is_copy =
      maps.empty() || (result.dims() == c.input(0).dims() &&
                       options.site.differs("onnxruntime copies an input whose shape does not change"));
  if (is_copy) return result.assign(c.input(0).bytes());

  if (!resize_picture(options, maps, c.input(0), result)) resize_by_axes(options, maps, c.input(0), result);
  if (options.coordinates != Coordinates::TfCrop) return;
  for (const AxisMap& map : maps) extrapolate(map, options.extrapolation, result);
}

void Resize::describe(Attributes& attributes) const {
  const auto name = [](std::initializer_list<const char*> names, auto choice) {
    return names.begin()[static_cast<size_t>(choice)];
  };
  attributes.add("mode", options.mode).add("coordinates", name(ResizeOptions::kCoordinateNames, options.coordinates));
  if (options.mode == Interpolation::Nearest && options.rounding != Rounding::Legacy) {
    attributes.add("rounding", name(ResizeOptions::kRoundingNames, options.rounding));
  }
  if (options.mode == Interpolation::Cubic) attributes.add("cubic_a", options.cubic_a);
  if (options.coordinates == Coordinates::TfCrop) attributes.add("extrapolation", options.extrapolation);
  if (options.aspect != Aspect::Stretch) attributes.add("aspect", name(ResizeOptions::kAspectNames, options.aspect));
  if (!options.axes.empty()) attributes.add("axes", options.axes);
  attributes.flag("antialias", options.antialias).flag("exclude_outside", options.exclude_outside);
}

OpPtr Resize::for_transposed(const Dims& order) const {
  ResizeOptions moved = options;
  moved.axes = inverse_order(order).permuted(axes(order.size()));
  return resize_op(std::move(moved));
}

OpPtr resize_op(ResizeOptions options) { return make_op<Resize>(std::move(options)); }

}  // namespace onnxlens
