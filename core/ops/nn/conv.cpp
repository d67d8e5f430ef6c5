#include "ops/nn/conv.h"

#include "base/parallel.h"
#include "base/scratch.h"
#include "ir/constant.h"
#include "ir/convert.h"
#include "kernels/conv/conv.h"
#include "kernels/gemm/gemm.h"

namespace onnxlens {
namespace {

size_t packed_floats(const ConvOptions& options, const Dims& weights) {
  const kernels::conv::Filter filter = filter_of(options, weights);
  return options.window.transposed ? transposed_packed_size(filter, weights.back()) : packed_size(filter);
}

void pack_weights(const ConvOptions& options, const Tensor& weights, float* packed) {
  const kernels::conv::Filter filter = filter_of(options, weights.dims());
  if (!options.window.transposed) return pack_filter(filter, weights.data<float>(), packed);
  pack_transposed_filter(filter, weights.dims().back(), weights.data<float>(), packed);
}

bool divides_into_groups(const ConvOptions& options, int64_t channels) {
  return options.groups > 0 && (!is_known(channels) || channels % options.groups == 0);
}

class Conv final : public PlainProduct {
 public:
  explicit Conv(ConvOptions options)
      : PlainProduct(OpKind::Conv, options.window.transposed ? "ConvTranspose" : "Conv") {
    convolution = std::move(options);
  }
  void infer(Inference& c) const override;

 private:
  Product* copy() const override { return new Conv(*this); }
  Dims product_dims(const Dims& data, const Dims& weights) const override;
  Tensor pack(Preparation& c) const override;
  void multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                Tensor& product) const override;
  /// In float64 or a 64-bit integer type.
  void multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const;
};

}  // namespace

kernels::conv::Filter filter_of(const ConvOptions& options, const Dims& weights) {
  kernels::conv::Filter filter{static_cast<size_t>(options.groups), static_cast<size_t>(weights[1]),
                               static_cast<size_t>(weights[0] / options.groups), element_count(weights, 2)};
  if (options.window.transposed) std::swap(filter.group_inputs, filter.group_outputs);
  return filter;
}

void spend_on_conv(const ConvOptions& options, const Tensor& data, const Dims& weights, const Tensor& result,
                   bool is_vectorised) {
  const size_t sums = (options.window.transposed ? data : result).size();
  spend_on_sums(sums, weights[0], product_of_dims(weights, 1), is_vectorised);
}

Dims conv_dims(const ConvOptions& options, const Dims& data, const Dims& weights) {
  const WindowOptions& window = options.window;
  Dims kernel = weights.slice(2);
  if (!window.kernel.empty()) {
    if (conflict(kernel, window.kernel))
      reject("kernel_shape is {}, but the weight has shape {}", window.kernel, shape_text(weights));
    kernel = window.kernel;
  }
  return window.output_dims(data, kernel, window.transposed ? multiply_dims(weights[1], options.groups) : weights[0]);
}

std::optional<Dims> infer_conv_dims(const ConvOptions& options, const Inference& c, size_t data, size_t weights) {
  c.expect_rank(weights, 3, SIZE_MAX);
  if (c.has_rank(data) && (c.rank(data) < 3 || (c.has_rank(weights) && c.rank(data) != c.rank(weights)))) {
    reject("{} has rank {}, but must have the weight's rank, which is at least 3", c.name(data), c.rank(data));
  }
  if (!c.has_rank(data) && !c.has_rank(weights)) return std::nullopt;
  const Dims unknown = Dims::filled(std::max(c.rank(data), c.rank(weights)), kUnknownDim);
  const Dims& x = c.has_rank(data) ? c.dims(data) : unknown;
  const Dims& w = c.has_rank(weights) ? c.dims(weights) : unknown;
  if (!divides_into_groups(options, w[0])) {
    reject("the weight has shape {}, which does not divide into {} groups", shape_text(w), options.groups);
  }
  const int64_t channels = options.window.transposed ? w[0] : multiply_dims(w[1], options.groups);
  if (conflict(channels, x.back())) reject("weight has {} input channels, {} has {}", channels, c.name(data), x.back());
  return conv_dims(options, x, w);
}

