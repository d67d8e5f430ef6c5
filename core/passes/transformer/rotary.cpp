#include "ops/nn/rotary.h"

#include "ops/shape/movement.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/pattern.h"
#include "passes/rewrite/precision.h"
#include "passes/transformer/rules.h"

namespace onnxlens {
namespace {

constexpr Capture kX{0}, kCos{1}, kSin{2}, kTurned{3}, kFirstHalf{4}, kSecondHalf{5};
constexpr Pattern kRotary = kX * kCos + sole(named(kTurned, call(OpKind::Concat, {-kSecondHalf, kFirstHalf}))) * kSin;

bool is_last_axis(int64_t axis, const Value* value) { return axis == -1 || axis == std::ssize(value->type.dims) - 1; }

/// Whether `part` is half `index` of the last axis of `whole`.
bool is_half_of(const Value* part, const Value* whole, size_t index) {
  const Node* cut = part->producer;
  if (!cut || cut->input(0) != whole || whole->type.dims.empty() || part->type.dims.empty()) return false;
  const int64_t half = part->type.dims.back();
  if (half < 1 || whole->type.dims.back() % 2 != 0 || whole->type.dims.back() / 2 != half) return false;
  if (const auto* split = cut->as<Split>())
    return is_last_axis(split->axis, whole) && cut->outputs.size() == 2 && cut->outputs[index] == part;
  if (!cut->as<Slice>() || (cut->input(4) && constant_ints(cut->input(4)) != Dims{1})) return false;
  // The last axis shrank, so a slice along one axis is along that.
  const std::optional<Dims> starts = constant_ints(cut->input(1));
  return index == 0 ? starts == Dims{0} : starts == Dims{half} || starts == Dims{-half};
}

}  // namespace

bool recognize_rotary(Rewriter& rewriter, Node& node) {
  return match(kRotary, node.output(), [&](const Match& found) {
    Value *const x = found[kX], *const cos = found[kCos], *const sin = found[kSin];
    const auto fits = [x](const Value* table) {
      return !table->type.dims.empty() && table->type.dims.back() == x->type.dims.back();
    };
    return is_half_of(found[kFirstHalf], x, 0) && is_half_of(found[kSecondHalf], x, 1) &&
           is_last_axis(found[kTurned]->producer->as<Concat>()->axis, x) && fits(cos) && fits(sin) &&
           is_float(x->type.element) && may_skip_roundings(node.output(), {x, cos, sin}) &&
           rewriter.replace(node.output(), rotary_op({.per_element = true}), {x, cos, sin});
  });
}

}  // namespace onnxlens
