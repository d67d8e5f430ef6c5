#include "kernels/window/window.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/scratch.h"
#include "kernels/window/table.h"

namespace onnxlens::kernels::window {
namespace {

TapRange taps_inside(const WindowAxis& axis, int32_t out) { return taps_between(axis, out, 0, axis.input); }

TapRange taps_padded(const WindowAxis& axis, int32_t out) {
  return taps_between(axis, out, -axis.pad_begin, axis.input + axis.pad_end);
}

/// Lists the taps of the window of output `pixel` that are inside the input.
[[gnu::noinline]] PixelRun first_of_run(const Window& window, size_t pixel, size_t channels, Tap* taps) {
  PixelRun run{.output = pixel, .padded_taps = 1};
  taps[0] = {0, 0};
  size_t count = 1;
  Tap first{0, 0};
  auto input_step = static_cast<uint32_t>(channels);
  uint32_t weight_step = input_step;
  for (size_t i = window.axes.size(); i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const auto out = static_cast<int32_t>(pixel % axis.output);
    pixel /= axis.output;
    const TapRange range = taps_inside(axis, out);
    first = first + Tap{axis.position(out, 0) * input_step + range.begin * (axis.dilation * input_step),
                        range.begin * weight_step};
    count = add_axis(taps, count, range.size(), Tap{axis.dilation * input_step, weight_step});
    run.padded_taps *= static_cast<float>(taps_padded(axis, out).size());
    input_step *= axis.input;
    weight_step *= axis.kernel;
  }
  first.input += pixel * input_step;
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t j = 0; j < count; ++j) taps[j] = taps[j] + first;
  run.taps = {taps, count};
  return run;
}

}  // namespace

TapRange taps_between(const WindowAxis& axis, int32_t out, int32_t low, int32_t high) {
  const int64_t start = axis.position(out, 0);
  const auto first_from = [&](int64_t bound) {
    if (bound <= start) return 0;
    const int64_t taps = axis.dilation == 1 ? bound - start : (bound - start + axis.dilation - 1) / axis.dilation;
    return static_cast<int32_t>(std::min<int64_t>(taps, axis.kernel));
  };
  return {first_from(low), first_from(high)};
}

TapRange outputs_inside(WindowAxis axis, int32_t tap) {
  // A position depends on taps and outputs in the same way.
  std::swap(axis.kernel, axis.output);
  std::swap(axis.stride, axis.dilation);
  return taps_inside(axis, tap);
}

size_t Window::product(int32_t WindowAxis::* field) const {
  size_t result = 1;
#pragma clang loop unroll(disable) vectorize(disable)
  for (const WindowAxis& axis : axes) result *= axis.*field;
  return result;
}

void for_each_run(const Window& window, size_t batch, size_t channels, FunctionRef<void(const PixelRun&)> visit) {
  size_t most_taps = 1;
  for (const WindowAxis& axis : window.axes) {
    most_taps = checked_size(checked_mul(most_taps, std::max(std::min(axis.kernel, axis.input), 1)));
  }
  // Two threads' lists must not share a cache line.
  const int64_t room = static_cast<int64_t>(most_taps) + 16;
  Scratch scratch;
  Tap* const taps = scratch.take<Tap>(checked_mul(room, thread_count()));

  const WindowAxis& last = window.axes.back();
  const int32_t slack = last.input - 1 - last.position(0, last.kernel - 1);
  const size_t interior_end = slack < 0 ? 0 : std::min(slack / last.stride + 1, last.output);
  const size_t grain = 32768 / most_taps / std::max<size_t>(channels, 1);
  parallel_ranges(batch * window.output_pixels(), grain, [&](size_t pixel, size_t end, size_t thread) {
    while (pixel < end) {
      PixelRun run = first_of_run(window, pixel, channels, taps + thread * room);
      const size_t x = pixel % last.output;
      const bool interior = last.position(static_cast<int32_t>(x), 0) >= 0 && x < interior_end;
      run.pixels = interior ? std::min(interior_end - x, end - pixel) : 1;
      visit(run);
      pixel += run.pixels;
    }
  });
}

}  // namespace onnxlens::kernels::window
