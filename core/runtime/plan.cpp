#include "runtime/plan.h"

#include <algorithm>

#include "base/memory.h"
#include "runtime/placement.h"

namespace onnxlens {
namespace {

// Enough for shapes, axes and pads. Larger results are left to the run, which can pause and does not store them.
constexpr int64_t kMostKnownElements = 64;
// A view keeps all of its operand alive, so a smaller share than this is copied out.
constexpr size_t kLeastViewedShare = 8;
// Finding where a part starts takes a step for each one before it.
constexpr size_t kMostViews = 64;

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

/// Gives each slot its type and, where they follow from the types, its elements.
class Inferrer {
 public:
  Inferrer(const Executable& executable, Plan& plan)
      : executable_(&executable), plan_(&plan), places_(plan.places.data()), has_changed_(plan.places.size()) {}

  void set_argument(Slot slot, const Datum& argument) {
    if (has_type(argument, places_[slot].type)) return;
    places_[slot].type = Type::of(argument);
    has_changed_[slot] = 1;
  }

  bool reads_a_change(const Step& step) const {
    return std::ranges::any_of(step.inputs, [&](Slot slot) { return slot != kNoSlot && has_changed_[slot] != 0; });
  }

  /// Returns whether the arena has to be laid out anew.
  bool infer_step(size_t index) {
    const Step& step = executable_->steps[index];
    before_.clear();
    for (const Slot slot : step.outputs) before_.push_back(std::exchange(places_[slot], {}));
    const bool is_static =
        infer(step) && !step.op->has(Op::kSetsOutputs) &&
        std::ranges::all_of(step.outputs, [&](Slot slot) { return places_[slot].type.is_complete(); });
    if (!take_inferred_elements(step) && is_static) compute_if_small(step);
    const bool is_known = static_cast<bool>(places_[step.outputs[0]].known);
    if (is_static && !is_known && step.op->has(Op::kMovesFirst)) find_views(step);
    plan_->is_brief[index] = (is_static && step.op->has(Op::kView)) || is_brief(step);

    const bool is_dynamic = !is_static && !is_known;
    bool moves_blocks = is_dynamic != (plan_->modes[index] == StepMode::Dynamic);
    if (moves_blocks) plan_->modes[index] = is_dynamic ? StepMode::Dynamic : StepMode::Planned;
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const Slot slot = step.outputs[i];
      Plan::Place& place = places_[slot];
      has_changed_[slot] = !is_same(place, before_[i]);
      const bool needs_block = !place.known && !executable_->slots[slot].escapes;
      moves_blocks |= !place.known != !before_[i].known || (needs_block && has_changed_[slot] != 0);
      moves_blocks |=
          place.start_in_operand != before_[i].start_in_operand && places_[step.inputs[0]].offset != Plan::kNotInArena;
      place.offset = before_[i].offset;
    }
    return moves_blocks;
  }

 private:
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
    for (size_t i = 0; i < results_.size(); ++i) places_[step.outputs[i]].type = results_[i].type;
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

  /// Notes where the results lie in the first operand, for those that are aligned parts of it.
  void find_views(const Step& step) {
    if (step.outputs.size() > kMostViews) return;
    const Type& whole = *operands_[0].type;
    const Inference inference(operands_, results_);
    size_t bytes = 0;
    for (const Slot slot : step.outputs) bytes += byte_size(places_[slot].type);
    if (bytes == 0 || bytes < byte_size(whole) / kLeastViewedShare) return;
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      const std::optional<int64_t> first = step.op->start_in_operand(inference, i);
      if (!first) return;
      const int64_t start = *first * static_cast<int64_t>(element_size(whole.element));
      if (start % kAlignment == 0) places_[step.outputs[i]].start_in_operand = start;
    }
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

  const Executable* executable_;
  Plan* plan_;
  Plan::Place* places_;
  /// By slot: whether it differs from what the plan had.
  std::vector<uint8_t> has_changed_;
  // Reused from step to step: decoding revises a plan for every token.
  std::vector<Plan::Place> before_;
  std::vector<Operand> operands_;
  std::vector<Inferred> results_;
  std::vector<Datum> data_;
  std::vector<Datum*> pointers_;
  Environment environment_;
};

}  // namespace

size_t byte_size(const Type& type) { return Tensor(type.element, type.dims, nullptr).byte_size(); }

bool Plan::fits(const Executable& executable, std::span<const Datum> arguments) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!has_type(arguments[i], places[executable.arguments[i]].type)) return false;
  }
  return true;
}

void revise_plan(Plan& plan, const Executable& executable, std::span<const Datum> arguments) {
  const size_t steps = executable.steps.size();
  const bool is_new = plan.modes.size() != steps;
  plan.places.resize(executable.slots.size());
  plan.modes.resize(steps);
  plan.is_brief.resize(steps);
  Inferrer inferrer(executable, plan);
  for (size_t i = 0; i < arguments.size(); ++i) inferrer.set_argument(executable.arguments[i], arguments[i]);
  bool moves_blocks = is_new;
  for (size_t index = 0; index < steps; ++index) {
    try {
      if (is_new || inferrer.reads_a_change(executable.steps[index])) moves_blocks |= inferrer.infer_step(index);
    } catch (const Error& error) {
      blame(error, *executable.steps[index].node, ErrorCode::InvalidInput);
    }
  }
  if (moves_blocks) place_results(plan, executable);
}

}  // namespace onnxlens
