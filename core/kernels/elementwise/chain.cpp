#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/blocks.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/paired_rows.h"

namespace onnxlens::kernels::elementwise {
namespace {

constexpr size_t kMostOperands = ElementStep::kMostOperands;
constexpr size_t kGrain = size_t{1} << 14;
/// A few blocks of this many elements, or of this many bytes if that is more, stay in the first-level cache.
constexpr size_t kCachedElements = 1024, kCachedBytes = 4096;

using Rows = std::array<Row, kMostOperands + ElementStep::kMostSteps>;

/// A power of mixed types is exact only in integers; otherwise float64 holds both operands best.
ElementType compute_type_of(ElementType a, ElementType b) {
  const ElementType type = compute_type(a);
  return a != b && type != compute_type(b) && (is_float(a) || is_float(b)) ? ElementType::Float64 : type;
}

Row run_step(const ElementStep& step, const Rows& rows, std::byte* out, size_t count) {
  const Row &a = rows[step.inputs[0]], &b = rows[step.inputs[1]], &c = rows[step.inputs[2]];
  const size_t inputs = step.input_count();
  const bool is_repeated = a.is_repeated && (inputs < 2 || b.is_repeated) && (inputs < 3 || c.is_repeated);
  if (is_repeated) count = 1;
  switch (step.kind) {
    case ElementStep::Kind::Unary: unary_row(step.activation, a, out, count); break;
    case ElementStep::Kind::Binary:
      binary_row(step.function, compute_type_of(a.type, b.type), a, b, out, step.type, count);
      break;
    case ElementStep::Kind::Select: select_row(a, b, c, out, count); break;
    case ElementStep::Kind::Cast: cast(a.data, a.type, out, step.type, count, step.cast); break;
  }
  return {out, step.type, is_repeated};
}

bool applies(const ElementStep& step, BinaryFunction function) {
  return step.kind == ElementStep::Kind::Binary && step.function == function;
}

struct StepPlan {
  /// For each step but the last, a buffer that holds nothing which is still needed.
  std::array<uint8_t, ElementStep::kMostSteps> buffer_of;
  size_t buffers = 0;
  /// A bit for each step that only the next one reads, and that one loop does together with it.
  uint32_t paired = 0;
};

/// Whether paired_rows.h has a loop for step `index` and the next one, which reads it.
bool can_pair(std::span<const ElementStep> steps, size_t index, std::span<const BroadcastOperand> operands) {
  using enum BinaryFunction;
  const ElementStep &first = steps[index], &next = steps[index + 1];
  if (next.inputs[0] == next.inputs[1]) return false;
  if (applies(first, Mul)) return applies(next, Add) && next.type == ElementType::Float32;
  if (applies(first, Max)) return applies(next, Min) && can_clamp(next.type);
  if (first.kind != ElementStep::Kind::Binary || first.function < Equal) return false;
  const size_t compared = first.inputs[0];
  const ElementType type = compared < kMostOperands ? operands[compared].type : steps[compared - kMostOperands].type;
  return next.kind == ElementStep::Kind::Select && type == ElementType::Float32 &&
         element_size(next.type) == sizeof(float);
}

StepPlan plan_steps(std::span<const ElementStep> steps, std::span<const BroadcastOperand> operands) {
  std::array<uint8_t, ElementStep::kMostSteps> last_reader = {}, needed_until = {};
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const uint8_t input : std::span(steps[i].inputs).first(steps[i].input_count())) {
      if (input >= kMostOperands) last_reader[input - kMostOperands] = static_cast<uint8_t>(i);
    }
  }
  StepPlan plan;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    size_t buffer = 0;
    while (buffer < plan.buffers && needed_until[buffer] >= i) ++buffer;
    plan.buffers = std::max(plan.buffers, buffer + 1);
    needed_until[buffer] = last_reader[i];
    plan.buffer_of[i] = static_cast<uint8_t>(buffer);
    if (last_reader[i] == i + 1 && can_pair(steps, i, operands)) plan.paired |= 1U << i;
  }
  return plan;
}

