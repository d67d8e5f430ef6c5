#include "ops/nn/rotary.h"

#include <array>

#include "ops/shape/movement.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/rewriter.h"
#include "passes/transformer/transformer_passes.h"

namespace onnxlens {
namespace {

bool is_last_axis(int64_t axis, const Value* value) { return axis == -1 || axis == std::ssize(value->type.dims) - 1; }

/// The value whose last axis `part` is half `index` of, or null.
Value* whole_of_half(const Value* part, size_t index) {
  const Node* cut = part ? part->producer : nullptr;
  Value* const whole = cut ? cut->input(0) : nullptr;
  if (!whole || whole->type.dims.empty() || part->type.dims.empty()) return nullptr;
  const int64_t half = part->type.dims.back();
  if (half < 1 || whole->type.dims.back() % 2 != 0 || whole->type.dims.back() / 2 != half) return nullptr;
  if (const auto* split = cut->as<Split>()) {
    return is_last_axis(split->axis, whole) && cut->outputs.size() == 2 && cut->outputs[index] == part ? whole
                                                                                                       : nullptr;
  }
  if (!cut->as<Slice>() || (cut->input(4) && constant_ints(cut->input(4)) != Dims{1})) return nullptr;
  const std::optional<Dims> starts = constant_ints(cut->input(1));
  // The last axis shrank, so a slice along one axis is along that.
  if (!starts || starts->size() != 1) return nullptr;
  const int64_t start = (*starts)[0];
  return (index == 0 ? start == 0 : start == half || start == -half) ? whole : nullptr;
}

/// The x of concat(-x[half:], x[:half]), or null.
Value* half_turned(const Value* value) {
  const Node* concat = sole_producer<Concat>(value);
  if (!concat || concat->inputs.size() != 2 || !is_last_axis(concat->as<Concat>()->axis, value)) return nullptr;
  const Node* negation = made_by(concat->input(0), UnaryFunction::Neg);
  Value* const whole = whole_of_half(concat->input(1), 0);
  return negation && whole_of_half(negation->input(0), 1) == whole ? whole : nullptr;
}

bool recognise_rotary(Rewriter& rewriter, Node& node) {
  if (node.outputs.size() != 1 || !made_by(node.output(), BinaryFunction::Add)) return false;
  for (size_t choice = 0; choice < 4; ++choice) {
    const Node* by_sin = made_by(node.input(choice / 2), BinaryFunction::Mul);
    const Node* by_cos = made_by(node.input(1 - choice / 2), BinaryFunction::Mul);
    if (!by_sin || !by_cos) return false;
    Value* const x = half_turned(by_sin->input(choice % 2));
    if (!x || (by_cos->input(0) != x && by_cos->input(1) != x)) continue;
    Value* const cos = by_cos->input(by_cos->input(0) == x ? 1 : 0);
    Value* const sin = by_sin->input(1 - choice % 2);
    const auto fits = [x](const Value* table) {
      return !table->type.dims.empty() && table->type.dims.back() == x->type.dims.back();
    };
    if (fits(cos) && fits(sin) && is_float(x->type.element)) {
      return rewriter.replace(node.output(), rewriter.emit(rotary_op({.per_element = true}), {x, cos, sin}));
    }
  }
  return false;
}

}  // namespace

void fuse_rotary(Graph& graph, SymbolTable& symbols) {
  constexpr std::array kRules = {recognise_rotary};
  Rewriter::run(graph, symbols, kRules);
}

}  // namespace onnxlens
