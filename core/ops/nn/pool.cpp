#include "ops/nn/pool.h"

#include <cmath>

#include "base/scratch.h"
#include "base/work.h"
#include "ir/convert.h"
#include "kernels/int8/conv.h"
#include "kernels/movement/gather.h"
#include "kernels/movement/strided.h"
#include "kernels/window/pool.h"
#include "ops/shape/transpose.h"

namespace onnxlens {
namespace {

const char* pool_name(Pooling pooling) {
  if (pooling == Pooling::Max) return "MaxPool";
  return pooling == Pooling::Sum ? "SumPool" : "AveragePool";
}

size_t column_major_pixel(const kernels::window::Window& window, size_t pixel) {
  size_t index = 0;
  for (size_t axis = window.axes.size(); axis-- > 0;) {
    const size_t size = window.axes[axis].input;
    index = index * size + pixel % size;
    pixel /= size;
  }
  return index;
}

/// The pixel of the first tap that holds NaN, or else the largest value. There is at least one tap.
size_t place_of_largest(std::span<const kernels::window::Tap> taps, const double* values, size_t stride) {
  size_t best = taps[0].input;
  double largest = -INFINITY;
  for (const kernels::window::Tap& tap : taps) {
    const double x = values[tap.input * stride];
    if (std::isnan(x)) return tap.input;
    // Written as arithmetic, the choice is no branch to mispredict.
    best += (tap.input - best) & -static_cast<size_t>(x > largest);
    largest = __builtin_elementwise_maximum(largest, x);
  }
  return best;
}

/// For float64 and for indices, which may be null.
void pool_plainly(const Pool& op, const kernels::window::Window& window, const Tensor& input, double* output,
                  int64_t* indices) {
  const auto channels = static_cast<size_t>(input.dims().back());
  const size_t pixels = window.input_pixels();
  const bool is_max = op.pooling == Pooling::Max;
  for_each_run(window, input.dims()[0], 1, [&](const kernels::window::PixelRun& run) {
    const double divisor = pool_divisor(op.pooling, run);
    const size_t image = run.output / window.output_pixels();
    for (size_t i = 0, to = run.output * channels; i < run.pixels; ++i) {
      const size_t shift = i * window.axes.back().stride;
      for (size_t channel = 0; channel < channels; ++channel, ++to) {
        const double* const first = input.data<double>() + shift * channels + channel;
        if (!is_max) {
          double sum = 0;
          for (const kernels::window::Tap& tap : run.taps) sum += first[tap.input * channels];
          output[to] = sum / divisor;
        } else if (run.taps.empty()) {
          output[to] = -INFINITY;
          if (indices) indices[to] = -1;
        } else {
          const size_t best = place_of_largest(run.taps, first, channels), pixel = best + shift - image * pixels;
          output[to] = first[best * channels];
          if (indices)
            indices[to] =
                (image * channels + channel) * pixels + (op.column_major ? column_major_pixel(window, pixel) : pixel);
        }
      }
    }
  });
}

class MaxUnpool final : public Op {
 public:
  explicit MaxUnpool(WindowOptions window) : Op("MaxUnpool", kWidensFloats), window_(std::move(window)) {}

  void infer(Inference& c) const override {
    const ElementType element = c.expect_float(0);
    const size_t rank = window_.kernel.size() + 2;
    c.expect_rank(0, std::max<size_t>(rank, 3), rank);
    c.expect_one_of(1, {ElementType::Int64});
    if (c.has_rank(0)) c.expect_dims(1, c.dims(0));
    const Dims natural = natural_dims(c.has_rank(0) ? c.dims(0) : Dims::filled(rank, kUnknownDim));
    if (!c.has(2)) return c.set(0, element, natural);
    c.expect_integer(2);
    const Dims dims = c.shape_in(2).value_or(Dims::filled(rank, kUnknownDim));
    bool fits = dims.size() == rank;
    for (size_t axis = 0; fits && axis < rank; ++axis)
      fits = !conflict(dims[axis], natural[axis]) || (axis > 1 && dims[axis] > natural[axis]);
    if (!fits) reject("output_shape is {}, but must hold {}", shape_text(dims), shape_text(natural));
    if (conflict(dims, natural))
      window_.site.differs("onnxruntime counts the indices in output_shape, as PyTorch does");
    c.set(0, element, dims);
  }