/// Runs step `index` together with the one after it.
Row run_pair(std::span<const ElementStep> steps, size_t index, const Rows& rows, std::byte* out, size_t count) {
  const ElementStep &first = steps[index], &next = steps[index + 1];
  const bool selects = next.kind == ElementStep::Kind::Select;
  const Row &a = rows[first.inputs[0]], &b = rows[first.inputs[1]];
  const Row& c = rows[next.inputs[next.inputs[0] == kMostOperands + index ? 1 : 0]];
  const Row& d = selects ? rows[next.inputs[2]] : c;
  const bool is_repeated = a.is_repeated && b.is_repeated && c.is_repeated && d.is_repeated;
  if (is_repeated) count = 1;
  if (selects) {
    compared_select_row(first.function, a, b, c, d, out, count);
  } else {
    (first.function == BinaryFunction::Mul ? product_sum_row : clamp_row)(a, b, c, out, count);
  }
  return {out, next.type, is_repeated};
}

}  // namespace

void run_chain(std::span<const ElementStep> steps, std::span<const BroadcastOperand> operands, void* out,
               const Dims& dims) {
  Scratch scratch;
  size_t widest = 1;
  for (const ElementStep& step : steps) widest = std::max(widest, element_size(step.type));
  for (const BroadcastOperand& operand : operands) widest = std::max(widest, element_size(operand.type));
  const size_t cached = std::max(kCachedElements, kCachedBytes / widest);
  const Blocks blocks(operands, dims, cached, steps.size() == 1 ? kGrain : cached, scratch);
  const StepPlan plan = plan_steps(steps, operands);
  size_t buffers = plan.buffers;
  for (size_t i = 0; i < operands.size(); ++i) buffers += blocks.is_gathered(i) ? 1 : 0;
  // The extra line keeps the buffers out of each other's sets of the cache, and takes what a gather writes past its
  // end.
  const size_t buffer_bytes = round_up<size_t>(std::min(cached, blocks.size()) * widest, 16) + 64;
  auto* const room =
      buffers == 0 ? nullptr : scratch.take<std::byte>(static_cast<int64_t>(buffers * buffer_bytes * thread_count()));
  const size_t out_size = element_size(steps.back().type);

  parallel_ranges(
      blocks.count(), ceil_div(kGrain, blocks.size() * steps.size()), [&](size_t begin, size_t end, size_t thread) {
        const auto buffer = [&](size_t index) { return room + (thread * buffers + index) * buffer_bytes; };
        Rows rows;
        std::array<const std::byte*, kMostOperands> gathered_from = {};
        for (Blocks::Cursor at(blocks, begin); begin < end; ++begin, at.advance()) {
          const size_t count = at.size();
          for (size_t i = 0, next_buffer = plan.buffers; i < operands.size(); ++i) {
            const size_t size = element_size(operands[i].type);
            const std::byte* first = static_cast<const std::byte*>(operands[i].data) + at.start(i) * size;
            rows[i] = {first, operands[i].type, blocks.is_repeated(i)};
            if (!blocks.is_gathered(i)) continue;
            std::byte* const copy = buffer(next_buffer++);
            // A short block is the last along its axis, so what it gathers may not do for the next.
            if (gathered_from[i] != first) {
              blocks.gather(i, first, copy, count, size);
              gathered_from[i] = count == blocks.size() ? first : nullptr;
            }
            rows[i].data = copy;
          }
          for (size_t i = 0; i < steps.size(); ++i) {
            const bool is_pair = (plan.paired >> i & 1) != 0;
            if (is_pair) ++i;
            std::byte* const to = i + 1 < steps.size() ? buffer(plan.buffer_of[i])
                                                       : static_cast<std::byte*>(out) + at.result_start() * out_size;
            rows[kMostOperands + i] =
                is_pair ? run_pair(steps, i - 1, rows, to, count) : run_step(steps[i], rows, to, count);
          }
        }
      });
}

}  // namespace onnxlens::kernels::elementwise
