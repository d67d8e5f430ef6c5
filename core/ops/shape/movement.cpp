#include "ops/shape/movement.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/movement/strided.h"

namespace onnxlens {
namespace {

/// What a slice takes along one axis.
struct Stretch {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

Stretch stretch_of(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {};
  const bool forward = step > 0;
  const int64_t highest = forward ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, highest);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, forward ? 0 : -1, highest);
  step = std::clamp(step, -size, size);
  const int64_t distance = forward ? end - start : start - end;
  return {start, step, distance > 0 ? ceil_div(distance, forward ? step : -step) : 0};
}

int64_t sliced_dim(int64_t dim, int64_t start, int64_t end, int64_t step) {
  if (is_symbolic_element(start) || is_symbolic_element(step)) return kUnknownDim;
  const bool from_first = start == 0 && step == 1;
  if (is_symbolic_element(end)) return from_first && same_dim(dim, symbolic_element_as_dim(end)) ? dim : kUnknownDim;
  if (is_known(dim)) return stretch_of(dim, start, end, step).count;
  return from_first && end >= INT32_MAX ? dim : kUnknownDim;
}

void check_slice(const Dims& starts, const Dims& ends, const Dims& axes, const Dims& steps) {
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    reject("starts, ends, axes and steps must have one length, but have {}, {}, {} and {}", starts.size(), ends.size(),
           axes.size(), steps.size());
  }
  if (steps.contains(0)) reject("a step is 0");
}

Dims equal_parts(int64_t size, size_t count, bool allow_uneven) {
  Dims parts = Dims::filled(count, count == 1 ? size : kUnknownDim);
  if (!is_known(size) || count == 0) return parts;
  const int64_t chunk = ceil_div<int64_t>(size, std::ssize(parts));
  if (!allow_uneven && size % std::ssize(parts) != 0) reject("cannot split size {} into {} equal parts", size, count);
  for (int64_t& part : parts) {
    part = std::min(chunk, size);
    size -= part;
  }
  return parts;
}

class Tile final : public Op {
 public:
  Tile() : Op("Tile", kMovesFirst) {}

  void infer(Inference& c) const override {
    c.set(0, c.element(0));
    c.expect_integer(1);
    if (!c.has_rank(0)) return;
    Dims dims = c.dims(0);
    const Dims repeats = c.shape_in(1).value_or(Dims::filled(dims.size(), kUnknownDim));
    if (repeats.size() != dims.size())
      reject("there are {} repeats, but {} has rank {}", repeats.size(), c.name(0), dims.size());
    for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = multiply_dims(dims[axis], repeats[axis]);
    c.set(0, c.element(0), std::move(dims));
  }

  void eval(Evaluation& c) const override {
    const Tensor& data = c.input(0);
    const Dims strides = strides_of(data.dims());
    Dims dims;
    Dims from;
    for (size_t axis = 0; axis < data.rank(); ++axis) {
      dims.append(Dims{c.output().dims()[axis] / data.dims()[axis], data.dims()[axis]});
      from.append(Dims{0, strides[axis]});
    }
    kernels::movement::copy_strided(data.bytes(), from, c.output().bytes(), strides_of(dims), dims,
                                    element_size(data.type()));
  }
};

/// The bytes from `axis` on. Seen so, joining and splitting are copies of a matrix.
size_t row_bytes(const Tensor& tensor, size_t axis) {
  return element_count(tensor.dims(), axis) * element_size(tensor.type());
}

/// The operand whose other sizes the result is surest to have: the first that is known not to be empty along the axis,
/// or else the last that may not be, since a cache that starts empty comes first.
size_t surest_operand(const Inference& c, size_t first_with_rank, size_t along) {
  size_t surest = first_with_rank;
  for (size_t i = first_with_rank; i < c.input_count(); ++i) {
    if (c.rank(i) != c.rank(first_with_rank) || c.dims(i)[along] == 0) continue;
    if (is_known(c.dims(i)[along])) return i;
    surest = i;
  }
  return surest;
}

