#include "runtime/plan.h"

#include <algorithm>

#include "runtime/arena_layout.h"

namespace onnxlens {
namespace {

// Enough for shapes, axes and pads. Larger results are left to the run, which can pause and does not store them.
constexpr int64_t kMostKnownElements = 64;

int64_t byte_size(const Type& type) {
  return static_cast<int64_t>(Tensor(type.element, type.dims, nullptr).byte_size());
}

bool is_small(const Type& type) {
  return type.is_complete() && type.element != ElementType::String && product_of_dims(type.dims) <= kMostKnownElements;
}

bool has_type(const Datum& datum, const Type& type) {
  if (datum.kind() != DatumKind::Tensor) return type == Type::of(datum);
  return type.kind == TypeKind::Tensor && type.element == datum.outline().type() && type.dims == datum.outline().dims();
}

class Planner {
 public:
  Planner(const Executable& executable, Plan& plan)
      : executable_(&executable), places_(plan.places.data()), holds_block_(plan.places.size()) {}

  StepMode plan_step(const Step& step, size_t index) {
    const bool inputs_complete = infer(step);
    const bool is_static =
        inputs_complete && !step.op->has(Op::kSetsOutputs) &&
        std::ranges::all_of(step.outputs, [&](Slot slot) { return places_[slot].type.is_complete(); });
    StepMode mode = is_static ? StepMode::Planned : StepMode::Dynamic;
    if (take_inferred_elements(step) || (is_static && compute_now(step))) {
      mode = StepMode::Settled;
    } else if (is_static && step.op->has(Op::kView)) {
      places_[step.outputs[0]].offset = places_[step.inputs[0]].offset;
      mode = places_[step.outputs[0]].is_fixed() ? StepMode::Settled : StepMode::View;
    } else if (is_static) {
      place_outputs(step, index);
    }
    for (const Slot slot : step.finished) {
      const Slot storage = executable_->slots[slot].storage;
      if (executable_->slots[storage].last_step == index && std::exchange(holds_block_[storage], 0) != 0) {
        layout_.give_back(places_[storage].offset, byte_size(places_[storage].type));
      }
    }
    return mode;
  }

  /// Of the step that was planned last.
  bool is_brief(const Step& step) const {
    return std::ranges::all_of(operands_,
                               [](const Operand& operand) { return !operand.type || is_small(*operand.type); }) &&
           std::ranges::all_of(step.outputs, [&](Slot slot) { return is_small(places_[slot].type); });
  }

  int64_t arena_bytes() const { return layout_.size(); }

 private:
  /// Returns whether the types of all operands are complete.
  bool infer(const Step& step) {
    bool complete = true;
    operands_.assign(step.inputs.size(), {});
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const Slot slot = step.inputs[i];
      if (slot == kNoSlot) continue;
      const Tensor& constant = executable_->slots[slot].constant;
      const Tensor& elements = constant ? constant : places_[slot].known;
      const Type& type = constant ? step.node->inputs[i]->type : places_[slot].type;
      operands_[i] = {.type = &type, .tensor = elements.bytes() ? &elements : nullptr, .name = step.input_names[i]};
      complete = complete && type.is_complete();
    }
    results_.clear();
    results_.resize(step.outputs.size());
    Inference inference(operands_, results_);
    step.op->infer(inference);
    for (size_t i = 0; i < results_.size(); ++i) places_[step.outputs[i]].type = std::move(results_[i].type);
    return complete;
  }

  bool take_inferred_elements(const Step& step) {
    const Tensor& elements = results_[0].elements;
    if (!elements ||
        std::any_of(elements.data<int64_t>(), elements.data<int64_t>() + elements.size(), is_symbolic_element))
      return false;
    places_[step.outputs[0]].known = elements;
    return true;
  }

