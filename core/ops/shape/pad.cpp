#include <algorithm>
#include <array>

#include "base/checked.h"
#include "kernels/movement/strided.h"
#include "ops/shape/movement.h"

namespace onnxlens {
namespace {

constexpr std::array kPadModeNames = {"constant", "reflect", "edge", "wrap"};

/// The amounts before every axis, then those after. An axis that is listed twice takes its last amounts.
Dims pads_for_all_axes(const Dims& pads, const Dims& axes, size_t rank) {
  if (pads.size() != 2 * axes.size())
    reject("there are {} pads for {} axes, but each needs two", pads.size(), axes.size());
  Dims all = Dims::filled(2 * rank, 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t axis = normalize_axis(axes[i], rank);
    all[axis] = pads[i];
    all[axis + rank] = pads[i + axes.size()];
  }
  return all;
}

/// The position in [0, size) whose value `position` repeats.
int64_t repeated_position(PadMode mode, int64_t position, int64_t size) {
  if (mode == PadMode::Edge || size == 1) return std::clamp<int64_t>(position, 0, size - 1);
  const int64_t period = mode == PadMode::Wrap ? size : 2 * (size - 1);
  const int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

/// A box of the result that is filled already, and grows one axis at a time until it is the whole.
struct FilledBox {
  /// Fills positions [begin, end) of `axis`, counted from the box's corner.
  void fill(size_t axis, int64_t begin, int64_t end) const {
    const auto at = [&](int64_t position) { return corner + position * strides[axis] * static_cast<int64_t>(size); };
    Dims slab = dims;
    Dims from = mode == PadMode::Constant ? Dims::filled(dims.size(), 0) : strides;
    for (; begin < end; begin += slab[axis]) {
      slab[axis] = end - begin;
      const std::byte* source = value;
      if (mode != PadMode::Constant) {
        const int64_t first = repeated_position(mode, begin, dims[axis]);
        const int64_t step = repeated_position(mode, begin + 1, dims[axis]) - first;
        int64_t run = 1;
        while (run < slab[axis] && repeated_position(mode, begin + run, dims[axis]) == first + run * step) ++run;
        slab[axis] = run;
        from[axis] = step * strides[axis];
        source = at(first);
      }
      kernels::movement::copy_strided(source, from, at(begin), strides, slab, size);
    }
  }

  PadMode mode;
  const std::byte* value;
  size_t size;
  Dims strides;
  std::byte* corner;
  Dims dims;
};

}  // namespace

void Pad::infer(Inference& c) const {
  const ElementType element = c.common_element({0, 2});
  c.set(0, element);
  c.expect_integer(1);
  if (c.has(3)) c.expect_integer(3);
  if (c.has(2) && c.has_rank(2) && product_of_dims(c.dims(2)) > 1) reject("{} must be a single value", c.name(2));
  if (!c.has_rank(0)) return;
  Dims dims = c.dims(0);
  const size_t rank = dims.size();
  const std::optional<Dims> given = c.partial_ints(1);
  const std::optional<Dims> axes = c.has(3) ? c.ints(3) : Dims::iota(rank);
  if (!given || !axes) return c.set(0, element, Dims::filled(rank, kUnknownDim));
  site.distinct_axes(*axes, rank);
  const Dims pads = pads_for_all_axes(*given, *axes, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t before = pads[axis];
    const int64_t after = pads[axis + rank];
    if (before == 0 && after == 0) continue;
    if (!is_known(dims[axis]) || is_symbolic_element(before) || is_symbolic_element(after)) {
      dims[axis] = kUnknownDim;
      continue;
    }
    const int64_t padded = checked_add(dims[axis], checked_add(before, after));
    if (padded < 0)
      reject("pads {} and {} remove more than the {} elements of axis {}", before, after, dims[axis], axis);
    dims[axis] = padded;
  }
  c.set(0, element, std::move(dims));
}

void Pad::eval(Evaluation& c) const {
  const Tensor& data = c.input(0);
  Tensor& result = c.output();
  const size_t rank = data.rank();
  const Dims pads = pads_for_all_axes(c.ints(1), c.has(3) ? c.ints(3) : Dims::iota(rank), rank);
  constexpr std::array<std::byte, 16> kZero{};
  const std::byte* value = c.has(2) && c.input(2).size() > 0 ? c.input(2).bytes() : kZero.data();
  FilledBox box{mode, value, element_size(data.type()), strides_of(result.dims()), result.bytes(), data.dims()};

  for (size_t axis = 0; axis < rank; ++axis) {
    for (const int64_t pad : {pads[axis], pads[axis + rank]})
      box.dims[axis] += std::clamp<int64_t>(pad, -box.dims[axis], 0);
    if (box.dims[axis] > 0) continue;
    if (mode != PadMode::Constant) reject("axis {} has no elements to repeat", axis);
    return kernels::movement::copy_strided(value, Dims::filled(rank, 0), result.bytes(), box.strides, result.dims(),
                                           box.size);
  }

  const Dims data_strides = strides_of(data.dims());
  const std::byte* from = data.bytes();
  for (size_t axis = 0; axis < rank; ++axis) {
    from += static_cast<size_t>(std::max<int64_t>(-pads[axis], 0) * data_strides[axis]) * box.size;
    box.corner += static_cast<size_t>(std::max<int64_t>(pads[axis], 0) * box.strides[axis]) * box.size;
  }
  kernels::movement::copy_strided(from, data_strides, box.corner, box.strides, box.dims, box.size);
  for (size_t axis = rank; axis-- > 0;) {
    const int64_t before = std::max<int64_t>(pads[axis], 0);
    box.fill(axis, -before, 0);
    box.fill(axis, box.dims[axis], result.dims()[axis] - before);
    box.corner -= static_cast<size_t>(before * box.strides[axis]) * box.size;
    box.dims[axis] = result.dims()[axis];
  }
}

void Pad::describe(Attributes& attributes) const { attributes.add("mode", kPadModeNames[static_cast<size_t>(mode)]); }

OpPtr pad_op(PadMode mode, DialectSite site) { return make_op<Pad>(mode, site); }

}  // namespace onnxlens
