#include "runtime/executable.h"

#include <algorithm>

#include "runtime/plan.h"
#include "runtime/workspace.h"

namespace onnxlens {
namespace {

constexpr size_t kMostPlans = 8;

bool is_stored(const Value* value) { return value && value->constant && !value->producer; }

}  // namespace

Executable::Executable(const Graph& graph, Algorithms algorithms) : graph_(&graph), algorithms_(algorithms) {
  std::vector<Slot> numbers(graph.values().size(), kNoSlot);
  const auto slot_of = [&](const Value* value) {
    if (!value) return kNoSlot;
    Slot& slot = numbers[value->index];
    if (slot == kNoSlot) {
      slot = slots.size();
      slots.push_back({.storage = slot});
      if (is_stored(value)) slots.back().constant = Tensor(value->constant->type(), value->constant->dims(), nullptr);
    }
    return slot;
  };
  for (const Value* input : graph.inputs) arguments.push_back(slot_of(input));
  for (const Value* capture : graph.captures) arguments.push_back(slot_of(capture));
  steps.reserve(graph.nodes.size());
  size_t operands = 0;
  for (const Node* node : graph.nodes) operands += node->inputs.size() + node->outputs.size();
  operand_slots_.reserve(operands);
  for (const Node* node : graph.nodes) {
    try {
      add_step(*node, slot_of);
    } catch (const Error& error) {
      blame(error, *node);
    }
  }
  for (const Value* output : graph.outputs) {
    outputs.push_back(slot_of(output));
    if (is_stored(output)) slots[outputs.back()].constant = output->constant->load();
  }
  find_lifetimes();
}

Executable::~Executable() = default;

void Executable::add_step(const Node& node, FunctionRef<Slot(const Value*)> slot_of) {
  Preparation preparation{.algorithms = algorithms_};
  for (const Value* input : node.inputs) {
    preparation.types.push_back(input ? input->type : Type());
    preparation.constants.push_back(input ? input->constant.get() : nullptr);
    preparation.is_read.push_back(1);
  }
  // In a region, a node that does not fit its operands is left untyped, and must not trust them enough to pack them.
  const bool fits = node.output()->type.kind != TypeKind::Unknown;
  Step& step = steps.emplace_back(node.op, fits ? node.op->prepare(preparation) : nullptr, &node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Value* input = node.inputs[i];
    const Slot slot = operand_slots_.emplace_back(slot_of(input));
    step.input_names.push_back(input ? &input->name : nullptr);
    if (is_stored(input) && preparation.is_read[i] != 0) slots[slot].constant = input->constant->load();
  }
  step.inputs = std::span(operand_slots_).last(node.inputs.size());
  for (const Value* output : node.outputs) operand_slots_.push_back(slot_of(output));
  step.outputs = std::span(operand_slots_).last(node.outputs.size());
  for (const auto& region : node.regions) step.regions.push_back(std::make_unique<Executable>(*region, algorithms_));
}

void Executable::find_lifetimes() {
  std::vector<size_t> last_touch(slots.size(), SIZE_MAX);
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.op->has(Op::kView) && !step.inputs.empty() && step.inputs[0] != kNoSlot) {
      slots[step.outputs[0]].storage = slots[step.inputs[0]].storage;
    }
    for (const auto* list : {&step.inputs, &step.outputs}) {
      for (const Slot slot : *list) {
        if (slot != kNoSlot) last_touch[slot] = slots[slots[slot].storage].last_step = index;
      }
    }
  }
  for (const Slot slot : outputs) {
    slots[slots[slot].storage].escapes = true;
    last_touch[slot] = SIZE_MAX;
  }
  finished_slots_.reserve(slots.size());
  for (size_t index = 0; index < steps.size(); ++index) {
    const size_t first = finished_slots_.size();
    for (const auto* list : {&steps[index].inputs, &steps[index].outputs}) {
      for (const Slot slot : *list) {
        if (slot == kNoSlot || last_touch[slot] != index || slots[slot].constant) continue;
        finished_slots_.push_back(slot);
        last_touch[slot] = SIZE_MAX;
      }
    }
    steps[index].finished = std::span(finished_slots_).subspan(first);
  }
}

std::shared_ptr<const Plan> Executable::plan_for(std::span<const Datum> given) {
  auto found = std::ranges::find_if(plans_, [&](const auto& plan) { return plan->fits(*this, given); });
  if (found == plans_.end()) {
    std::shared_ptr<Plan> plan;
    if (plans_.size() == kMostPlans) {
      // The oldest plan is revised in place, unless a run still follows it.
      if (plans_.back().use_count() == 1) plan = plans_.back();
      plans_.pop_back();
    }
    if (!plan) plan = std::make_shared<Plan>(plans_.empty() ? Plan() : *plans_.front());
    revise_plan(*plan, *this, given);
    plans_.push_back(plan);
    found = plans_.end() - 1;
  }
  for (; found != plans_.begin(); --found) found->swap(*(found - 1));
  return plans_.front();
}

std::unique_ptr<Workspace> Executable::begin(std::vector<Datum> given) {
  if (given.size() != arguments.size())
    reject("a subgraph takes {} values but is given {}", arguments.size(), given.size());
  const std::shared_ptr<const Plan> plan = plan_for(given);
  std::unique_ptr<Workspace> workspace = spare_ ? std::move(spare_) : std::make_unique<Workspace>(*this);
  workspace->lay_out(plan);
  for (size_t i = 0; i < given.size(); ++i) workspace->at(arguments[i]) = std::move(given[i]);
  return workspace;
}

std::vector<Datum> Executable::end(std::unique_ptr<Workspace> workspace) {
  std::vector<Datum> results;
  results.reserve(outputs.size());
  for (const Slot slot : outputs) results.push_back(workspace->at(slot));
  workspace->release(outputs);
  workspace->release(arguments);
  workspace->give_back_arena();
  spare_ = std::move(workspace);
  return results;
}

}  // namespace onnxlens
