#include "passes/quantized/match.h"

#include <algorithm>
#include <cmath>

#include "ir/constant.h"
#include "ir/convert.h"
#include "ops/math/elementwise.h"
#include "passes/rewrite/rewriter.h"

namespace onnxlens {

Node* dequantizer_of(const Value* value) {
  Node* node = value ? value->producer : nullptr;
  return node && node->as<Dequantize>() && value->type.element == ElementType::Float32 &&
                 is_byte_code(node->input(0)->type.element)
             ? node
             : nullptr;
}

std::optional<Affine> affine_of(const Node* node) {
  if (!node || !node->op->has(Op::kElementwise)) return std::nullopt;
  const auto* quantize = node->as<Quantize>();
  if (quantize ? quantize->options.precision != ElementType::Unknown : !node->as<Dequantize>()) return std::nullopt;
  const Value *codes = quantize ? node->output() : node->input(0), *real = quantize ? node->input(0) : node->output();
  const Value *scale = node->input(1), *zero_point = node->input(2);
  const auto is_single = [](const Value* value) { return value->constant && value->constant->size() == 1; };
  if (!is_byte_code(codes->type.element) || real->type.element != ElementType::Float32 ||
      scale->type.element != ElementType::Float32 || !is_single(scale) || (zero_point && !is_single(zero_point))) {
    return std::nullopt;
  }
  const Affine affine{codes->type.element, static_cast<float>(number_of(scale->constant->load())),
                      zero_point ? code_at(zero_point->constant->load()) : 0};
  return affine.scale > 0 && std::isfinite(affine.scale) ? std::optional(affine) : std::nullopt;
}

ClampedValue unclamped_input(const Node& quantize, const Affine& affine) {
  const CodeLimits all = code_limits(affine.type);
  const Node* clamp = sole_producer<Unary>(quantize.input(0));
  Activation bounds = clamp ? clamp->as<Unary>()->activation : Activation();
  if (bounds.function == UnaryFunction::Relu) bounds = {UnaryFunction::Clip, 0, INFINITY};
  if (bounds.function != UnaryFunction::Clip || !(bounds.alpha <= bounds.beta)) return {quantize.input(0), all};
  const auto code = [&](float real) {
    return static_cast<int32_t>(
        std::clamp<float>(std::nearbyint(real / affine.scale) + static_cast<float>(affine.zero_point),
                          static_cast<float>(all.lowest), static_cast<float>(all.highest)));
  };
  return {clamp->input(0), {code(bounds.alpha), code(bounds.beta)}};
}

}  // namespace onnxlens
