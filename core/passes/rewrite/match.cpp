#include "passes/rewrite/match.h"

#include <algorithm>

#include "ir/convert.h"
#include "ops/math/elementwise.h"
#include "ops/math/reduce.h"
#include "passes/rewrite/pattern.h"

namespace onnxlens {

Node* made_by(const Value* value, BinaryFunction function) {
  const Binary* op = value && value->producer ? value->producer->as<Binary>() : nullptr;
  return op && op->function == function ? value->producer : nullptr;
}

Node* made_by(const Value* value, UnaryFunction function) {
  const Unary* op = value && value->producer ? value->producer->as<Unary>() : nullptr;
  return op && op->activation.function == function ? value->producer : nullptr;
}

std::optional<double> scalar_beside(const Value* value, const Value* partner) {
  if (!value || !partner || !value->constant || value->constant->size() != 1) return std::nullopt;
  if (!is_float(value->type.element) || value->type.dims.size() > partner->type.dims.size()) return std::nullopt;
  return number_of(value->constant->load());
}

std::optional<Scaled> as_scaled(const Value* value) {
  constexpr Capture kX{0}, kNumber{1};
  static constexpr Pattern kTimes = kX * scalar(kNumber), kOver = kX / scalar(kNumber);
  if (const Match found = match(kTimes, value); found[kX]) return Scaled{found[kX], found.number(kNumber)};
  if (const Match found = match(kOver, value); found[kX]) return Scaled{found[kX], 1 / found.number(kNumber)};
  return std::nullopt;
}

std::optional<Dims> constant_ints(const Value* value) {
  if (!value || !value->constant || !is_integer(value->type.element) || value->constant->size() > 64)
    return std::nullopt;
  return ints_of(value->constant->load());
}

bool is_computed_as_float32(const Value* value) {
  return value && is_float(value->type.element) && value->type.element != ElementType::Float64;
}

bool is_row_of(const Value* value, const Value* partner) {
  if (!value || !partner || !value->constant) return false;
  const Dims& dims = value->type.dims;
  const Dims& whole = partner->type.dims;
  return !dims.empty() && dims.size() <= whole.size() && dims.back() == whole.back() &&
         dims.back() == static_cast<int64_t>(value->constant->size());
}

bool may_have_same_shape(const Type& a, const Type& b) {
  const auto agree = [](int64_t x, int64_t y) { return (x == 1) == (y == 1); };
  return a.has_rank && b.has_rank && std::ranges::equal(a.dims, b.dims, agree);
}

std::optional<Dims> reduced_axes(const Node& node) {
  const auto* reduce = node.as<Reduce>();
  const std::optional<Dims> given = node.input(1) ? constant_ints(node.input(1)) : Dims();
  if (!reduce || !given || !node.input(0) || !node.input(0)->type.has_rank) return std::nullopt;
  return reduce->axes(*given, node.input(0)->type.dims.size());
}

}  // namespace onnxlens