  bool compute_now(const Step& step) {
    const auto is_known_operand = [](const Operand& operand) { return !operand.type || operand.tensor; };
    const auto has_small_type = [&](Slot slot) { return is_small(places_[slot].type); };
    if (step.op->has(Op::kRandom) || !std::ranges::all_of(operands_, is_known_operand) ||
        !std::ranges::all_of(step.outputs, has_small_type))
      return false;
    if (step.op->has(Op::kView)) {
      Plan::Place& place = places_[step.outputs[0]];
      place.known = operands_[0].tensor->reshaped(place.type.dims);
      return true;
    }
    data_.resize(std::max(data_.size(), operands_.size() + step.outputs.size()));
    pointers_.clear();
    const auto add = [&](const Tensor& tensor) { pointers_.push_back(&(data_[pointers_.size()] = tensor)); };
    for (const Operand& operand : operands_) operand.tensor ? add(*operand.tensor) : pointers_.push_back(nullptr);
    for (const Slot slot : step.outputs)
      add(places_[slot].known = Tensor(places_[slot].type.element, places_[slot].type.dims));
    Evaluation c(std::span(pointers_).first(operands_.size()), std::span(pointers_).last(step.outputs.size()),
                 environment_);
    evaluate(*step.op, c, step.kernel.get());
    return true;
  }

  /// The slot whose block the first result can take over, because this step is the last to read it.
  Slot overwritable(const Step& step, size_t index) const {
    if (!step.op->has(Op::kInPlace)) return kNoSlot;
    for (const Slot slot : step.inputs) {
      const Slot storage = slot == kNoSlot ? kNoSlot : executable_->slots[slot].storage;
      if (storage == kNoSlot || holds_block_[storage] == 0 || executable_->slots[storage].last_step != index) continue;
      if (places_[slot].type == places_[step.outputs[0]].type) return storage;
    }
    return kNoSlot;
  }

  void place_outputs(const Step& step, size_t index) {
    for (const Slot slot : step.outputs) {
      if (executable_->slots[slot].escapes) continue;
      const Slot donor = slot == step.outputs[0] ? overwritable(step, index) : kNoSlot;
      if (donor != kNoSlot) holds_block_[donor] = 0;
      places_[slot].offset = donor != kNoSlot ? places_[donor].offset : layout_.take(byte_size(places_[slot].type));
      holds_block_[slot] = 1;
    }
  }

  const Executable* executable_;
  Plan::Place* places_;
  std::vector<uint8_t> holds_block_;
  ArenaLayout layout_;
  // Reused from step to step: decoding makes a plan for every token.
  std::vector<Operand> operands_;
  std::vector<Inferred> results_;
  std::vector<Datum> data_;
  std::vector<Datum*> pointers_;
  Environment environment_;
};

}  // namespace

bool Plan::fits(const Executable& executable, std::span<const Datum> arguments) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!has_type(arguments[i], places[executable.arguments[i]].type)) return false;
  }
  return true;
}

std::shared_ptr<const Plan> make_plan(const Executable& executable, std::span<const Datum> arguments) {
  auto plan = std::make_shared<Plan>();
  plan->places.resize(executable.slots.size());
  for (size_t i = 0; i < arguments.size(); ++i) plan->places[executable.arguments[i]].type = Type::of(arguments[i]);
  Planner planner(executable, *plan);
  for (const Step& step : executable.steps) {
    try {
      plan->modes.push_back(planner.plan_step(step, plan->modes.size()));
      plan->is_brief.push_back(plan->modes.back() == StepMode::Settled || plan->modes.back() == StepMode::View ||
                               planner.is_brief(step));
    } catch (const Error& error) {
      blame(error, *step.node, ErrorCode::InvalidInput);
    }
  }
  if (planner.arena_bytes() > INT32_MAX) {
    fail(ErrorCode::Limit, "these inputs need {} bytes for intermediate results, past the limit of 2 GiB",
         planner.arena_bytes());
  }
  plan->arena_bytes = static_cast<size_t>(planner.arena_bytes());
  return plan;
}

}  // namespace onnxlens
