#pragma once

#include <algorithm>
#include <array>

#include "base/function_ref.h"
#include "ir/graph.h"
#include "tensor/functions.h"

// Patterns are written as the expressions that they match, and are built at compile time:
//
//     constexpr Capture kX{0}, kGain{1};
//     constexpr Pattern kScaledRelu = sole(call(UnaryFunction::Relu, kX)) * scalar(kGain);
//     match(kScaledRelu, value, [&](const Match& found) { ... found[kX] ... found.number(kGain) ... });
//
// The operands of a commutative function match in either order.
namespace onnxlens {

/// Matches any value and remembers it. Where it occurs twice, both must be one value.
struct Capture {
  static constexpr size_t kMost = 8;

  uint8_t slot;
};

struct Pattern {
  enum class Test : uint8_t { Any, Scalar, Number, Unary, Binary, Kind };
  static constexpr uint8_t kNoSlot = 0xff;

  struct Term {
    Test test = Test::Any;
    /// The function, the kind or the number that the test looks for.
    uint8_t code = 0;
    uint8_t operands = 0;
    /// How many terms this one and its operands take.
    uint8_t size = 1;
    uint8_t slot = kNoSlot;
    bool is_sole = false;
  };

  constexpr Pattern(Capture capture) : terms{{{.slot = capture.slot}}} {}
  /// A `scalar` that holds this small whole number.
  constexpr Pattern(uint8_t number) : terms{{{.test = Test::Number, .code = number}}} {}
  constexpr Pattern(Test test, auto code, std::initializer_list<Pattern> operands)
      : terms{{{test, static_cast<uint8_t>(code), static_cast<uint8_t>(operands.size())}}} {
    for (const Pattern& operand : operands) {
      std::copy_n(operand.terms.begin(), operand.terms[0].size, terms.begin() + terms[0].size);
      terms[0].size += operand.terms[0].size;
    }
  }

  /// Each term is followed by those of its operands.
  std::array<Term, 12> terms;
};

constexpr Pattern call(UnaryFunction function, const Pattern& x) { return {Pattern::Test::Unary, function, {x}}; }
constexpr Pattern call(BinaryFunction function, const Pattern& a, const Pattern& b) {
  return {Pattern::Test::Binary, function, {a, b}};
}
/// An operator of this kind that has just these operands.
constexpr Pattern call(OpKind kind, std::initializer_list<Pattern> operands) {
  return {Pattern::Test::Kind, kind, operands};
}

constexpr Pattern operator+(const Pattern& a, const Pattern& b) { return call(BinaryFunction::Add, a, b); }
constexpr Pattern operator-(const Pattern& a, const Pattern& b) { return call(BinaryFunction::Sub, a, b); }
constexpr Pattern operator*(const Pattern& a, const Pattern& b) { return call(BinaryFunction::Mul, a, b); }
constexpr Pattern operator/(const Pattern& a, const Pattern& b) { return call(BinaryFunction::Div, a, b); }
constexpr Pattern operator-(const Pattern& x) { return call(UnaryFunction::Neg, x); }

/// A float constant of one element, which adds no axes to the operand beside it. The last two operands of an
/// operator are beside each other.
constexpr Pattern scalar(Capture capture) {
  Pattern pattern = capture;
  pattern.terms[0].test = Pattern::Test::Scalar;
  return pattern;
}

/// Also remembers the value that the whole of `pattern` matches.
constexpr Pattern named(Capture capture, Pattern pattern) {
  pattern.terms[0].slot = capture.slot;
  return pattern;
}

/// Matches only a value that nothing else reads.
constexpr Pattern sole(Pattern pattern) {
  pattern.terms[0].is_sole = true;
  return pattern;
}

struct Match {
  Value* operator[](Capture capture) const { return values[capture.slot]; }
  /// What a `scalar` holds.
  double number(Capture capture) const;

  std::array<Value*, Capture::kMost> values = {};
};

/// Offers `accept` each way in which `value` fits the pattern, until it returns true, and returns whether it did.
bool match(const Pattern& pattern, const Value* value, FunctionRef<bool(const Match&)> accept);
/// The first way in which it fits. If there is none, every capture is null.
Match match(const Pattern& pattern, const Value* value);

}  // namespace onnxlens
