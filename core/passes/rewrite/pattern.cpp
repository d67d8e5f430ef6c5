#include "passes/rewrite/pattern.h"

#include "ir/convert.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

using Term = Pattern::Term;
using Test = Pattern::Test;
/// Matches what is left of the pattern. When it fails, the caller tries its next choice.
using Rest = FunctionRef<bool()>;

bool commutes(const Term& term) {
  using enum BinaryFunction;
  constexpr std::array kCommutative = {Add, Mul, Min, Max, And, Or, Xor, Equal, BitwiseAnd, BitwiseOr, BitwiseXor};
  return term.test == Test::Binary && std::ranges::count(kCommutative, static_cast<BinaryFunction>(term.code)) > 0;
}

bool passes(const Term& term, const Value* value, const Value* beside) {
  if (!value || (term.is_sole && !value->only_user())) return false;
  if (term.operands > 0 && (!value->producer || value->producer->inputs.size() != term.operands)) return false;
  switch (term.test) {
    case Test::Any: return true;
    case Test::Scalar: return scalar_beside(value, beside).has_value();
    case Test::Number: return scalar_beside(value, beside) == term.code;
    case Test::Unary: return made_by(value, static_cast<UnaryFunction>(term.code));
    case Test::Binary: return made_by(value, static_cast<BinaryFunction>(term.code));
    case Test::Kind: break;
  }
  return value->producer->is(static_cast<OpKind>(term.code));
}

class Matcher {
 public:
  bool fit(const Term* term, Value* value, const Value* beside, Rest rest) {
    if (!passes(*term, value, beside)) return false;
    Value* unnamed = nullptr;
    Value*& captured = term->slot == Pattern::kNoSlot ? unnamed : found.values[term->slot];
    if (captured && captured != value) return false;
    Value* const before = std::exchange(captured, value);
    if (term->operands == 0 ? rest() : fit_operands(*term, value->producer->inputs, rest)) return true;
    captured = before;
    return false;
  }

  Match found;

 private:
  bool fit_operands(const Term& term, std::span<Value* const> operands, Rest rest) {
    if (fit_from(0, &term + 1, operands, rest)) return true;
    if (!commutes(term) || operands[0] == operands[1]) return false;
    const std::array swapped = {operands[1], operands[0]};
    return fit_from(0, &term + 1, swapped, rest);
  }

  bool fit_from(size_t index, const Term* term, std::span<Value* const> operands, Rest rest) {
    if (index == operands.size()) return rest();
    const bool is_last = index + 1 == operands.size();
    const Value* beside = !is_last ? operands.back() : index > 0 ? operands[index - 1] : nullptr;
    return fit(term, operands[index], beside, [&] { return fit_from(index + 1, term + term->size, operands, rest); });
  }
};

}  // namespace

double Match::number(Capture capture) const { return number_of((*this)[capture]->constant->load()); }

bool match(const Pattern& pattern, const Value* value, FunctionRef<bool(const Match&)> accept) {
  Matcher matcher;
  // Operands are reached through their nodes, which hand them out as changeable. The root is treated alike.
  return matcher.fit(pattern.terms.data(), const_cast<Value*>(value), nullptr, [&] { return accept(matcher.found); });
}

Match match(const Pattern& pattern, const Value* value) {
  Match first;
  match(pattern, value, [&](const Match& found) {
    first = found;
    return true;
  });
  return first;
}

}  // namespace onnxlens
