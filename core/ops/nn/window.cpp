#include "ops/nn/window.h"

#include <algorithm>

#include "base/scratch.h"
#include "kernels/window/window.h"

namespace onnxlens {
namespace {

// Sums of two such extents still fit the kernels' 32-bit positions.
constexpr int64_t kLongestExtent = int64_t{1} << 29;

int64_t item_or(const Dims& list, size_t index, int64_t fallback) { return list.empty() ? fallback : list[index]; }

void check_list(const char* name, const Dims& list, size_t count, int64_t lowest) {
  if (!list.empty() && list.size() != count) reject("{} is {}, but must have {} values", name, list, count);
  for (const int64_t value : list) {
    if (value < lowest || value > kLongestExtent) reject("{} is {}, but {} is out of range", name, list, value);
  }
}

void check_extent(int64_t extent) {
  if (extent > kLongestExtent) fail(ErrorCode::Limit, "a spatial extent of {} is too large", extent);
}

struct AxisPlan {
  /// `pad_end` follows from the sizes for a transposed window, and is then unused.
  int64_t pad_begin;
  int64_t pad_end;
  int64_t output;
};

/// onnxruntime pads for a window without its dilation, and lets the padding be negative.
AxisPlan pool_as_onnxruntime(const WindowOptions& options, int64_t input, int64_t kernel, int64_t span,
                             int64_t stride) {
  const int64_t total = (ceil_div(input, stride) - 1) * stride + kernel - input;
  const int64_t before = (options.auto_pad == AutoPad::SameUpper ? total : total + 1) / 2;
  const int64_t output = (input + total - span) / stride + 1;
  return {before, std::max<int64_t>(total - before, 0), std::max<int64_t>(output, 0)};
}

/// onnxruntime rounds the number of steps toward zero, so one window may hang over the end. `room` is negative.
void overhang(const WindowOptions& options, int64_t room, int64_t stride, AxisPlan& plan) {
  plan.output = std::max<int64_t>(room / stride + 1, 0);
  if (options.pads_overhang) plan.pad_end -= room;
}

AxisPlan plan_axis(const WindowOptions& options, size_t axis, size_t axes, int64_t input, int64_t kernel) {
  const int64_t stride = item_or(options.strides, axis, 1);
  const bool is_same = options.auto_pad == AutoPad::SameUpper || options.auto_pad == AutoPad::SameLower;
  const bool is_explicit = options.auto_pad == AutoPad::NotSet;
  AxisPlan plan{is_explicit ? item_or(options.pads, axis, 0) : 0,
                is_explicit ? item_or(options.pads, axes + axis, 0) : 0,
                item_or(options.output_shape, axis, kUnknownDim)};
  if (kernel == 0) reject("the kernel is empty on spatial axis {}", axis);
  if (!is_known(kernel)) return plan;
  const int64_t span = checked_add(checked_mul(kernel - 1, item_or(options.dilations, axis, 1)), 1);
  check_extent(std::max(span, input));
  const int64_t padding = plan.pad_begin + plan.pad_end;
  if (!is_known(input)) {
    const bool keeps_size = is_same ? span == kernel || !options.is_pooling : padding == span - 1;
    if (!options.transposed && stride == 1 && keeps_size) plan.output = input;
    return plan;
  }
  const auto share_out = [&](int64_t total) {
    total = std::max<int64_t>(total, 0);
    plan.pad_begin = options.auto_pad == AutoPad::SameUpper ? total / 2 : total - total / 2;
    plan.pad_end = total - plan.pad_begin;
  };

  if (options.transposed) {
    const int64_t full = (input - 1) * stride + span + item_or(options.output_padding, axis, 0);
    if (is_same && !is_known(plan.output)) {
      const bool stops_short =
          full < input * stride &&
          options.site.differs("with SAME padding, onnxruntime's result ends with its last window");
      plan.output = stops_short ? full : input * stride;
    }
    check_extent(std::max(full, plan.output));
    if (is_known(plan.output)) {
      share_out(full - plan.output);
    } else {
      plan.output = full - padding;
      if (plan.output <= 0)
        reject("pads of {} leave nothing of spatial axis {}, whose size is {}", padding, axis, full);
    }
  } else if (is_same) {
    plan.output = ceil_div(input, stride);
    share_out((plan.output - 1) * stride + span - input);
    if (!options.is_pooling || input == 0) return plan;
    const AxisPlan other = pool_as_onnxruntime(options, input, kernel, span, stride);
    const char* cause = span == kernel ? kSparseWindows : "onnxruntime's SAME padding ignores the dilations";
    if ((other.pad_begin != plan.pad_begin || other.output != plan.output) && options.site.differs(cause)) return other;
  } else {
    check_extent(input + padding);
    const int64_t room = input + padding - span + (options.ceil_mode ? stride - 1 : 0);
    if (room < 0) {
      constexpr const char* kCause = "the window spans {}, but spatial axis {} has size {} with its padding";
      if (!options.is_pooling || options.ceil_mode || input == 0) reject(kCause, span, axis, input + padding);
      options.site.tolerate_in_dialect(kCause, span, axis, input + padding);
      overhang(options, room, stride, plan);
      return plan;
    }
    plan.output = room / stride + 1;
    if (options.ceil_mode && (plan.output - 1) * stride >= input + plan.pad_begin) --plan.output;
  }
  return plan;
}

}  // namespace

void WindowOptions::check(size_t axes) const {
  check_list("kernel_shape", kernel, axes, 1);
  check_list("strides", strides, axes, 1);
  check_list("dilations", dilations, axes, 1);
  check_list("pads", pads, 2 * axes, 0);
  check_list("output_padding", output_padding, axes, 0);
  check_list("output_shape", output_shape, axes, 0);
}

Dims WindowOptions::output_dims(const Dims& input, const Dims& kernel_sizes, int64_t channels) const {
  const size_t axes = input.size() - 2;
  check(axes);
  Dims dims = input;
  dims.back() = channels;
  for (size_t axis = 0; axis < axes; ++axis) {
    dims[axis + 1] = plan_axis(*this, axis, axes, input[axis + 1], kernel_sizes[axis]).output;
  }
  return dims;
}

kernels::window::Window WindowOptions::resolve(const Dims& input, const Dims& kernel_sizes, Scratch& scratch) const {
  const size_t axes = input.size() - 2;
  auto* const resolved = scratch.take<kernels::window::WindowAxis>(axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    const AxisPlan plan = plan_axis(*this, axis, axes, input[axis + 1], kernel_sizes[axis]);
    resolved[axis] = {static_cast<int32_t>(input[axis + 1]),
                      static_cast<int32_t>(plan.output),
                      static_cast<int32_t>(kernel_sizes[axis]),
                      static_cast<int32_t>(item_or(strides, axis, 1)),
                      static_cast<int32_t>(item_or(dilations, axis, 1)),
                      static_cast<int32_t>(plan.pad_begin),
                      static_cast<int32_t>(plan.pad_end)};
    if (transposed) std::swap(resolved[axis].input, resolved[axis].output);
  }
  return {{resolved, axes}};
}

void WindowOptions::describe(Attributes& attributes) const {
  const auto add_unless_all = [&](const char* name, const Dims& list, int64_t usual) {
    if (list != Dims::filled(list.size(), usual)) attributes.add(name, list);
  };
  add_unless_all("kernel", kernel, 0);
  add_unless_all("strides", strides, 1);
  add_unless_all("dilations", dilations, 1);
  add_unless_all("pads", pads, 0);
  add_unless_all("output_padding", output_padding, 0);
  add_unless_all("output_shape", output_shape, -1);
  if (auto_pad == AutoPad::SameUpper) attributes.add("auto_pad", "same_upper");
  if (auto_pad == AutoPad::SameLower) attributes.add("auto_pad", "same_lower");
  attributes.flag("ceil_mode", ceil_mode);
}

}  // namespace onnxlens
