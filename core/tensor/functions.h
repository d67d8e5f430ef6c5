#pragma once

#include <cstdint>

// Names for arithmetic, shared by the operators that ask for it and the kernels that do it.
namespace onnxlens {

enum class UnaryFunction : uint8_t {
  Identity,
  Clip,  ///< min(max(x, alpha), beta)
  Relu,
  LeakyRelu,  ///< x < 0 ? alpha * x : x
  Sigmoid,
  Tanh,
  HardSigmoid,  ///< clip(alpha * x + beta, 0, 1)
  HardSwish,
  Swish,  ///< x * sigmoid(alpha * x)
  Gelu,
  GeluTanh,
  Softplus,
  Shrink,  ///< x < -alpha ? x + beta : x > alpha ? x - beta : 0
  Abs,
  Neg,
  Sign,
  Floor,
  Ceil,
  Round,  ///< halves go to the even neighbour
  Reciprocal,
  Sqrt,
  Exp,
  Expm1,
  Log,
  Erf,
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Asinh,
  Acosh,
  Atanh,
};

/// Whether it is Abs, Neg or Sign, which round nothing in any type.
constexpr bool is_sign_function(UnaryFunction function) {
  return function == UnaryFunction::Abs || function == UnaryFunction::Neg || function == UnaryFunction::Sign;
}

/// A function of one float with its parameters: an operator of its own, or the last step of a fused one.
struct Activation {
  UnaryFunction function = UnaryFunction::Identity;
  float alpha = 0;
  float beta = 0;

  bool operator==(const Activation&) const = default;
};

enum class BinaryFunction : uint8_t {
  Add,
  Sub,
  Mul,
  Div,  ///< integers truncate toward zero
  Min,  ///< NaN if either operand is, as for Max
  Max,
  Pow,
  PRelu,  ///< a < 0 ? a * b : a
  Mod,    ///< with the divisor's sign
  Fmod,   ///< with the dividend's sign
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  ShiftLeft,
  ShiftRight,
  // From here on the result is bool.
  And,
  Or,
  Xor,
  Equal,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
};

enum class ReduceFunction : uint8_t { Sum, Mean, Prod, Min, Max };

struct CastOptions {
  enum class Rounding : uint8_t { Up, Down, Nearest };

  /// Whether a value too large for an 8-bit float becomes its largest, not infinity or NaN.
  bool saturate = true;
  /// For float8e8m0, which holds only powers of two.
  Rounding rounding = Rounding::Up;
};

}  // namespace onnxlens
