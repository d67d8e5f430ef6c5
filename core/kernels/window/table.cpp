#include "kernels/window/table.h"

#include <algorithm>
#include <cstring>

#include "base/parallel.h"
#include "base/scratch.h"

namespace onnxlens::kernels::window {
namespace {

constexpr size_t kFewestPixels = 1024;
constexpr size_t kTaskBytes = 64 * 1024;

/// The extent of an input axis with as much of its padding as windows reach.
int32_t padded_extent(const WindowAxis& axis) {
  return axis.pad_begin + std::max(axis.input, axis.position(axis.output - 1, axis.kernel - 1) + 1);
}

int64_t padded_pixels(const Window& window) {
  int64_t pixels = 1;
  for (const WindowAxis& axis : window.axes) pixels = checked_mul(pixels, padded_extent(axis));
  return pixels;
}

[[gnu::noinline]] void pad_line(const Window& window, const Images& images, size_t line, std::byte* out) {
  const WindowAxis& last = window.axes.back();
  const size_t pixel_bytes = images.channels * images.element_bytes;
  const size_t length = padded_extent(last) * pixel_bytes;
  const auto* input = static_cast<const std::byte*>(images.data);
  out += line * length;
  size_t step = last.input * pixel_bytes;
  for (size_t i = window.axes.size() - 1; i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    const int32_t position = static_cast<int32_t>(line % padded_extent(axis)) - axis.pad_begin;
    if (position < 0 || position >= axis.input) {
      std::memset(out, images.padding, length);
      return;
    }
    line /= padded_extent(axis);
    input += position * step;
    step *= axis.input;
  }
  const size_t before = last.pad_begin * pixel_bytes;
  const size_t inside = last.input * pixel_bytes;
  std::memset(out, images.padding, before);
  std::memcpy(out + before, input + line * step, inside);
  std::memset(out + before + inside, images.padding, length - before - inside);
}

const std::byte* pad(const Window& window, const Images& images, Scratch& scratch) {
  const size_t pixel_bytes = images.channels * images.element_bytes;
  const int64_t pixels = checked_mul(padded_pixels(window), images.count);
  auto* const padded = scratch.take<std::byte>(checked_mul(pixels, pixel_bytes));
  const size_t width = padded_extent(window.axes.back());
  parallel_ranges(pixels / width, kTaskBytes / (width * pixel_bytes), [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) pad_line(window, images, line, padded);
  });
  return padded;
}

Table make_table(const Window& window, const Images& images, Scratch& scratch) {
  auto* const rows = scratch.take<uint32_t>(images.count * window.output_pixels());
  auto* const taps = scratch.take<uint32_t>(window.taps());
  rows[0] = taps[0] = 0;
  size_t row_count = 1;
  size_t tap_count = 1;
  auto step = static_cast<uint32_t>(images.channels);
  for (size_t i = window.axes.size(); i-- > 0;) {
    const WindowAxis& axis = window.axes[i];
    row_count = add_axis(rows, row_count, axis.output, axis.stride * step);
    // Long runs are what keeps a stem with three channels fast.
    const bool is_one_run = i + 1 == window.axes.size() && axis.dilation == 1 && images.is_one_group;
    if (!is_one_run) tap_count = add_axis(taps, tap_count, axis.kernel, axis.dilation * step);
    step *= padded_extent(axis);
  }
  add_axis(rows, row_count, images.count, step);
  return {rows, taps, tap_count};
}

}  // namespace

void for_each_table(const Window& window, const Images& images, FunctionRef<void(const TabledImages&)> visit) {
  const size_t inputs = window.input_pixels();
  const size_t outputs = window.output_pixels();
  const bool pads = padded_pixels(window) != static_cast<int64_t>(inputs);
  const size_t together = ceil_div(kFewestPixels, outputs);
  for (size_t first = 0; first < images.count; first += together) {
    Images some = images;
    some.data = static_cast<const std::byte*>(images.data) + first * inputs * images.channels * images.element_bytes;
    some.count = std::min(together, images.count - first);
    Scratch scratch;
    visit({first * outputs, some.count * outputs, pads ? pad(window, some, scratch) : some.data,
           pads || outputs != inputs ? make_table(window, some, scratch) : Table{}});
  }
}

}  // namespace onnxlens::kernels::window
