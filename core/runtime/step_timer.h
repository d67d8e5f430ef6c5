#pragma once

#include <vector>

#include "ir/trace_record.h"
#include "runtime/interpreter.h"

namespace onnxlens {

/// Times the steps of a record again, over warm runs of the same graph, feeds and seed.
///
/// A browser's clock may tick only once a millisecond. The ticks that fall within a step over many runs still add up to
/// its time, so runs are averaged in batches that are long enough for the clock. A step's time is the median over the
/// batches, which sets aside a run that was interrupted.
class StepTimer final : public Observer {
 public:
  StepTimer(TraceRecord& record, bool is_fused);

  void on_value(const Value& /*value*/, const Datum& /*datum*/, size_t /*depth*/) override {}
  void on_step(const Node& node, const Node* next, const Evaluation& c, double ms, size_t depth) override;

  /// Call it after each run. Returns whether it wants another; if not, it has written the times into the record.
  bool end_run();

 private:
  bool is_batch_long_enough() const;
  void write_times();

  TraceRecord* record_;
  bool is_fused_;
  double began_at_;
  double batch_began_at_;
  size_t batch_runs_ = 0;
  double batch_ms_ = 0;
  size_t batches_ = 0;
  /// For each batch in turn, the time of each step.
  std::vector<double> times_;
  /// Of the run that is under way: the time of the unfinished step at each depth, and how far it has come.
  std::vector<double> open_;
  size_t position_ = 0;
  size_t next_step_ = 0;
};

/// The smallest step of the host's clock, in milliseconds. It is infinite if the clock stands still while code runs.
double clock_tick_ms();

/// The shortest time of a step that a mean over this many runs can tell from zero.
double resolution_ms(size_t runs);

}  // namespace onnxlens
