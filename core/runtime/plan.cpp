#include "runtime/plan.h"

#include <algorithm>

#include "runtime/arena_layout.h"

namespace onnxlens {
namespace {

// Enough for shapes, axes and pads. Larger results are left to the run, which can pause and does not store them.
constexpr int64_t kMostKnownElements = 64;

/// Fails with `limit` where no tensor can be that large.
size_t byte_size(const Type& type) { return Tensor(type.element, type.dims, nullptr).byte_size(); }

bool is_small(const Type& type) {
  return type.is_complete() && type.element != ElementType::String && product_of_dims(type.dims) <= kMostKnownElements;
}

bool has_type(const Datum& datum, const Type& type) {
  if (datum.kind() != DatumKind::Tensor) return type == Type::of(datum);
  return type.kind == TypeKind::Tensor && type.element == datum.outline().type() && type.dims == datum.outline().dims();
}

bool is_same(const Plan::Place& a, const Plan::Place& b) {
  if (a.type != b.type || !a.known != !b.known) return false;
  return !a.known || std::equal(a.known.bytes(), a.known.bytes() + a.known.byte_size(), b.known.bytes());
}

class Planner {
 public:
  Planner(const Executable& executable, Plan& plan, const Plan* earlier)
      : executable_(&executable),
        plan_(&plan),
        earlier_(earlier),
        places_(plan.places.data()),
        holds_block_(plan.places.size()),
        has_changed_(plan.places.size()) {
    note_changes(executable.arguments);
  }

  void plan_step(const Step& step) {
    const size_t index = plan_->modes.size();
    const auto has_changed = [&](Slot slot) { return slot != kNoSlot && has_changed_[slot] != 0; };
    const bool is_new = !earlier_ || std::ranges::any_of(step.inputs, has_changed);
    const bool is_static = is_new ? infer_results(step) : copy_results(step, index);
    StepMode mode = is_static ? StepMode::Planned : StepMode::Dynamic;
    if (places_[step.outputs[0]].known) {
      mode = StepMode::Settled;
    } else if (is_static && step.op->has(Op::kView)) {
      places_[step.outputs[0]].offset = places_[step.inputs[0]].offset;
      mode = places_[step.outputs[0]].is_fixed() ? StepMode::Settled : StepMode::View;
    } else if (is_static) {
      place_outputs(step, index);
    }
    plan_->modes.push_back(mode);
    plan_->is_brief.push_back(mode == StepMode::Settled || mode == StepMode::View ||
                              (is_new ? is_brief(step) : earlier_->is_brief[index] != 0));
    for (const Slot slot : step.finished) {
      const Slot storage = executable_->slots[slot].storage;
      if (executable_->slots[storage].last_step == index && std::exchange(holds_block_[storage], 0) != 0) {
        layout_.give_back(places_[storage].offset, static_cast<int64_t>(places_[storage].bytes));
      }
    }
  }

  int64_t arena_bytes() const { return layout_.size(); }

 private:
  void note_changes(std::span<const Slot> slots) {
    for (const Slot slot : slots) has_changed_[slot] = earlier_ && !is_same(places_[slot], earlier_->places[slot]);
  }

  /// Both give the results their types and, if they are known, their elements. They return whether every shape is.
  bool infer_results(const Step& step) {
    const bool is_static =
        infer(step) && !step.op->has(Op::kSetsOutputs) &&
        std::ranges::all_of(step.outputs, [&](Slot slot) { return places_[slot].type.is_complete(); });
    if (!take_inferred_elements(step) && is_static) compute_if_small(step);
    note_changes(step.outputs);
    return is_static;
  }

  bool copy_results(const Step& step, size_t index) {
    for (const Slot slot : step.outputs) {
      const Plan::Place& before = earlier_->places[slot];
      places_[slot].type = before.type;
      places_[slot].bytes = before.bytes;
      if (before.known) places_[slot].known = before.known;
    }
    return earlier_->modes[index] != StepMode::Dynamic;
  }

  /// Of the step that was inferred last.
  bool is_brief(const Step& step) const {
    const auto is_short = [](const Type* type) { return !type || is_small(*type); };
    return std::ranges::all_of(operands_, is_short, &Operand::type) &&
           std::ranges::all_of(step.outputs, [&](Slot slot) { return is_short(&places_[slot].type); });
  }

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

  void compute_if_small(const Step& step) {
    const auto is_known_operand = [](const Operand& operand) { return !operand.type || operand.tensor; };
    const auto has_small_type = [&](Slot slot) { return is_small(places_[slot].type); };
    if (step.op->has(Op::kRandom) || !std::ranges::all_of(operands_, is_known_operand) ||
        !std::ranges::all_of(step.outputs, has_small_type))
      return;
    if (step.op->has(Op::kView)) {
      Plan::Place& place = places_[step.outputs[0]];
      place.known = operands_[0].tensor->reshaped(place.type.dims);
      return;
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
      if (places_[slot].bytes == 0) places_[slot].bytes = byte_size(places_[slot].type);
      const Slot donor = slot == step.outputs[0] ? overwritable(step, index) : kNoSlot;
      if (donor != kNoSlot) holds_block_[donor] = 0;
      places_[slot].offset =
          donor != kNoSlot ? places_[donor].offset : layout_.take(static_cast<int64_t>(places_[slot].bytes));
      holds_block_[slot] = 1;
    }
  }

  const Executable* executable_;
  Plan* plan_;
  const Plan* earlier_;
  Plan::Place* places_;
  std::vector<uint8_t> holds_block_;
  /// By slot: whether it differs from the earlier plan's.
  std::vector<uint8_t> has_changed_;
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

std::shared_ptr<const Plan> make_plan(const Executable& executable, std::span<const Datum> arguments,
                                      const Plan* earlier) {
  auto plan = std::make_shared<Plan>();
  plan->places.resize(executable.slots.size());
  for (size_t i = 0; i < arguments.size(); ++i) plan->places[executable.arguments[i]].type = Type::of(arguments[i]);
  Planner planner(executable, *plan, earlier);
  for (const Step& step : executable.steps) {
    try {
      planner.plan_step(step);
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
