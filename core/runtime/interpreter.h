#pragma once

#include <memory>
#include <vector>

#include "ir/control.h"
#include "runtime/executable.h"

namespace onnxlens {

/// Watches a run. The data that it is shown is valid only during the call.
class Observer {
 public:
  virtual ~Observer() = default;
  /// Each time that the main graph or a region begins, before `on_value` for its inputs.
  virtual void on_enter(const Graph& /*graph*/, size_t /*depth*/) {}
  /// `depth` counts the regions that the value is inside.
  virtual void on_value(const Value& value, const Datum& datum, size_t depth) = 0;
  /// After `on_value` for each of its outputs. `ms` leaves out the time of its regions; `next` follows it in its graph.
  virtual void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) = 0;

  /// Set to end the run early.
  bool is_satisfied = false;
  /// Set to make `advance` return after this step. The interpreter clears it.
  bool is_pausing = false;
};

/// Runs an executable. Its position is a stack of frames, not of C++ calls, so it can stop between any two operators.
class Interpreter {
 public:
  Interpreter(Executable& executable, std::vector<Datum> arguments, uint64_t seed, Observer* observer = nullptr);
  ~Interpreter();
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// Runs for about `ms`, and returns whether it has finished. After an error, it fails again.
  bool advance(double ms);
  /// Steps of the main graph.
  size_t steps_done() const;
  /// The outputs, detached.
  const std::vector<Datum>& results() const { return results_; }

 private:
  struct Frame;
  /// Ends the run, and returns the node that it was at, if any.
  const Node* abandon();
  void enter(Executable& executable, std::vector<Datum> arguments, std::shared_ptr<Expanded> expanded = nullptr);
  void leave();
  void run_step(Frame& frame);
  void resume_control(Frame& frame, std::vector<Datum> results);
  void finish_step(Frame& frame);
  void report_step(Frame& frame);

  Executable* executable_;
  Observer* observer_;
  Environment environment_;
  /// The arguments that may hold text, which any later value of the run can point to.
  std::vector<Datum> text_holders_;
  std::vector<Frame> frames_;
  std::vector<Datum> results_;
  bool is_finished_ = false;
};

}  // namespace onnxlens
