#include "ops/quantized/quantize.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ir/convert.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/chain.h"
#include "kernels/int8/dynamic.h"

namespace onnxlens {
namespace {

using enum ElementType;

ElementType known_or(ElementType type, ElementType fallback) { return type == Unknown ? fallback : type; }
bool takes_a_byte(ElementType type) { return is_integer(type) && element_size(type) == 1; }

bool is_code_type(ElementType type) {
  return type == Unknown || (is_integer(type) && traits(type).bits <= 16) || (is_float(type) && traits(type).bits <= 8);
}

void check_parameters(const Inference& c, const Granularity& granularity) {
  c.expect_number(1);
  if (granularity.block_size < 0) reject("block_size is {}", granularity.block_size);
  if (!c.has_rank(1)) return;
  const Dims& scale = c.dims(1);
  const int64_t count = product_of_dims(scale);
  if (c.has(2) && c.has_rank(2) &&
      (count == 1 ? conflict(product_of_dims(c.dims(2)), 1) : is_known(count) && conflict(scale, c.dims(2)))) {
    reject("zero point {} has shape {}, but the scale has {}", c.name(2), shape_text(c.dims(2)), shape_text(scale));
  }
  if (count == 1 || !is_known(count)) return;
  if (granularity.is_per_tensor)
    reject("scale {} has shape {}, but must be a single value", c.name(1), shape_text(scale));
  if (!c.has_rank(0)) return;
  const size_t axis = normalize_axis(granularity.axis, c.rank(0));
  Dims expected = {c.dims(0)[axis]};
  if (granularity.block_size > 0) {
    expected = c.dims(0);
    expected[axis] = is_known(expected[axis]) ? ceil_div(expected[axis], granularity.block_size) : kUnknownDim;
  }
  c.expect_dims(1, expected);
}

void describe_granularity(const Granularity& granularity, Attributes& attributes) {
  if (!granularity.is_per_tensor) attributes.add("axis", granularity.axis);
  if (granularity.block_size > 0) attributes.add("block_size", granularity.block_size);
}

/// The elements as float32 in memory of their own, after rounding them to `precision`.
Tensor float_copy(const Tensor& tensor, ElementType precision) {
  Tensor copy(Float32, tensor.dims());
  convert_into(precision == Float32 ? tensor : converted(tensor, precision), copy);
  return copy;
}

/// How many consecutive elements share a scale, if the kernels for one scale are worth calling for each such run.
std::optional<size_t> run_of_one_scale(const Tensor& data, const Tensor& scale, const Granularity& granularity) {
  constexpr size_t kShortestRun = 16;
  if (scale.size() == 1) return data.size();
  const size_t run = element_count(data.dims(), normalize_axis(granularity.axis, data.rank()) + 1);
  return granularity.block_size == 0 && run >= kShortestRun ? std::optional(run) : std::nullopt;
}

/// Calls `visit` with the first element, the scale and the zero point of each run.
void for_each_scale(const Evaluation& c, size_t run,
                    FunctionRef<void(size_t first, float scale, int32_t zero_point)> visit) {
  const Tensor scales = converted(c.input(1), Float32);
  for (size_t first = 0, index = 0; first < c.input(0).size(); first += run, index = (index + 1) % scales.size())
    visit(first, scales.data<float>()[index], c.has(2) ? code_at(c.input(2), index) : 0);
}

/// Replaces each of the float32 `values` by `map(value, its parameter)`.
void map_with(Tensor& values, const Tensor& parameters, const Granularity& granularity,
              FunctionRef<float(float, float)> map) {
  const Tensor floats = converted(parameters, Float32);
  const auto* first = floats.data<float>();
  auto* value = values.data<float>();
  size_t outer = 1, length = 1, inner = values.size();
  if (floats.size() != 1) {
    const size_t axis = normalize_axis(granularity.axis, values.rank());
    outer = element_count(values.dims(), 0, axis);
    length = static_cast<size_t>(values.dims()[axis]);
    inner = element_count(values.dims(), axis + 1);
  }
  const auto block = static_cast<size_t>(floats.size() == 1 ? 0 : std::min<int64_t>(granularity.block_size, length));
  for (size_t o = 0; o < outer; ++o) {
    for (size_t index = 0; index < length; ++index) {
      const float* parameter = first + (block == 0 ? index : (o * ceil_div(length, block) + index / block) * inner);
      for (size_t i = 0; i < inner; ++i, ++value) *value = map(*value, parameter[block == 0 ? 0 : i]);
    }
  }
}

/// For scales that are not in blocks, and so broadcast.
void dequantize_by_chain(const Evaluation& c, const Granularity& granularity, Tensor& values) {
  const Tensor &codes = c.input(0), scales = converted(c.input(1), Float32);
  const Tensor zero_points = c.has(2) ? converted(c.input(2), Float32) : Tensor::zeros(Float32, scales.dims());
  Dims along;
  if (scales.size() != 1) {
    along = Dims::filled(codes.rank() - normalize_axis(granularity.axis, codes.rank()), 1);
    along[0] = static_cast<int64_t>(scales.size());
  }
  using Kind = ElementStep::Kind;
  constexpr uint8_t kFirstStep = ElementStep::kMostOperands;
  static constexpr ElementStep kSteps[] = {{Kind::Cast, Float32},
                                           {Kind::Binary, Float32, {kFirstStep, 2}, BinaryFunction::Sub},
                                           {Kind::Binary, Float32, {kFirstStep + 1, 1}, BinaryFunction::Mul}};
  const kernels::elementwise::BroadcastOperand operands[] = {{codes.bytes(), codes.type(), &codes.dims()},
                                                             {scales.bytes(), Float32, &along},
                                                             {zero_points.bytes(), Float32, &along}};
  kernels::elementwise::run_chain(kSteps, operands, values.bytes(), values.dims());
}

}  // namespace

CodeLimits code_limits(ElementType type) {
  const int32_t count = 1 << traits(type).bits;
  return traits(type).kind == ElementKind::Signed ? CodeLimits{-count / 2, count / 2 - 1} : CodeLimits{0, count - 1};
}

int32_t code_at(const Tensor& codes, size_t index) {
  return traits(codes.type()).kind == ElementKind::Signed ? codes.data<int8_t>()[index] : codes.data<uint8_t>()[index];
}

void Quantize::infer(Inference& c) const {
  c.expect_number(0);
  check_parameters(c, granularity);
  if (c.has(2) && options.to != Unknown) c.expect_one_of(2, {options.to});
  const ElementType type = known_or(options.to, c.has(2) ? c.element(2) : Uint8);
  if (!is_code_type(type)) reject("cannot quantise to {}", type);
  if (options.precision != Unknown && !is_float(options.precision))
    reject("precision is {}, which is no float type", options.precision);
  c.set_like(0, 0, type);
}

void Quantize::eval(Evaluation& c) const {
  const Tensor &data = c.input(0), &scale = c.input(1);
  Tensor& codes = c.output();
  const ElementType type = codes.type();
  const ElementType asked = known_or(options.precision, scale.type());
  const ElementType precision = asked == Float16 || asked == Bfloat16 ? asked : Float32;
  const std::optional<size_t> run = run_of_one_scale(data, scale, granularity);
  if (takes_a_byte(type) && run && precision == Float32) {
    const CodeLimits limits = code_limits(type);
    const Tensor floats = converted(data, Float32);
    return for_each_scale(c, *run, [&](size_t first, float step, int32_t zero_point) {
      kernels::int8::quantize(floats.data<float>() + first, *run, step, {zero_point, limits.lowest, limits.highest},
                              codes.data<uint8_t>() + first);
    });
  }

  Tensor values = float_copy(data, precision);
  map_with(values, converted(scale, precision), granularity, [](float x, float divisor) { return x / divisor; });
  if (precision != Float32) values = float_copy(values, precision);
  const Tensor zero_point = c.has(2) ? c.input(2) : Tensor::zeros(Float32, {});
  if (is_integer(type)) {
    const CodeLimits limits = code_limits(type);
    map_with(values, zero_point, granularity, [&](float x, float zero) {
      return std::min(static_cast<float>(limits.highest),
                      std::max(static_cast<float>(limits.lowest), std::nearbyint(x) + zero));
    });
  } else {
    // As in ONNX's reference, an 8-bit float keeps the sign of a zero and a 4-bit one does not.
    map_with(values, zero_point, granularity,
             [&](float x, float zero) { return zero == 0 && type != Float4e2m1 ? x : x + zero; });
  }
  kernels::elementwise::cast(values.bytes(), Float32, codes.bytes(), type, codes.size(),
                             {.saturate = options.saturate});
}

void Quantize::describe(Attributes& attributes) const {
  describe_granularity(granularity, attributes);
  if (options.precision != Unknown) attributes.add("precision", options.precision);
  if (!options.saturate) attributes.add("saturate", false);
}

void Dequantize::infer(Inference& c) const {
  const ElementType codes = c.common_element({0, 2});
  if (c.element(0) != Int32 && codes != Int32 && !is_code_type(codes))
    reject("{} is {}, which is no quantised type", c.name(0), codes);
  check_parameters(c, granularity);
  const ElementType type = known_or(to, c.expect_float(1) == Float8e8m0 ? Float32 : c.element(1));
  if (type != Unknown && !is_float(type)) reject("cannot dequantise to {}", type);
  c.set_like(0, 0, type);
}

void Dequantize::eval(Evaluation& c) const {
  const Tensor &codes = c.input(0), &scale = c.input(1);
  Tensor& result = c.output();
  Tensor values = result.type() == Float32 ? result : Tensor(Float32, codes.dims());
  const std::optional<size_t> run = run_of_one_scale(codes, scale, granularity);
  if (takes_a_byte(codes.type()) && run) {
    const bool is_signed = traits(codes.type()).kind == ElementKind::Signed;
    for_each_scale(c, *run, [&](size_t first, float step, int32_t zero_point) {
      kernels::int8::dequantize(codes.data<uint8_t>() + first, *run, step, {is_signed, zero_point},
                                values.data<float>() + first);
    });
  } else if (granularity.block_size == 0) {
    dequantize_by_chain(c, granularity, values);
  } else {
    convert_into(codes, values);
    if (c.has(2)) map_with(values, c.input(2), granularity, [](float x, float zero) { return x - zero; });
    map_with(values, scale, granularity, [](float x, float factor) { return x * factor; });
  }
  if (result.type() != Float32) convert_into(values, result);
}

void Dequantize::describe(Attributes& attributes) const { describe_granularity(granularity, attributes); }

void QuantizationRange::infer(Inference& c) const {
  c.expect_one_of(0, {Float32});
  c.set(0, Float32, {});
  c.set(1, Uint8, {});
}

void QuantizationRange::eval(Evaluation& c) const {
  const auto [scale, zero_point] = kernels::int8::dynamic_scale(c.input(0).data<float>(), c.input(0).size());
  *c.output(0).data<float>() = scale;
  *c.output(1).data<uint8_t>() = zero_point;
}

OpPtr quantize_op(Granularity granularity, QuantizeOptions options) { return make_op<Quantize>(granularity, options); }
OpPtr dequantize_op(Granularity granularity, ElementType to) { return make_op<Dequantize>(granularity, to); }

}  // namespace onnxlens