  void eval(Evaluation& c) const override {
    const Tensor& values = c.input(0);
    const size_t size = element_size(values.type());
    Tensor& output = c.output();
    std::memset(output.bytes(), 0, output.byte_size());
    const Dims dims = window_.site.follows_onnxruntime() ? output.dims() : natural_dims(values.dims());
    Tensor natural = dims == output.dims() ? output : Tensor::zeros(values.type(), dims);
    Scratch scratch;
    const std::span places(scratch.take<uint32_t>(static_cast<int64_t>(values.size())), values.size());
    const auto* index = c.input(1).data<int64_t>();
    const auto count = static_cast<int64_t>(natural.size());
    for (uint32_t& place : places) {
      if (*index < 0 || *index >= count) reject("index {} is outside {}", *index, natural);
      place = static_cast<uint32_t>(*index++);
    }
    kernels::movement::scatter(values.bytes(), natural.bytes(), places, size);
    if (dims == output.dims()) return;
    kernels::movement::copy_strided(natural.bytes(), strides_of(natural.dims()), output.bytes(),
                                    strides_of(output.dims()), natural.dims(), size);
  }

  void describe(Attributes& attributes) const override { window_.describe(attributes); }

 private:
  /// The shape that the indices count in. A larger output is padded at its ends.
  Dims natural_dims(const Dims& input) const {
    const Dims order = channels_last_order(input.size());
    return window_.output_dims(input.permuted(order), window_.kernel, input[1]).permuted(inverse_order(order));
  }

  WindowOptions window_;
};

}  // namespace

Pool::Pool(Pooling pooling, WindowOptions window, bool column_major)
    : Op(kKind, pool_name(pooling), kWidensFloats),
      pooling(pooling),
      window(std::move(window)),
      column_major(column_major) {}

Dims Pool::kernel_for(const Dims& input) const {
  return window.kernel.empty() ? input.slice(1, input.size() - 1) : window.kernel;
}

void Pool::infer(Inference& c) const {
  const bool is_bytes = is_integer(c.element(0)) && element_size(c.element(0)) == 1;
  const ElementType element = pooling == Pooling::Max && is_bytes ? c.element(0) : c.expect_float(0);
  Type type = Type::tensor(element);
  if (c.has_rank(0) || !window.kernel.empty()) {
    const Dims input = c.has_rank(0) ? c.dims(0) : Dims::filled(window.kernel.size() + 2, kUnknownDim);
    if (input.size() < 3) reject("{} has rank {}, but must have at least 3", c.name(0), input.size());
    Dims dims = window.output_dims(input, kernel_for(input), input.back());
    if (window.kernel.empty()) std::fill(dims.begin() + 1, dims.end() - 1, 1);
    type = Type::tensor(element, std::move(dims));
  }
  c.set(0, type);
  type.element = ElementType::Int64;
  c.set(1, type);
}

void Pool::eval(Evaluation& c) const {
  const Dims& dims = c.input(0).dims();
  Scratch scratch;
  const kernels::window::Window resolved = window.resolve(dims, kernel_for(dims), scratch);
  const bool is_plain = c.output_count() > 1 || c.output().type() == ElementType::Float64;
  double taps = 1;
  for (const kernels::window::WindowAxis& axis : resolved.axes) taps *= std::min(axis.kernel, axis.input);
  const double step = is_plain || dims.back() < 4 ? kScalarStep : kByteStep;
  spend_work(static_cast<double>(c.output().size()) * taps * step);
  if (!is_plain && is_integer(c.output().type())) {
    return kernels::int8::pool_largest_codes(resolved, dims[0], dims.back(),
                                             traits(c.output().type()).kind == ElementKind::Signed,
                                             c.input(0).data<uint8_t>(), c.output().data<uint8_t>());
  }
  const Tensor input = converted(c.input(0), is_plain ? ElementType::Float64 : ElementType::Float32);
  Tensor result = input.type() == c.output().type() ? c.output() : Tensor(input.type(), c.output().dims());
  if (is_plain) {
    pool_plainly(*this, resolved, input, result.data<double>(),
                 c.output_count() > 1 ? c.output(1).data<int64_t>() : nullptr);
  } else {
    kernels::window::pool(pooling, resolved, dims[0], dims.back(), input.data<float>(), result.data<float>());
  }
  if (result.type() != c.output().type()) convert_into(result, c.output());
}

void Pool::describe(Attributes& attributes) const {
  window.describe(attributes);
  attributes.flag("global", window.kernel.empty())
      .flag("count_include_pad", pooling == Pooling::PaddedAverage)
      .flag("column_major", column_major);
}

OpPtr pool_op(Pooling pooling, WindowOptions window, bool column_major) {
  return make_op<Pool>(pooling, std::move(window), column_major);
}

OpPtr max_unpool_op(WindowOptions window) {
  window.transposed = true;
  return make_op<MaxUnpool>(std::move(window));
}

}  // namespace onnxlens