void Conv::infer(Inference& c) const {
  c.expect_float(0);
  c.expect_float(1);
  const ElementType element = c.common_element_of_all();
  std::optional<Dims> dims = infer_conv_dims(*convolution, c, kData, kWeights);
  if (!dims) return c.set(0, element);
  if (c.has(kBias)) c.expect_dims(kBias, {dims->back()});
  if (c.has(kResidual)) return set_result(c, element, std::move(*dims));
  c.set(0, element, std::move(*dims));
}

Dims Conv::product_dims(const Dims& data, const Dims& weights) const { return conv_dims(*convolution, data, weights); }

void Conv::multiply(const Evaluation& c, const Prepared& prepared, const kernels::gemm::Epilogue& fused,
                    Tensor& product) const {
  const Tensor &a = c.input(kData), &b = c.input(kWeights), &packed = prepared.packed;
  if (product.type() != ElementType::Float32)
    return multiply_plainly(converted(a, product.type()), converted(b, product.type()), product);
  const ConvOptions& options = *convolution;
  if (b.size() == 0) {
    const auto columns = static_cast<size_t>(product.dims().back());
    return kernels::gemm::multiply({.rows = product.size() / columns,
                                    .columns = columns,
                                    .c = product.data<float>(),
                                    .c_stride = columns,
                                    .epilogue = fused});
  }
  spend_on_conv(options, a, b.dims(), product);
  Scratch scratch;
  const auto* weights = packed.data<float>();
  if (!packed) {
    auto* const room = scratch.take<float>(packed_floats(options, b.dims()));
    pack_weights(options, b, room);
    weights = room;
  }
  const kernels::conv::Convolution call{filter_of(options, b.dims()),
                                        options.window.resolve(a.dims(), b.dims().slice(2), scratch),
                                        static_cast<size_t>(a.dims()[0]),
                                        a.data<float>(),
                                        weights,
                                        product.data<float>(),
                                        fused,
                                        prepared.algorithms == Algorithms::Fastest};
  (options.window.transposed ? kernels::conv::convolve_transposed : kernels::conv::convolve)(call);
}

void Conv::multiply_plainly(const Tensor& a, const Tensor& b, Tensor& product) const {
  if (a.size() == 0 || b.size() == 0) return;
  const ConvOptions& options = *convolution;
  spend_on_conv(options, a, b.dims(), product, false);
  Scratch scratch;
  const kernels::window::Window window = options.window.resolve(a.dims(), b.dims().slice(2), scratch);
  const bool transposed = options.window.transposed;
  const size_t taps = window.taps();
  // A window's pixel has the weight's first axis as channels, and the pixels under it have the second, once a group.
  const auto first = static_cast<size_t>(b.dims()[0]);
  const auto second = static_cast<size_t>(b.dims()[1]);
  const auto groups = static_cast<size_t>(options.groups);
  const ThreadScope one_writer(transposed ? 1 : thread_count());
  for_each_run(window, a.dims()[0], 1, [&](const kernels::window::PixelRun& run) {
    for (size_t pixel = 0; pixel < run.pixels; ++pixel) {
      for (const kernels::window::Tap& tap : run.taps) {
        for (size_t pair = 0; pair < first * second; ++pair) {
          const size_t group = pair / second / (first / groups);
          const size_t own = (run.output + pixel) * first + pair / second;
          const size_t under =
              ((tap.input + pixel * window.axes.back().stride) * groups + group) * second + pair % second;
          product.data<double>()[transposed ? under : own] +=
              a.data<double>()[transposed ? own : under] * b.data<double>()[pair * taps + tap.weight];
        }
      }
    }
  });
}

Tensor Conv::pack(Preparation& c) const {
  if (!can_pack(c)) return {};
  const ConvOptions& options = *convolution;
  // Inside a region, a node that inference refused is still prepared.
  const Dims& dims = c.constant(kWeights)->dims();
  if (dims.size() < 3 || !divides_into_groups(options, dims[0])) return {};
  return c.pack(kWeights, format("{} in {} groups", name(), options.groups), [&](const Tensor& stored) {
    Tensor packed(ElementType::Float32, {static_cast<int64_t>(packed_floats(options, dims))});
    pack_weights(options, converted(stored, ElementType::Float32), packed.data<float>());
    return packed;
  });
}

OpPtr conv_op(ConvOptions options) { return make_op<Conv>(std::move(options)); }

}  // namespace onnxlens
