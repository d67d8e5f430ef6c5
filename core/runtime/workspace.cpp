#include "runtime/workspace.h"

namespace onnxlens {
namespace {

bool holds(const Datum& datum, const Type& type, const std::byte* elements) {
  if (datum.kind() != DatumKind::Tensor) return false;
  const Tensor& tensor = datum.outline();
  return tensor.bytes() == elements && tensor.type() == type.element && tensor.dims() == type.dims;
}

}  // namespace

Workspace::Workspace(const Executable& executable) : executable_(&executable), slots_(executable.slots.size()) {
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    if (const Tensor& constant = executable.slots[slot].constant) slots_[slot] = constant;
  }
  for (const Step& step : executable.steps) {
    first_pointer_.push_back(pointers_.size());
    for (const Slot slot : std::span(step.inputs).first(step.node->operand_count())) {
      pointers_.push_back(slot == kNoSlot ? nullptr : &slots_[slot]);
    }
    for (const Slot slot : step.outputs) pointers_.push_back(&slots_[slot]);
  }
  first_pointer_.push_back(pointers_.size());
}

void Workspace::lay_out(const std::shared_ptr<const Plan>& plan) {
  arena_.borrow(static_cast<size_t>(plan->arena_bytes));
  if (plan == plan_ && arena_.start() == laid_out_at_) return;
  laid_out_at_ = arena_.start();
  plan_ = plan;
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    const Plan::Place& place = plan->places[slot];
    if (place.known) {
      slots_[slot] = place.known;
    } else if (place.is_fixed()) {
      std::byte* const elements = arena_.start() + place.offset;
      if (!holds(slots_[slot], place.type, elements))
        slots_[slot] = Tensor(place.type.element, place.type.dims, elements);
    } else if (slots_[slot].kind() != DatumKind::None && !executable_->slots[slot].constant) {
      slots_[slot] = Datum();
    }
  }
}

Evaluation Workspace::operands(size_t step, Environment& environment) {
  const std::span all(pointers_.data() + first_pointer_[step], pointers_.data() + first_pointer_[step + 1]);
  const size_t outputs = executable_->steps[step].outputs.size();
  return {all.first(all.size() - outputs), all.last(outputs), environment};
}

void Workspace::release(std::span<const Slot> slots) {
  for (const Slot slot : slots) {
    if (!plan_->places[slot].is_fixed() && !executable_->slots[slot].constant) slots_[slot] = Datum();
  }
}

}  // namespace onnxlens
