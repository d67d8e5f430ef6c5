#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/memory_pool.h"
#include "runtime/plan.h"

namespace onnxlens {

/// The arena and the slots of one execution of a graph. While the plan and the arena's address stay the same, so do
/// the tensors in the arena, and a step needs no setting up.
class Workspace {
 public:
  explicit Workspace(const Executable& executable);

  /// Borrows an arena, until `give_back_arena`.
  void lay_out(const std::shared_ptr<const Plan>& plan);
  void give_back_arena() { arena_.give_back(); }
  const Plan& plan() const { return *plan_; }

  Datum& at(Slot slot) { return slots_[slot]; }
  /// Without the captures.
  Evaluation operands(size_t step, Environment& environment);
  /// Drops what these slots hold for this run alone.
  void release(std::span<const Slot> slots);

 private:
  const Executable* executable_;
  std::shared_ptr<const Plan> plan_;
  PooledBlock arena_;
  /// Where the arena was when the slots were last pointed into it.
  const std::byte* laid_out_at_ = nullptr;
  std::vector<Datum> slots_;
  /// The operands and then the outputs of each step in turn, which begin at `first_pointer_`.
  std::vector<Datum*> pointers_;
  std::vector<size_t> first_pointer_;
};

}  // namespace onnxlens
