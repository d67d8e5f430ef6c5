#include "runtime/step_timer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/clock.h"
#include "runtime/recorder.h"

namespace onnxlens {
namespace {

constexpr size_t kMostBatches = 5;
// No further batch begins after this long.
constexpr double kEnoughMs = 200;
constexpr double kLongestBatchMs = 1000;
// A batch has this many ticks in all, so that shares are right to a few percent, and this many for the mean step.
constexpr double kTicksPerBatch = 200;
constexpr double kTicksPerStep = 8;
// A step that fewer ticks fell into has an error as large as half its time.
constexpr double kResolvedTicks = 4;

double measure_tick() {
  constexpr int kMostReads = 1'000'000;
  double tick = HUGE_VAL;
  double last = now_ms();
  for (int read = 0, changes = 0; read < kMostReads && changes < 4; ++read) {
    const double now = now_ms();
    if (now == last) continue;
    tick = std::min(tick, now - std::exchange(last, now));
    ++changes;
  }
  return tick;
}

}  // namespace

double clock_tick_ms() {
  static const double tick = measure_tick();
  return tick;
}

double resolution_ms(size_t runs) { return kResolvedTicks * clock_tick_ms() / static_cast<double>(runs); }

StepTimer::StepTimer(TraceRecord& record, bool is_fused)
    : record_(&record),
      is_fused_(is_fused),
      began_at_(now_ms()),
      batch_began_at_(began_at_),
      times_(record.steps.size()) {}

void StepTimer::on_step(const Node& node, const Node* next, const Evaluation& /*c*/, double ms, size_t depth) {
  if (open_.size() <= depth) open_.resize(depth + 1);
  open_[depth] += ms;
  if (!ends_step(node, next, is_fused_)) return;
  const double step_ms = std::exchange(open_[depth], 0);
  const std::vector<TracedStep>& steps = record_->steps;
  if (next_step_ < steps.size() && steps[next_step_].position == position_) {
    times_[batches_ * steps.size() + next_step_++] += step_ms;
    batch_ms_ += step_ms;
  }
  ++position_;
}

bool StepTimer::is_batch_long_enough() const {
  const double elapsed = now_ms() - batch_began_at_;
  const double ticks_in_steps = batch_ms_ / clock_tick_ms();
  return elapsed >= kLongestBatchMs || (elapsed >= kTicksPerBatch * clock_tick_ms() &&
                                        ticks_in_steps >= kTicksPerStep * static_cast<double>(record_->steps.size()));
}

bool StepTimer::end_run() {
  position_ = next_step_ = 0;
  ++batch_runs_;
  ++record_->timed_runs;
  if (!is_batch_long_enough()) return true;

  const size_t count = record_->steps.size();
  for (double& ms : std::span(times_).last(count)) ms /= static_cast<double>(batch_runs_);
  record_->resolution_ms = resolution_ms(std::exchange(batch_runs_, 0));
  batch_ms_ = 0;
  batch_began_at_ = now_ms();
  if (++batches_ == kMostBatches || batch_began_at_ - began_at_ >= kEnoughMs) {
    write_times();
    return false;
  }
  times_.resize(times_.size() + count);
  return true;
}

void StepTimer::write_times() {
  const size_t count = record_->steps.size();
  for (size_t step = 0; step < count; ++step) {
    std::array<double, kMostBatches> samples{};
    for (size_t batch = 0; batch < batches_; ++batch) samples[batch] = times_[batch * count + step];
    // The smallest are struck out until the median is the smallest left, which takes less code than a sort.
    const std::span left = std::span(samples).first(batches_);
    for (size_t struck = 0; struck < (batches_ - 1) / 2; ++struck) *std::ranges::min_element(left) = HUGE_VAL;
    record_->steps[step].ms = *std::ranges::min_element(left);
  }
}

}  // namespace onnxlens
