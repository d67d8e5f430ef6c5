#pragma once

#include <memory>
#include <utility>

namespace onnxlens {

class Evaluation;

/// An operator made ready for one node of one program. It holds what was worked out once, such as packed weights, so
/// that the operator itself stays a description that graphs can share. The operator must outlive it.
class Kernel {
 public:
  virtual ~Kernel() = default;
  /// Is called in place of `Op::eval`, under the same rules.
  virtual void run(Evaluation& c) const = 0;
};

using KernelPtr = std::unique_ptr<const Kernel>;

/// A kernel whose state is what the lambda `body` captures.
template <class Body>
KernelPtr make_kernel(Body body) {
  struct Closure final : Kernel {
    explicit Closure(Body body) : body(std::move(body)) {}
    void run(Evaluation& c) const override { body(c); }
    Body body;
  };
  return std::make_unique<const Closure>(std::move(body));
}

}  // namespace onnxlens
