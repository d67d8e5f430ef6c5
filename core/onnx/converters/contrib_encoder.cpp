// What onnxruntime's optimiser fuses in a transformer, apart from attention. The passes fuse it again, their own way.
#include "onnx/converters/heads.h"
#include "ops/nn/norm.h"
#include "ops/quantized/quantize.h"
#include "ops/shape/gather.h"

namespace onnxlens::onnx {
namespace {

constexpr float kContribEpsilon = 1e-12F;

Expr plus_optional(Expr x, Value* addend) { return addend ? x + addend : x; }

void biased_gelu(OnnxNode& node) {
  node.set_output(plus_optional(operand(node, 0), node.optional_input(1)).apply(node.variant<UnaryFunction>()));
}

void quick_gelu(OnnxNode& node) {
  node.set_output(operand(node, 0).apply(UnaryFunction::Swish, node.get_float("alpha", 1.702F)));
}

void simplified_layer_norm(OnnxNode& node) {
  node.ignore("stash_type");
  const OpPtr op = rms_norm_op(node.get_int("axis", -1), node.get_float("epsilon", 1e-5F));
  const Expr x = operand(node, 0);
  const Expr scale = operand(node, 1);
  const bool same_type = x->type.element == scale->type.element;
  const Values operands = same_type ? Values{x, scale} : Values{x.widened(), scale.cast_like(x.widened())};
  const Values& results = node.builder().emit_node(op, operands, node.wants_output(1) ? 3 : 1)->outputs;
  node.set_output(0, Expr(node, results[0]).cast_like(scale));
  node.set_output(1, results.back());
}

void skip_layer_norm(OnnxNode& node) {
  const bool centered = node.variant<bool>();
  const Expr sum = plus_optional(operand(node, 0), node.optional_input(centered ? 4 : 3)) + node.input(1);
  const OpPtr op = layer_norm_op(-1, node.get_float("epsilon", kContribEpsilon), centered);
  const Values operands = {sum, node.input(2), centered ? node.optional_input(3) : nullptr};
  const Values& results =
      node.builder().emit_node(op, operands, node.wants_output(1) || node.wants_output(2) ? 3 : 1)->outputs;
  for (size_t i = 0; i < results.size(); ++i) node.set_output(i, results[i]);
  node.set_output(3, sum);
}

void embed_layer_norm(OnnxNode& node) {
  // The quantised form has the scales of its tables, and then their zero points, after the mask.
  constexpr size_t kToScale = 6, kToZeroPoint = 11;
  const bool is_quantized = node.variant<bool>();
  const auto real = [&](size_t table, Value* rows = nullptr) {
    const Expr stored = rows ? operand(node, table).gather(rows) : operand(node, table);
    if (!is_quantized) return stored;
    return stored.then(dequantize_op(), {node.input(table + kToScale), node.input(table + kToZeroPoint)});
  };
  node.ignore("mask_index_type");
  const Expr words = operand(node, 0).then(non_negative_op("a word's id"));
  Value* const positions = checked_positions({node, is_quantized ? nullptr : node.optional_input(8)});
  Expr sum = real(2, words) + real(3, positions ? positions : positions_along(words, 1));
  if (node.optional_input(1) || node.optional_input(4))
    sum = sum + real(4, operand(node, 1).then(non_negative_op("a segment's id")));
  const OpPtr norm = layer_norm_op(-1, node.get_float("epsilon", kContribEpsilon));
  node.set_output(0, sum.then(norm, {real(5), real(6)}));
  const Expr mask = node.optional_input(7) ? operand(node, 7) : words * 0;
  node.set_output(
      1, mask.apply(BinaryFunction::Equal, 1.0).cast(ElementType::Int32).reduce(ReduceFunction::Sum, {1}, false));
  node.set_output(2, sum);
}

constexpr int16_t kExactGelu = static_cast<int16_t>(UnaryFunction::Gelu);

constexpr Converter kConverters[] = {
    {"SimplifiedLayerNormalization", {1}, simplified_layer_norm},
    {"BiasGelu", {1}, biased_gelu, kExactGelu, Domain::Microsoft},
    {"EmbedLayerNormalization", {1}, embed_layer_norm, 0, Domain::Microsoft},
    {"FastGelu", {1}, biased_gelu, static_cast<int16_t>(UnaryFunction::GeluTanh), Domain::Microsoft},
    {"Gelu", {1}, biased_gelu, kExactGelu, Domain::Microsoft},
    {"QEmbedLayerNormalization", {1}, embed_layer_norm, 1, Domain::Microsoft},
    {"QuickGelu", {1}, quick_gelu, 0, Domain::Microsoft},
    {"SkipLayerNormalization", {1}, skip_layer_norm, 1, Domain::Microsoft},
    {"SkipSimplifiedLayerNormalization", {1}, skip_layer_norm, 0, Domain::Microsoft},
};

}  // namespace

Converters contrib_encoder_converters() { return kConverters; }

}  // namespace onnxlens::onnx
