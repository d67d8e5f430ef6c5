#include "ops/nn/norm.h"

#include <cmath>

#include "ir/convert.h"
#include "kernels/reduce/norm.h"
#include "ops/math/elementwise.h"

namespace onnxlens {
namespace {

/// Takes the sizes, epsilon and statistics from `norm`.
void normalize_doubles(const kernels::reduce::RowNorm& norm, const double* in, double* out) {
  const auto length = static_cast<double>(norm.length);
  for (size_t row = 0; row < norm.rows; ++row, in += norm.length, out += norm.length) {
    double mean = 0;
    for (size_t i = 0; norm.centered && i < norm.length; ++i) mean += in[i];
    mean /= length;
    double squares = 0;
    for (size_t i = 0; i < norm.length; ++i) squares += (in[i] - mean) * (in[i] - mean);
    const double factor = 1 / std::sqrt(squares / length + norm.epsilon);
    for (size_t i = 0; i < norm.length; ++i) out[i] = (in[i] - mean) * factor;
    if (norm.means) norm.means[row] = static_cast<float>(mean);
    if (norm.inverse_deviations) norm.inverse_deviations[row] = static_cast<float>(factor);
  }
}

/// Each of a vector's values as many times in a row as makes `count`.
Tensor repeated_to(const Tensor& vector, size_t count) {
  if (vector.size() == count) return vector;
  Tensor result(vector.type(), {static_cast<int64_t>(count)});
  const size_t size = element_size(vector.type());
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(result.bytes() + i * size, vector.bytes() + i / (count / vector.size()) * size, size);
  }
  return result;
}

}  // namespace

void LayerNorm::infer(Inference& c) const {
  c.expect_float(0);
  c.set_like(0, 0, c.common_element_of_all());
  Type statistics = Type::tensor(ElementType::Float32);
  if (c.has_rank(0)) {
    Dims dims = c.dims(0);
    for (const size_t operand : {1, 2}) {
      if (c.has(operand) && conflict(broadcast_dims(dims, c.dims(operand)), dims)) {
        reject("{} has shape {}, but the data has shape {}", c.name(operand), shape_text(c.dims(operand)),
               shape_text(dims));
      }
    }
    std::fill(dims.begin() + normalize_axis(axis, dims.size()), dims.end(), 1);
    statistics = Type::tensor(ElementType::Float32, std::move(dims));
  }
  c.set(1, statistics);
  c.set(2, statistics);
}

void LayerNorm::eval(Evaluation& c) const {
  const Tensor& input = c.input(0);
  Tensor& output = c.output();
  const size_t first = normalize_axis(axis, input.rank());
  kernels::reduce::RowNorm norm{
      .rows = element_count(input.dims(), 0, first),
      .length = element_count(input.dims(), first),
      .input = input.data<float>(),
      .output = output.data<float>(),
      .epsilon = epsilon,
      .centered = centered,
      .means = c.output_count() > 1 ? c.output(1).data<float>() : nullptr,
      .inverse_deviations = c.output_count() > 2 ? c.output(2).data<float>() : nullptr,
  };
  const auto is_one_row = [&](size_t operand) {
    if (!c.has(operand)) return true;
    const Tensor& tensor = c.input(operand);
    const size_t leading = tensor.rank() - std::min(tensor.rank(), input.rank() - first);
    return tensor.size() == norm.length && element_count(tensor.dims(), 0, leading) == 1;
  };
  if (input.type() == ElementType::Float64) {
    normalize_doubles(norm, input.data<double>(), output.data<double>());
  } else if (is_one_row(1) && is_one_row(2)) {
    norm.scale = c.has(1) ? c.input(1).data<float>() : nullptr;
    norm.bias = c.has(2) ? c.input(2).data<float>() : nullptr;
    return normalize_rows(norm);
  } else {
    normalize_rows(norm);
  }
  if (c.has(1)) output.assign(apply(Binary(BinaryFunction::Mul), {output, c.input(1)}).bytes());
  if (c.has(2)) output.assign(apply(Binary(BinaryFunction::Add), {output, c.input(2)}).bytes());
}

void LayerNorm::describe(Attributes& attributes) const { attributes.add("axis", axis).add("epsilon", epsilon); }

void GroupNorm::infer(Inference& c) const {
  c.expect_float(0);
  c.expect_rank(0, 2, SIZE_MAX);
  c.set_like(0, 0, c.common_element_of_all());
  const int64_t channels = c.has_rank(0) ? c.dims(0)[options.channels_last ? c.rank(0) - 1 : 1] : kUnknownDim;
  if (options.groups != 0 && is_known(channels) && channels % options.groups != 0) {
    reject("{} has {} channels, which do not divide into {} groups", c.name(0), channels, options.groups);
  }
  for (const size_t operand : {1, 2}) {
    if (c.dims(operand) != Dims{options.groups} || !options.may_scale_by_group) c.expect_dims(operand, {channels});
  }
}

void GroupNorm::eval(Evaluation& c) const {
  const Tensor& input = c.input(0);
  const auto batch = static_cast<size_t>(input.dims()[0]);
  const auto channels = static_cast<size_t>(input.dims()[options.channels_last ? input.rank() - 1 : 1]);
  const size_t pixels = input.size() / batch / channels;
  const size_t groups = options.groups == 0 ? channels : static_cast<size_t>(options.groups);
  const Tensor scale = repeated_to(c.input(1), channels);
  const Tensor bias = repeated_to(c.input(2), channels);
  if (input.type() == ElementType::Float32) {
    return kernels::reduce::normalize_groups({batch, channels, pixels, groups, options.channels_last,
                                              input.data<float>(), c.output().data<float>(), scale.data<float>(),
                                              bias.data<float>(), options.epsilon});
  }
  if (options.channels_last) reject("float64 data must have its channels first");
  auto* const out = c.output().data<double>();
  normalize_doubles({.rows = batch * groups, .length = channels / groups * pixels, .epsilon = options.epsilon},
                    input.data<double>(), out);
  for (size_t i = 0; i < input.size(); ++i) {
    out[i] = out[i] * scale.data<double>()[i / pixels % channels] + bias.data<double>()[i / pixels % channels];
  }
}

void GroupNorm::describe(Attributes& attributes) const {
  if (options.groups != 0) attributes.add("groups", options.groups);
  attributes.add("epsilon", options.epsilon).flag("channels_last", options.channels_last);
}

OpPtr layer_norm_op(int64_t axis, float epsilon, bool centered) { return make_op<LayerNorm>(axis, epsilon, centered); }
OpPtr group_norm_op(GroupNormOptions options) { return make_op<GroupNorm>(options); }

}  // namespace onnxlens
