#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <array>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/elementwise/blocks.h"
#include "kernels/elementwise/cast.h"
#include "kernels/elementwise/rows.h"
#include "kernels/movement/gather.h"

namespace onnxlens::kernels::elementwise {
namespace {

constexpr size_t kMostOperands = ElementStep::kMostOperands;
constexpr size_t kGrain = size_t{1} << 14;
/// A few blocks of this many elements stay in the first-level cache.
constexpr size_t kCachedBlock = 1024;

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

/// Gives each step but the last a buffer that holds nothing which is still needed, and returns how many that takes.
size_t assign_buffers(std::span<const ElementStep> steps, std::array<uint8_t, ElementStep::kMostSteps>& buffers) {
  std::array<uint8_t, ElementStep::kMostSteps> last_reader = {}, needed_until = {};
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const uint8_t input : std::span(steps[i].inputs).first(steps[i].input_count())) {
      if (input >= kMostOperands) last_reader[input - kMostOperands] = static_cast<uint8_t>(i);
    }
  }
  size_t count = 0;
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    size_t buffer = 0;
    while (buffer < count && needed_until[buffer] >= i) ++buffer;
    count = std::max(count, buffer + 1);
    needed_until[buffer] = last_reader[i];
    buffers[i] = static_cast<uint8_t>(buffer);
  }
  return count;
}

}  // namespace

void run_chain(std::span<const ElementStep> steps, std::span<const BroadcastOperand> operands, void* out,
               const Dims& dims) {
  Scratch scratch;
  const Blocks blocks(operands, dims, kCachedBlock, steps.size() == 1 ? kGrain : kCachedBlock, scratch);
  std::array<uint8_t, ElementStep::kMostSteps> buffer_of;
  const size_t step_buffers = assign_buffers(steps, buffer_of);
  size_t buffers = step_buffers, widest = sizeof(double);
  for (size_t i = 0; i < operands.size(); ++i) {
    buffers += blocks.offsets(i) != nullptr ? 1 : 0;
    widest = std::max(widest, element_size(operands[i].type));
  }
  // The extra line keeps the buffers out of each other's sets of the cache.
  const size_t buffer_bytes = round_up<size_t>(std::min(kCachedBlock, blocks.size()) * widest, 16) + 64;
  auto* const room =
      buffers == 0 ? nullptr : scratch.take<std::byte>(static_cast<int64_t>(buffers * buffer_bytes * thread_count()));
  const size_t out_size = element_size(steps.back().type);

  parallel_ranges(blocks.count(), ceil_div(kGrain, blocks.size() * steps.size()),
                  [&](size_t begin, size_t end, size_t thread) {
                    const auto buffer = [&](size_t index) { return room + (thread * buffers + index) * buffer_bytes; };
                    Rows rows;
                    std::array<const std::byte*, kMostOperands> gathered_from = {};
                    for (Blocks::Cursor at(blocks, begin); begin < end; ++begin, at.advance()) {
                      const size_t count = at.size();
                      for (size_t i = 0, next_buffer = step_buffers; i < operands.size(); ++i) {
                        const size_t size = element_size(operands[i].type);
                        const std::byte* first = static_cast<const std::byte*>(operands[i].data) + at.start(i) * size;
                        rows[i] = {first, operands[i].type, blocks.is_repeated(i)};
                        if (blocks.offsets(i) == nullptr) continue;
                        std::byte* const copy = buffer(next_buffer++);
                        // A short block is the last along its axis, so what it gathers may not do for the next.
                        if (gathered_from[i] != first) {
                          movement::gather_row(first, copy, {blocks.offsets(i), count}, size);
                          gathered_from[i] = count == blocks.size() ? first : nullptr;
                        }
                        rows[i].data = copy;
                      }
                      for (size_t i = 0; i + 1 < steps.size(); ++i)
                        rows[kMostOperands + i] = run_step(steps[i], rows, buffer(buffer_of[i]), count);
                      run_step(steps.back(), rows, static_cast<std::byte*>(out) + at.result_start() * out_size, count);
                    }
                  });
}

}  // namespace onnxlens::kernels::elementwise
