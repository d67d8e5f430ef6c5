#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ir/type.h"

namespace onnxlens {

class Kernel;
class Op;

/// What the operators of one run share.
struct Environment {
  /// Holds the text that they make.
  StringPool strings;
  /// For random operators that have no seed. A trace repeats it when it recomputes a value.
  uint64_t seed = 0;
  /// How many random operators have run, so that one inside a Loop draws anew.
  uint64_t draws = 0;
  /// The same for each operator that has a seed, whose values must not depend on which others run.
  std::vector<std::pair<const Op*, uint64_t>> seeded_draws;
};

/// What `Op::eval` reads and writes. A result whose type was inferred completely is already allocated.
class Evaluation {
 public:
  /// An input is null when it is left out. An output is a tensor to fill, or none.
  Evaluation(std::span<Datum* const> inputs, std::span<Datum* const> outputs, Environment& environment)
      : inputs_(inputs), outputs_(outputs), environment_(&environment) {}

  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }
  bool has(size_t operand) const { return operand < inputs_.size() && inputs_[operand]; }
  const Datum& datum(size_t operand) const;
  const Tensor& input(size_t operand) const;
  Dims ints(size_t operand) const;

  Tensor& output(size_t result = 0) const;
  /// For a result whose shape depends on the data. It is safe for any result, also one that the node does not have.
  Tensor allocate(size_t result, ElementType type, Dims dims) const;
  /// Gives a result outright. It copies when the result was already allocated.
  void set_output(size_t result, const Datum& datum) const;

  Environment& environment() const { return *environment_; }
  Text make_text(std::string text) const { return environment_->strings.add(std::move(text)); }

  /// For an operator that wraps another.
  std::span<Datum* const> inputs() const { return inputs_; }
  std::span<Datum* const> outputs() const { return outputs_; }

 private:
  std::span<Datum* const> inputs_;
  std::span<Datum* const> outputs_;
  Environment* environment_;
};

/// Calls the kernel, or without one `eval`, as the operator's traits ask, on outputs that were allocated from its
/// inference.
void evaluate(const Op& op, Evaluation& c, const Kernel* kernel = nullptr);

/// Infers from the operands themselves, allocates the outputs and evaluates. Folding does this, and so does a run
/// wherever shapes depend on data. `names` are the operands', for messages.
void infer_and_evaluate(const Op& op, Evaluation& c, std::span<const std::string* const> names = {},
                        const Kernel* kernel = nullptr);

/// The first result of an operator, for one that is built from others. A null tensor leaves an operand out.
Tensor apply(const Op& op, std::initializer_list<Tensor> operands);

}  // namespace onnxlens