/// Where a slice lies in its data, in elements.
struct SliceLayout {
  /// `ints` gives the elements of the Slice's operands.
  SliceLayout(const Dims& dims, bool has_axes, bool has_steps, FunctionRef<Dims(size_t operand)> ints)
      : strides(strides_of(dims)) {
    const Dims starts = ints(1);
    const Dims ends = ints(2);
    const Dims axes = has_axes ? ints(3) : Dims::iota(starts.size());
    const Dims steps = has_steps ? ints(4) : Dims::filled(starts.size(), 1);
    check_slice(starts, ends, axes, steps);
    for (size_t i = 0; i < axes.size(); ++i) {
      const size_t axis = normalize_axis(axes[i], dims.size());
      const Stretch stretch = stretch_of(dims[axis], starts[i], ends[i], steps[i]);
      start += stretch.start * strides[axis];
      strides[axis] *= stretch.step;
    }
  }

  int64_t start = 0;
  Dims strides;
};

}  // namespace

void Concat::infer(Inference& c) const {
  const ElementType element = c.common_element_of_all();
  c.set(0, element);
  size_t first = 0;
  while (!c.has_rank(first)) {
    if (++first == c.input_count()) return;
  }
  const size_t along = normalize_axis(axis, c.rank(first));
  const size_t surest = surest_operand(c, first, along);
  Dims dims = c.dims(surest);
  int64_t total = 0;
  for (size_t i = 0; i < c.input_count(); ++i) {
    if (!c.has_rank(i)) {
      total = kUnknownDim;
      continue;
    }
    dims[along] = kUnknownDim;
    if (conflict(dims, c.dims(i))) {
      if (c.rank(i) == dims.size() && c.dims(i)[along] == 0) {
        site.tolerate("{} is empty, and its other sizes, {}, do not fit", c.name(i), shape_text(c.dims(i)));
        continue;
      }
      reject("{} has shape {} and {} has shape {}, but they may differ only on axis {}", c.name(surest),
             shape_text(c.dims(surest)), c.name(i), shape_text(c.dims(i)), along);
    }
    std::ranges::transform(dims, c.dims(i), dims.begin(), merge_dims);
    total = add_dims(total, c.dims(i)[along]);
  }
  dims[along] = total;
  c.set(0, element, std::move(dims));
}

void Concat::eval(Evaluation& c) const {
  Tensor& result = c.output();
  const size_t along = normalize_axis(axis, result.rank());
  std::byte* to = result.bytes();
  for (size_t i = 0; i < c.input_count(); ++i) {
    const Tensor& part = c.input(i);
    if (part.size() == 0) continue;
    kernels::movement::copy_strided(part.bytes(), strides_of(part.dims()), to, strides_of(result.dims()), part.dims(),
                                    element_size(part.type()));
    to += row_bytes(part, along);
  }
}

void Slice::infer(Inference& c) const {
  c.set(0, c.element(0));
  for (size_t i = 1; i < 5; ++i) {
    if (i < 3 || c.has(i)) c.expect_integer(i);
  }
  if (!c.has_rank(0)) return;
  Dims dims = c.dims(0);
  c.set(0, c.element(0), Dims::filled(dims.size(), kUnknownDim));
  const std::optional<Dims> starts = c.partial_ints(1);
  const std::optional<Dims> ends = c.partial_ints(2);
  if (!starts || !ends) return;
  const std::optional<Dims> given = c.has(3) ? c.ints(3) : Dims::iota(starts->size());
  const std::optional<Dims> steps = c.has(4) ? c.partial_ints(4) : Dims::filled(starts->size(), 1);
  if (!given || !steps) return;
  check_slice(*starts, *ends, *given, *steps);
  const Dims axes = normalize_axes(*given, dims.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    int64_t& dim = dims[static_cast<size_t>(axes[i])];
    dim = sliced_dim(dim, (*starts)[i], (*ends)[i], (*steps)[i]);
  }
  c.set(0, c.element(0), std::move(dims));
}

