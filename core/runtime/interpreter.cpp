#include "runtime/interpreter.h"

#include <cmath>

#include "base/allocation_error.h"
#include "base/clock.h"
#include "base/work.h"
#include "runtime/workspace.h"

namespace onnxlens {

constexpr size_t kBriefStepsPerClockRead = 64;
// Small operands can still mean much work, as with a window that is mostly padding.
constexpr double kMostBriefWork = 1e6;

struct Interpreter::Frame {
  const Step& step() const { return executable->steps[position]; }

  Executable* executable;
  /// Owns the executable if an operator built it. Its steps then count as that operator's own work.
  std::shared_ptr<Expanded> expanded;
  std::unique_ptr<Workspace> workspace;
  size_t position = 0;
  /// Of the current step, while its regions run.
  std::unique_ptr<Control> control;
  /// For an observer: the current step's time so far, and when it last went on.
  double ms = 0;
  double resumed_at = 0;
};

Interpreter::Interpreter(Executable& executable, std::vector<Datum> arguments, uint64_t seed, Observer* observer)
    : executable_(&executable), observer_(observer), environment_{.seed = seed} {
  for (const Datum& argument : arguments) {
    if (argument.kind() != DatumKind::Tensor || argument.outline().type() == ElementType::String)
      text_holders_.push_back(argument);
  }
  const WorkBudget budget;
  enter(executable, std::move(arguments));
}

Interpreter::~Interpreter() = default;

size_t Interpreter::steps_done() const {
  return frames_.empty() ? executable_->steps.size() : frames_.front().position;
}

bool Interpreter::advance(double ms) {
  if (is_finished_) return true;
  if (frames_.empty()) fail(ErrorCode::Aborted, "the run has failed and cannot go on");
  const bool has_deadline = std::isfinite(ms);
  const double deadline = has_deadline ? now_ms() + ms : 0;
  size_t brief_steps = 0;
  try {
    while (!frames_.empty() && !(observer_ && observer_->is_satisfied)) {
      Frame& frame = frames_.back();
      const bool is_at_end = frame.position == frame.executable->steps.size();
      const bool is_small = is_at_end || frame.workspace->plan().takes_no_time(frame.position);
      const WorkBudget budget;
      is_at_end ? leave() : run_step(frame);
      if (observer_ && std::exchange(observer_->is_pausing, false) && !frames_.empty()) return false;
      const bool is_brief = is_small && WorkBudget::spent() <= kMostBriefWork;
      if (!has_deadline || frames_.empty() || (is_brief && ++brief_steps % kBriefStepsPerClockRead != 0)) continue;
      if (now_ms() >= deadline) return false;
    }
  } catch (const Error& error) {
    if (const Node* node = abandon()) blame(error, *node, ErrorCode::InvalidInput);
    throw;
  } catch (const std::bad_alloc& failure) {
    if (const Node* node = abandon()) blame(Error(problem_of(failure).code, problem_of(failure).message), *node);
    throw;
  } catch (...) {
    frames_.clear();
    throw;
  }
  frames_.clear();
  is_finished_ = true;
  return true;
}

const Node* Interpreter::abandon() {
  while (!frames_.empty() && frames_.back().expanded) frames_.pop_back();
  const bool in_step = !frames_.empty() && frames_.back().position < frames_.back().executable->steps.size();
  const Node* node = in_step ? frames_.back().step().node : nullptr;
  frames_.clear();
  return node;
}

void Interpreter::enter(Executable& executable, std::vector<Datum> arguments, std::shared_ptr<Expanded> expanded) {
  std::unique_ptr<Workspace> workspace = executable.begin(std::move(arguments));
  frames_.push_back({.executable = &executable, .expanded = std::move(expanded), .workspace = std::move(workspace)});
  if (!observer_ || frames_.back().expanded) return;
  const size_t depth = frames_.size() - 1;
  observer_->on_enter(executable.graph(), depth);
  const Values& inputs = executable.graph().inputs;
  for (size_t i = 0; i < inputs.size(); ++i)
    observer_->on_value(*inputs[i], frames_.back().workspace->at(executable.arguments[i]), depth);
}

void Interpreter::leave() {
  std::vector<Datum> results = frames_.back().executable->end(std::move(frames_.back().workspace));
  const double unreported_ms = frames_.back().ms;
  frames_.pop_back();
  if (!frames_.empty()) {
    frames_.back().ms += unreported_ms;
    if (observer_) frames_.back().resumed_at = now_ms();
    return resume_control(frames_.back(), std::move(results));
  }
  for (Datum& result : results) result = result.detached();
  results_ = std::move(results);
}

void Interpreter::run_step(Frame& frame) {
  const Step& step = frame.step();
  Workspace& workspace = *frame.workspace;
  const Plan& plan = workspace.plan();
  const StepMode mode = plan.modes[frame.position];
  if (observer_) frame.resumed_at = now_ms();

  if (mode == StepMode::View) {
    workspace.at(step.outputs[0]) =
        workspace.at(step.inputs[0]).tensor().reshaped(plan.places[step.outputs[0]].type.dims);
  } else if (mode != StepMode::Settled) {
    Evaluation c = workspace.operands(frame.position, environment_);
    if (step.op->has(Op::kControl)) {
      frame.control = static_cast<const ControlOp&>(*step.op).start(c);
      return resume_control(frame, {});
    }
    if (mode == StepMode::Dynamic) {
      infer_and_evaluate(*step.op, c, step.input_names, step.kernel.get());
    } else {
      for (const Slot slot : step.outputs) {
        const Plan::Place& place = plan.places[slot];
        if (!place.is_fixed()) {
          const Type& type = place.type;
          const bool waits = step.op->has(Op::kGrowsCache) && !type.dims.contains(0);
          workspace.at(slot) = waits ? Tensor(type.element, type.dims, nullptr) : Tensor(type.element, type.dims);
        } else if constexpr (kIsSanitized) {
          fence(workspace.at(slot).tensor().bytes(), workspace.at(slot).tensor().byte_size());
        }
      }
      evaluate(*step.op, c, step.kernel.get());
    }
  }
  finish_step(frame);
}

void Interpreter::resume_control(Frame& frame, std::vector<Datum> results) {
  Evaluation c = frame.workspace->operands(frame.position, environment_);
  std::optional<RegionCall> call = frame.control->next(c, std::move(results));
  if (!call) {
    frame.control.reset();
    return finish_step(frame);
  }
  if (observer_) frame.ms += now_ms() - frame.resumed_at;
  Step& step = frame.executable->steps[frame.position];
  if (call->expansion) {
    if (!step.expanded || step.expanded->graph != call->expansion)
      step.expanded = std::make_shared<Expanded>(std::move(call->expansion));
    return enter(step.expanded->executable, std::move(call->arguments), step.expanded);
  }
  size_t capture = c.input_count();
  for (size_t region = 0; region < call->region; ++region) capture += step.regions[region]->graph().captures.size();
  Executable& region = *step.regions[call->region];
  for (const Slot slot : std::span(step.inputs).subspan(capture, region.graph().captures.size())) {
    call->arguments.push_back(frame.workspace->at(slot));
  }
  enter(region, std::move(call->arguments));
}

void Interpreter::finish_step(Frame& frame) {
  const Step& step = frame.step();
  Workspace& workspace = *frame.workspace;
  if (workspace.plan().modes[frame.position] == StepMode::Dynamic) {
    // Later steps were planned for these types, and would read out of bounds with others.
    for (const Slot slot : step.outputs) {
      const Type& planned = workspace.plan().places[slot].type;
      if (planned.is_complete() && planned != Type::of(workspace.at(slot))) {
        reject("an output is {} where {}{} was inferred", workspace.at(slot).tensor(), planned.element, planned.dims);
      }
    }
  }
  ++frame.position;
  if (observer_) report_step(frame);
  workspace.release(step.finished);
}

void Interpreter::report_step(Frame& frame) {
  frame.ms += now_ms() - frame.resumed_at;
  if (frame.expanded) return;
  const size_t index = frame.position - 1;
  const Step& step = frame.executable->steps[index];
  const size_t depth = frames_.size() - 1;
  for (size_t i = 0; i < step.outputs.size(); ++i)
    observer_->on_value(*step.node->outputs[i], frame.workspace->at(step.outputs[i]), depth);
  const Node* next = frame.position < frame.executable->steps.size() ? frame.step().node : nullptr;
  const double ms = std::exchange(frame.ms, 0);
  observer_->on_step(*step.node, next, frame.workspace->operands(index, environment_), ms, depth);
}

}  // namespace onnxlens
