#include "runtime/placement.h"

#include <algorithm>

#include "runtime/arena_layout.h"

namespace onnxlens {
namespace {

/// Takes and gives back blocks of the arena, step by step.
class Placer {
 public:
  Placer(const Executable& executable, Plan& plan)
      : executable_(&executable), plan_(&plan), places_(plan.places.data()), blocks_(plan.places.size()) {}

  void place_step(size_t index) {
    const Step& step = executable_->steps[index];
    for (const Slot slot : step.outputs) places_[slot].offset = Plan::kNotInArena;
    Plan::Place& first = places_[step.outputs[0]];
    StepMode& mode = plan_->modes[index];
    if (first.known) {
      mode = StepMode::Settled;
    } else if (mode != StepMode::Dynamic && step.op->has(Op::kView)) {
      first.offset = places_[step.inputs[0]].offset;
      mode = first.is_fixed() ? StepMode::Settled : StepMode::View;
    } else if (mode != StepMode::Dynamic) {
      mode = place_as_parts(step) ? StepMode::Settled : StepMode::Planned;
      if (mode == StepMode::Planned) place_outputs(step, index);
    }
    for (const Slot slot : step.finished) {
      const Slot owner = owner_of(slot);
      if (ends_here(owner, index))
        layout_.give_back(places_[owner].offset, std::exchange(blocks_[owner].bytes, kNoBlock));
    }
  }

  int64_t arena_bytes() const { return layout_.size(); }

 private:
  static constexpr int64_t kNoBlock = -1;

  /// What a slot holds of the arena.
  struct Block {
    int64_t bytes = kNoBlock;
    /// The last step that reads it or any view of it.
    size_t last_step = 0;
    /// For a part of another slot's block, that slot.
    Slot owner = kNoSlot;
    bool has_parts = false;
  };

  Slot owner_of(Slot slot) const {
    const Slot storage = executable_->slots[slot].storage;
    return blocks_[storage].owner == kNoSlot ? storage : blocks_[storage].owner;
  }

  /// Whether the slot holds a block that no later step reads.
  bool ends_here(Slot owner, size_t index) const {
    return blocks_[owner].bytes != kNoBlock && blocks_[owner].last_step == index;
  }

  /// The slot whose block the first result can take over, because this step is the last to read it. A block with parts
  /// is left alone, since another operand may be one of them.
  Slot overwritable(const Step& step, size_t index) const {
    if (!step.op->has(Op::kInPlace)) return kNoSlot;
    for (const Slot slot : step.inputs) {
      if (slot == kNoSlot) continue;
      const Slot owner = owner_of(slot);
      if (ends_here(owner, index) && !blocks_[owner].has_parts && places_[slot].type == places_[step.outputs[0]].type)
        return owner;
    }
    return kNoSlot;
  }

  /// Makes the results views of the first operand, if that lies in the arena and all of them can be.
  bool place_as_parts(const Step& step) {
    const auto can_be_part = [&](Slot slot) {
      return places_[slot].start_in_operand && !executable_->slots[slot].escapes;
    };
    if (!std::ranges::all_of(step.outputs, can_be_part) || places_[step.inputs[0]].offset == Plan::kNotInArena)
      return false;
    const Slot owner = owner_of(step.inputs[0]);
    blocks_[owner].has_parts = true;
    for (const Slot slot : step.outputs) {
      places_[slot].offset = places_[step.inputs[0]].offset + *places_[slot].start_in_operand;
      blocks_[slot].owner = owner;
      blocks_[owner].last_step = std::max(blocks_[owner].last_step, executable_->slots[slot].last_step);
    }
    return true;
  }

  void place_outputs(const Step& step, size_t index) {
    for (const Slot slot : step.outputs) {
      if (executable_->slots[slot].escapes) continue;
      const auto bytes = static_cast<int64_t>(byte_size(places_[slot].type));
      const Slot donor = slot == step.outputs[0] ? overwritable(step, index) : kNoSlot;
      if (donor != kNoSlot) blocks_[donor].bytes = kNoBlock;
      blocks_[slot] = {bytes, executable_->slots[slot].last_step};
      places_[slot].offset = donor != kNoSlot ? places_[donor].offset : layout_.take(bytes);
    }
  }

  const Executable* executable_;
  Plan* plan_;
  Plan::Place* places_;
  /// By slot.
  std::vector<Block> blocks_;
  ArenaLayout layout_;
};

}  // namespace

void place_results(Plan& plan, const Executable& executable) {
  Placer placer(executable, plan);
  for (size_t index = 0; index < executable.steps.size(); ++index) {
    try {
      placer.place_step(index);
    } catch (const Error& error) {
      blame(error, *executable.steps[index].node, ErrorCode::InvalidInput);
    }
  }
  plan.arena_bytes = placer.arena_bytes();
  if (plan.arena_bytes > INT32_MAX) {
    fail(ErrorCode::Limit, "these inputs need {} bytes for intermediate results, past the limit of 2 GiB",
         plan.arena_bytes);
  }
}

}  // namespace onnxlens