void Slice::eval(Evaluation& c) const {
  const Tensor& data = c.input(0);
  Tensor& result = c.output();
  const SliceLayout layout(data.dims(), c.has(3), c.has(4), [&](size_t operand) { return c.ints(operand); });
  const size_t size = element_size(data.type());
  kernels::movement::copy_strided(data.bytes() + static_cast<size_t>(layout.start) * size, layout.strides,
                                  result.bytes(), strides_of(result.dims()), result.dims(), size);
}

std::optional<int64_t> Slice::start_in_operand(const Inference& c, size_t /*result*/) const {
  for (size_t i = 1; i < 5; ++i) {
    if (c.has(i) && !c.ints(i)) return std::nullopt;
  }
  const SliceLayout layout(c.dims(0), c.has(3), c.has(4), [&](size_t operand) { return *c.ints(operand); });
  return are_consecutive(c.results()[0].type.dims, layout.strides) ? std::optional(layout.start) : std::nullopt;
}

void Split::infer(Inference& c) const {
  const size_t count = c.output_count();
  for (size_t i = 0; i < count; ++i) c.set(i, c.element(0));
  if (c.has(1)) c.expect_integer(1);
  if (!c.has_rank(0)) return;
  Dims dims = c.dims(0);
  const size_t along = normalize_axis(axis, dims.size());
  Dims sizes = c.has(1) ? c.shape_in(1).value_or(Dims::filled(count, kUnknownDim)) : Dims();
  if (sizes.empty()) sizes = equal_parts(dims[along], count, allow_uneven);
  if (sizes.size() != count) reject("there are {} sizes for {} outputs", sizes.size(), count);
  int64_t total = 0;
  for (const int64_t size : sizes) total = add_dims(total, size);
  if (conflict(total, dims[along])) {
    reject("the sizes add up to {}, but axis {} of {} has size {}", total, along, c.name(0), dims[along]);
  }
  for (size_t i = 0; i < count; ++i) {
    dims[along] = sizes[i];
    c.set(i, c.element(0), dims);
  }
}

void Split::eval(Evaluation& c) const {
  const Tensor& data = c.input(0);
  const size_t along = normalize_axis(axis, data.rank());
  const std::byte* from = data.bytes();
  for (size_t i = 0; i < c.output_count(); ++i) {
    Tensor& part = c.output(i);
    kernels::movement::copy_strided(from, strides_of(data.dims()), part.bytes(), strides_of(part.dims()), part.dims(),
                                    element_size(data.type()));
    from += row_bytes(part, along);
  }
}

std::optional<int64_t> Split::start_in_operand(const Inference& c, size_t result) const {
  const Dims strides = strides_of(c.dims(0));
  if (!are_consecutive(c.results()[result].type.dims, strides)) return std::nullopt;
  const size_t along = normalize_axis(axis, strides.size());
  int64_t start = 0;
  for (const Inferred& earlier : c.results().first(result)) start += earlier.type.dims[along] * strides[along];
  return start;
}

void Expand::infer(Inference& c) const {
  c.set(0, c.element(0));
  c.expect_integer(1);
  c.expect_rank(1, 0, 1);
  const std::optional<Dims> shape = c.shape_in(1);
  if (shape && c.has_rank(0)) c.set(0, c.element(0), broadcast_dims(c.dims(0), *shape));
}

void Expand::eval(Evaluation& c) const {
  const Tensor& data = c.input(0);
  Tensor& result = c.output();
  // Where the data is longer than 1, inference did not need to see the shape.
  const Dims shape = c.ints(1);
  if (!all_known(shape)) reject("the shape {} holds a negative size", shape);
  broadcast_dims(data.dims(), shape);
  kernels::movement::copy_strided(data.bytes(), kernels::movement::broadcast_strides(data.dims(), result.rank()),
                                  result.bytes(), strides_of(result.dims()), result.dims(), element_size(data.type()));
}

OpPtr concat_op(int64_t axis, DialectSite site) { return make_op<Concat>(axis, site); }
OpPtr slice_op() { return make_op<Slice>(); }
OpPtr split_op(int64_t axis, bool allow_uneven) { return make_op<Split>(axis, allow_uneven); }
OpPtr expand_op() { return make_op<Expand>(); }
OpPtr tile_op() { return make_op<Tile>(); }

}  // namespace onnxlens
