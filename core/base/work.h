#pragma once

// Nothing can interrupt an operator or a conversion, so each has a budget. Whatever may take far longer than one pass
// over its operands and results says so first. The unit is one multiply-add of a SIMD kernel.
namespace onnxlens {

/// One turn of a plain loop.
inline constexpr double kScalarStep = 32;
/// Reading or writing one byte.
inline constexpr double kByteStep = 8;
inline constexpr double kHostCall = 500 * kScalarStep;

/// Fails with `limit` when the budget in force does not cover it. Not for use inside a parallel-for.
void spend_work(double amount);

/// Puts a budget of `limits().work` in force for its lifetime.
class WorkBudget {
 public:
  WorkBudget();
  ~WorkBudget();
  WorkBudget(const WorkBudget&) = delete;
  WorkBudget& operator=(const WorkBudget&) = delete;

  /// Of the budget in force.
  static double spent();

 private:
  double outer_left_;
};

}  // namespace onnxlens
