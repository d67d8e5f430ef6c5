#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/plan.h"

namespace onnxlens {

/// The arena and the slots of one execution of a graph. While the plan stays the same, so do the tensors in the arena,
/// and a step needs no setting up.
class Workspace {
 public:
  explicit Workspace(const Executable& executable);

  void lay_out(const std::shared_ptr<const Plan>& plan);
  const Plan& plan() const { return *plan_; }

  Datum& at(Slot slot) { return slots_[slot]; }
  /// Without the captures.
  Evaluation operands(size_t step, Environment& environment);
  /// Drops what these slots hold for this run alone.
  void release(std::span<const Slot> slots);

 private:
  const Executable* executable_;
  std::shared_ptr<const Plan> plan_;
  Buffer arena_;
  size_t capacity_ = 0;
  std::vector<Datum> slots_;
  /// The operands and then the outputs of each step in turn, which begin at `first_pointer_`.
  std::vector<Datum*> pointers_;
  std::vector<size_t> first_pointer_;
};

}  // namespace onnxlens
