// Exporters spell GELU, SiLU and HardSwish in many orders. Each is x times a gate of a polynomial in x, so products and
// polynomials are put into a normal form first, and one comparison serves every spelling.
#include <array>
#include <cmath>

#include "ops/math/elementwise.h"
#include "passes/float/rules.h"
#include "passes/rewrite/match.h"
#include "passes/rewrite/pattern.h"
#include "passes/rewrite/precision.h"

namespace onnxlens {
namespace {

using enum BinaryFunction;
using enum UnaryFunction;

constexpr int kDeepest = 6;

constexpr Capture kCurve{0};
constexpr Pattern kOnePlusCurve = 1 + kCurve;

/// From the constant term up.
using Cubic = std::array<double, 4>;

std::optional<Cubic> multiplied(const Cubic& a, const Cubic& b) {
  Cubic product = {};
  for (size_t i = 0; i < 16; ++i) {
    const double term = a[i / 4] * b[i % 4];
    if (i / 4 + i % 4 < 4) {
      product[i / 4 + i % 4] += term;
    } else if (term != 0) {
      return std::nullopt;
    }
  }
  return product;
}

std::optional<Cubic> as_cubic(const Value* value, const Value* x, int depth = kDeepest) {
  if (value == x) return Cubic{0, 1};
  if (const std::optional<double> number = scalar_beside(value, x)) return Cubic{*number};
  const Binary* op = depth > 0 && value && value->producer ? value->producer->as<Binary>() : nullptr;
  if (!op) return std::nullopt;
  std::optional<Cubic> a = as_cubic(value->producer->input(0), x, depth - 1);
  const std::optional<Cubic> b = a ? as_cubic(value->producer->input(1), x, depth - 1) : a;
  if (!a || !b) return std::nullopt;
  if (op->function == Mul) return multiplied(*a, *b);
  if (op->function == Div && *b == Cubic{b->front()}) return multiplied(*a, {1 / b->front()});
  if (op->function == Pow && *a == Cubic{0, 1} && *b == Cubic{2}) return Cubic{0, 0, 1};
  if (op->function == Pow && *a == Cubic{0, 1} && *b == Cubic{3}) return Cubic{0, 0, 0, 1};
  if (op->function != Add) return std::nullopt;
  for (size_t i = 0; i < 4; ++i) (*a)[i] += (*b)[i];
  return a;
}

/// Files hold constants rounded to their own type, or typed with five digits.
bool is_near(double value, double wanted, const Value* x) {
  return std::abs(value - wanted) <= std::abs(wanted) * (x->type.element == ElementType::Float32 ? 2e-5 : 2e-3);
}

/// The operand of `node` is this polynomial.
bool takes(const Node* node, const Cubic& wanted, const Value* x) {
  const std::optional<Cubic> found = node ? as_cubic(node->input(0), x) : std::nullopt;
  for (size_t i = 0; found && i < 4; ++i) {
    if (!is_near((*found)[i], wanted[i], x)) return false;
  }
  return found.has_value();
}

/// x * gate = multiple * activation(x).
struct Gated {
  Activation activation;
  double multiple = 1;
};

std::optional<Gated> match_gate(const Value* gate, const Value* x) {
  if (const Node* sigmoid = made_by(gate, Sigmoid)) {
    const std::optional<Cubic> inner = as_cubic(sigmoid->input(0), x);
    if (inner && *inner == Cubic{0, (*inner)[1]}) return Gated{{Swish, static_cast<float>((*inner)[1])}};
  }
  if (const Node* hard = made_by(gate, HardSigmoid); takes(hard, {0, 1}, x)) {
    const Activation& found = hard->as<Unary>()->activation;
    if (is_near(found.alpha, 1.0 / 6, x) && found.beta == 0.5F) return Gated{{HardSwish}};
  }
  if (const Node* clip = made_by(gate, Clip); takes(clip, {3, 1}, x)) {
    if (clip->as<Unary>()->activation == Activation{Clip, 0, 6}) return Gated{{HardSwish}, 6};
  }
  const Value* curve = match(kOnePlusCurve, gate)[kCurve];
  if (takes(made_by(curve, Erf), {0, 0.70710678}, x)) return Gated{{Gelu}, 2};
  if (takes(made_by(curve, Tanh), {0, 0.79788456, 0, 0.035677408}, x)) return Gated{{GeluTanh}, 2};
  return std::nullopt;
}

struct Factors {
  /// Splits the operands of a multiplication, or of a division by a number.
  bool split(const Node* node, int depth = kDeepest) {
    const Binary* op = node && depth > 0 && node->inputs.size() == 2 ? node->as<Binary>() : nullptr;
    if (!op || !node->input(0)) return false;
    if (op->function == Mul) {
      add(node->input(0), node->input(1), depth);
      add(node->input(1), node->input(0), depth);
      return true;
    }
    const std::optional<double> divisor =
        op->function == Div ? scalar_beside(node->input(1), node->input(0)) : std::nullopt;
    if (!divisor) return false;
    coefficient /= *divisor;
    add(node->input(0), node->input(1), depth);
    return true;
  }

  void add(Value* value, const Value* partner, int depth) {
    if (const std::optional<double> number = scalar_beside(value, partner)) {
      coefficient *= *number;
    } else if (!value->only_user() || !split(value->producer, depth - 1)) {
      values.push_back(value);
    }
  }

  double coefficient = 1;
  Values values;
};

bool replace_gated(Rewriter& rewriter, Value* result, Value* x, const Value* gate, double coefficient) {
  const std::optional<Gated> found = match_gate(gate, x);
  if (!found || !is_near(coefficient * found->multiple, 1, x) || !may_skip_roundings(result, {x})) return false;
  // HardSwish is plain arithmetic, whose exact results a reader can count on.
  if (found->activation.function == HardSwish && result->sensitivity == Sensitivity::Jumps) return false;
  return rewriter.replace(result, make_op<Unary>(found->activation), {x});
}

}  // namespace

bool recognize_activation(Rewriter& rewriter, Node& node) {
  Factors factors;
  if (!factors.split(&node) || factors.values.size() != 2 || !is_computed_as_float32(node.output())) return false;
  Value *const a = factors.values[0], *const b = factors.values[1];
  return replace_gated(rewriter, node.output(), a, b, factors.coefficient) ||
         replace_gated(rewriter, node.output(), b, a, factors.coefficient);
}

}  // namespace onnxlens
