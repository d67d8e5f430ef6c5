// Normalisations, and the softmax family.
#include "ops/nn/norm.h"

#include "onnx/converters/expression.h"
#include "ops/math/reduce.h"
#include "ops/nn/pool.h"
#include "ops/nn/softmax.h"
#include "ops/shape/view.h"

namespace onnxlens::onnx {
namespace {

using enum UnaryFunction;

float epsilon_of(OnnxNode& node) { return node.get_float("epsilon", 1e-5F); }

Expr mean_over(Expr x, const Dims& axes, bool keep_dims = true) {
  return x.reduce(ReduceFunction::Mean, axes, keep_dims);
}

/// As [batch, channels, pixels], whatever its rank.
Expr with_pixels_merged(Expr x) { return x->type.dims.size() == 1 ? x.unsqueeze({1, 2}) : x.reshape({0, 0, -1}); }

bool is_training(OnnxNode& node) {
  if (node.opset() >= 14) return node.get_flag("training_mode");
  // Exporters left `is_test` out of models for inference, which the lack of further outputs also marks.
  const bool is_test = node.opset() >= 7 || node.get_flag("is_test", true);
  return !is_test || node.output_count() > 1;
}

void batch_norm(OnnxNode& node) {
  node.ignore("consumed_inputs");
  const bool per_channel = node.opset() >= 9 || node.get_flag("spatial", true);
  const float momentum = node.get_float("momentum", 0.9F);
  const Expr x = operand(node, 0).widened();
  const auto parameter = [&](size_t index) {
    const Type& type = node.input(index)->type;
    const Dims& data = x->type.dims;
    if (per_channel && type.has_rank && data.size() > 1 && conflict(type.dims, Dims{data[1]})) {
      reject("input {q} has shape {}, but the data has {} channels", node.input(index)->name, shape_text(type.dims),
             data[1]);
    }
    // Otherwise one channel would broadcast against any number.
    const bool is_unchecked = per_channel && (!x->type.has_rank || (data.size() > 1 && !is_known(data[1])));
    return (is_unchecked ? operand(node, index).reshape(x.shape(1, 2)) : operand(node, index)).cast_like(x);
  };
  Expr mean = parameter(3);
  Expr variance = parameter(4);
  if (is_training(node)) {
    const Expr samples = per_channel ? with_pixels_merged(x) : x;
    const Dims axes = per_channel ? Dims{0, 2} : Dims{0};
    const Expr batch_mean = mean_over(samples, axes);
    const Expr centered = samples - batch_mean;
    const Expr statistics[] = {batch_mean.squeeze(axes), mean_over(centered * centered, axes, false)};
    for (size_t i = 0; i < 2; ++i) {
      const Expr running = (i == 0 ? mean : variance) * momentum + statistics[i] * (1.0 - momentum);
      node.set_output(1 + i, running.cast_like(node.input(3)));
      if (node.opset() < 14) node.set_output(3 + i, statistics[i].cast_like(node.input(3)));
    }
    mean = statistics[0];
    variance = statistics[1];
  } else if (node.output_count() > 1) {
    reject("running statistics are outputs only when training_mode is 1");
  }
  const Expr factor = parameter(1) / (variance + epsilon_of(node)).apply(Sqrt);
  const Expr shift = parameter(2) - mean * factor;
  const auto aligned = [&](Expr vector) {
    const size_t rank = x->type.dims.size();
    // Without the data as an operand, the result is a constant that can be folded into a convolution.
    if (per_channel && x->type.has_rank) return rank > 2 ? vector.unsqueeze(Dims::iota(rank - 1).slice(1)) : vector;
    return vector.then(align_op(1), {x});
  };
  node.set_output((x * aligned(factor) + aligned(shift)).cast_like(node.input(0)));
}

void instance_norm(OnnxNode& node) {
  node.ignore("consumed_inputs");
  node.become(group_norm_op({0, epsilon_of(node)}), {node.input(0), node.input(1), node.input(2)});
}

void group_norm(OnnxNode& node) {
  node.ignore("stash_type");
  const int64_t groups = node.get_int("num_groups");
  if (groups < 1) reject("num_groups is {}, but must be positive", groups);
  node.become(group_norm_op({groups, epsilon_of(node), node.opset() < 21}),
              {node.input(0), node.input(1), node.input(2)});
}

void layer_norm(OnnxNode& node) {
  const ElementType stash = node.get_element_type("stash_type", ElementType::Float32);
  const Node* norm = node.builder().emit_node(layer_norm_op(node.get_int("axis", -1), epsilon_of(node)),
                                              {node.input(0), node.input(1), node.optional_input(2)},
                                              std::clamp<size_t>(node.output_count(), 1, 3));
  node.set_output(norm->output());
  for (size_t i = 1; i < norm->outputs.size(); ++i) node.set_output(i, Expr(node, norm->outputs[i]).cast(stash));
}

void rms_norm(OnnxNode& node) {
  node.ignore("stash_type");
  const OpPtr op = rms_norm_op(node.get_int("axis", -1), epsilon_of(node));
  const Expr x = operand(node, 0);
  Value* const scale = node.input(1);
  const bool same_type = is_float(scale->type.element) && scale->type.element == x->type.element;
  node.set_output(same_type ? x.then(op, {scale}) : x.then(op).cast_like(scale) * scale);
}

void local_response_norm(OnnxNode& node) {
  const int64_t size = node.get_int("size");
  if (size < 1) reject("size is {}, but must be positive", size);
  const float beta = node.get_float("beta", 0.75F);
  const Expr x = operand(node, 0).widened();
  // Read as channels-last, [batch, channels, pixels] is pooled along its channels.
  const OpPtr window_sum = pool_op(Pooling::Sum, {.kernel = {size}, .pads = {(size - 1) / 2, size / 2}});
  const Expr sums = with_pixels_merged(x * x).then(window_sum).reshape(x.shape());
  const Expr base = sums * (node.get_float("alpha", 1e-4F) / static_cast<double>(size)) + node.get_float("bias", 1);
  const Expr divisor = beta == 0.75F ? (base * base.apply(Sqrt)).apply(Sqrt) : base.apply(BinaryFunction::Pow, beta);
  node.set_output((x / divisor).cast_like(node.input(0)));
}

void lp_norm(OnnxNode& node) {
  const int64_t p = node.get_int("p", 2);
  if (p != 1 && p != 2) reject("p is {}, but must be 1 or 2", p);
  const Expr x = operand(node, 0).widened();
  const Expr sum = (p == 1 ? x.apply(Abs) : x * x).reduce(ReduceFunction::Sum, {node.get_int("axis", -1)});
  const Expr norm = p == 1 ? sum : sum.apply(Sqrt);
  node.set_output(norm.apply(BinaryFunction::Equal, 0.0).select(x.number(0), x / norm).cast_like(node.input(0)));
}

Dims normalised_axes(OnnxNode& node) {
  if (node.opset() >= 9) return node.get_ints("axes", {0, 2, 3});
  return node.get_flag("across_channels") ? Dims{0, 1, 2, 3} : Dims{0, 2, 3};
}

void mean_variance_norm(OnnxNode& node) {
  Value* const axes = node.builder().ints(normalised_axes(node));
  const OpPtr mean = reduce_op(ReduceFunction::Mean, true, false, node.site());
  const Expr x = operand(node, 0).widened();
  const Expr centered = x - x.then(mean, {axes});
  if (node.opset() < 9 && !node.get_flag("normalize_variance", true))
    return node.set_output(centered.cast_like(node.input(0)));
  // ONNX's epsilon, which onnxruntime leaves out, shows only on data that barely varies.
  const double epsilon = node.site().follows_onnxruntime() ? 0 : 1e-9;
  const Expr deviation = (centered * centered).then(mean, {axes}).apply(Sqrt) + epsilon;
  node.set_output((centered / deviation).cast_like(node.input(0)));
}

enum Maximum : uint8_t { kSoft, kLogSoft, kHard };

OpPtr maximum_op(OnnxNode& node, int64_t axis) {
  return node.variant() == kHard ? hardmax_op(axis) : softmax_op(axis, node.variant() == kLogSoft);
}

void maximum_13(OnnxNode& node) { node.become(maximum_op(node, node.get_int("axis", -1)), {node.input(0)}); }

/// Before opset 13, all the axes from `axis` on are one.
void maximum_1(OnnxNode& node) {
  const Expr x = operand(node, 0);
  const int64_t axis = node.get_int("axis", 1);
  const bool is_last = axis == -1 || (x->type.has_rank && axis == std::ssize(x->type.dims) - 1);
  const OpPtr op = maximum_op(node, -1);
  node.set_output(is_last ? x.then(op) : x.then(flatten_op(axis)).then(op).reshape(x.shape()));
}

constexpr Converter kConverters[] = {
    {"BatchNormalization", {1, 6, 7, 9, 14, 15}, batch_norm},
    {"GroupNormalization", {18, 21}, group_norm},
    {"Hardmax", {1, 11}, maximum_1, kHard},
    {"Hardmax", {13}, maximum_13, kHard},
    {"InstanceNormalization", {1, 6, 22}, instance_norm},
    {"LRN", {1, 13}, local_response_norm},
    // onnxruntime's optimiser wrote it into models long before opset 17 defined it.
    {"LayerNormalization", {1, 17}, layer_norm},
    {"LogSoftmax", {1, 11}, maximum_1, kLogSoft},
    {"LogSoftmax", {13}, maximum_13, kLogSoft},
    {"LpNormalization", {1, 22}, lp_norm},
    {"MeanVarianceNormalization", {1, 9, 13}, mean_variance_norm},
    {"RMSNormalization", {23}, rms_norm},
    {"Softmax", {1, 11}, maximum_1, kSoft},
    {"Softmax", {13}, maximum_13, kSoft},
};

}  // namespace

Converters norm_converters() { return kConverters; }

}  // namespace onnxlens::onnx
