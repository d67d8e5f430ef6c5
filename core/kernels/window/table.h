#pragma once

#include "kernels/window/window.h"

// Where the windows of a channels-last batch lie in memory, as tables of offsets that count elements.
namespace onnxlens::kernels::window {

/// Adds an outer axis to a table of `count` offsets: they are repeated `copies` times, each copy `step` further on.
/// Returns the new count.
template <class Offset>
[[gnu::noinline]] size_t add_axis(Offset* offsets, size_t count, size_t copies, Offset step) {
#pragma clang loop unroll(disable) vectorize(disable)
  for (size_t i = count; i < count * copies; ++i) offsets[i] = offsets[i - count] + step;
  return count * copies;
}

/// The window of output pixel m is the equally long runs that start at rows[m] + taps[t]. Without `rows`, each window
/// is the pixel of the same number.
struct Table {
  const uint32_t* rows = nullptr;
  const uint32_t* taps = nullptr;
  size_t tap_count = 1;
};

struct Images {
  const void* data;
  size_t count;
  size_t channels;
  size_t element_bytes;
  /// Every byte of the padding.
  uint8_t padding;
  /// Whether a window takes all channels, so that taps that touch are one long run.
  bool is_one_group;
};

/// Some images, padded if their windows need it.
struct TabledImages {
  /// The first output pixel, counted over the whole batch.
  size_t first_pixel;
  size_t pixels;
  const void* data;
  Table table;
};

/// Covers the batch, on the calling thread. Small images go together, to share each pass over the weights.
void for_each_table(const Window& window, const Images& images, FunctionRef<void(const TabledImages&)> visit);

}  // namespace onnxlens::kernels::window
