#include "ops/shape/gather.h"

#include <algorithm>

#include "base/scratch.h"
#include "ir/convert.h"
#include "kernels/movement/gather.h"
#include "kernels/movement/strided.h"
#include "kernels/reduce/reduce.h"
#include "ops/math/reduce.h"

namespace onnxlens {
namespace {

uint32_t checked_index(int64_t index, const Tensor& data, size_t axis) {
  const int64_t size = data.dims()[axis];
  if (index < -size || index >= size)
    reject("index {} is out of range for axis {}, which has size {}", index, axis, size);
  return static_cast<uint32_t>(index < 0 ? index + size : index);
}

/// The blocks of the data that an operator's indices name, in order.
struct Places {
  std::span<uint32_t> blocks;
  /// In elements.
  size_t block_size = 1;
};

Places places_along(const Tensor& data, const Tensor& indices, size_t axis, Scratch& scratch) {
  const Tensor wide = converted(indices, ElementType::Int64);
  const std::span blocks(scratch.take<uint32_t>(static_cast<int64_t>(wide.size())), wide.size());
  const auto* index = wide.data<int64_t>();
  if (!kernels::movement::wrap_indices(index, blocks.size(), data.dims()[axis], blocks.data())) {
    for (uint32_t& block : blocks) block = checked_index(*index++, data, axis);
  }
  return {blocks, element_count(data.dims(), axis + 1)};
}

Places element_places(const Tensor& data, const Tensor& indices, int64_t given_axis, Scratch& scratch) {
  const size_t axis = normalize_axis(given_axis, data.rank());
  const Places along = places_along(data, indices, axis, scratch);
  Dims data_strides = strides_of(data.dims());
  data_strides[axis] = 0;
  const Dims index_strides = strides_of(indices.dims());
  const kernels::movement::StridedLoop loop(indices.dims(), {&index_strides, &data_strides});
  const auto step = static_cast<size_t>(loop.step(1));
  loop.for_each_row(1 << 15, [&](const kernels::movement::StridedLoop::Offsets& at, size_t count) {
    kernels::movement::spread_places(along.blocks.data() + at[0], count, along.block_size, at[1], step);
  });
  return {along.blocks};
}

Places tuple_places(const Tensor& data, const Tensor& indices, size_t batch_dims, Scratch& scratch) {
  const Tensor wide = converted(indices, ElementType::Int64);
  const size_t end = batch_dims + static_cast<size_t>(wide.dims().back());
  const size_t count = element_count(wide.dims(), 0, wide.rank() - 1);
  const size_t per_batch = element_count(wide.dims(), batch_dims, wide.rank() - 1);
  const std::span blocks(scratch.take<uint32_t>(static_cast<int64_t>(count)), count);
  const auto* index = wide.data<int64_t>();
  for (size_t i = 0; i < count; ++i) {
    auto block = static_cast<uint32_t>(i / per_batch);
    for (size_t axis = batch_dims; axis < end; ++axis) {
      block = block * static_cast<uint32_t>(data.dims()[axis]) + checked_index(*index++, data, axis);
    }
    blocks[i] = block;
  }
  return {blocks, element_count(data.dims(), end)};
}

void check_element_indices(const Inference& c, int64_t given_axis) {
  c.expect_integer(1);
  if (!c.has_rank(0) || !c.has_rank(1)) return;
  const size_t along = normalize_axis(given_axis, c.rank(0));
  c.expect_rank(1, c.rank(0));
  for (size_t axis = 0; axis < c.rank(0); ++axis) {
    if (axis == along || !is_known(c.dims(0)[axis]) || c.dims(1)[axis] <= c.dims(0)[axis]) continue;
    reject("{} has shape {}, which on axis {} exceeds the data's {}", c.name(1), shape_text(c.dims(1)), axis,
           shape_text(c.dims(0)));
  }
}

/// The shape of what the tuples of indices name.
std::optional<Dims> tuple_result_dims(const Inference& c, int64_t batch_dims) {
  c.expect_integer(1);
  c.expect_rank(1, 1, SIZE_MAX);
  if (!c.has_rank(0) || !c.has_rank(1)) return std::nullopt;
  Dims dims = c.dims(1);
  const int64_t depth = dims.back();
  dims.pop_back();
  const auto batch = static_cast<size_t>(batch_dims);
  if (batch_dims < 0 || batch_dims > std::ssize(dims) || depth > std::ssize(c.dims(0)) - batch_dims ||
      conflict(dims.slice(0, batch), c.dims(0).slice(0, batch))) {
    reject("indices of shape {} do not fit data of shape {} with {} batch axes", shape_text(c.dims(1)),
           shape_text(c.dims(0)), batch_dims);
  }
  if (!is_known(depth)) return std::nullopt;
  dims.append(c.dims(0).slice(batch + static_cast<size_t>(depth)));
  return dims;
}

void read_places(const Evaluation& c, const Places& places) {
  kernels::movement::gather(c.input(0).bytes(), c.output().bytes(), 1, 0, places.blocks,
                            places.block_size * element_size(c.input(0).type()));
}

class GatherElements final : public Op {
 public:
  explicit GatherElements(int64_t axis) : Op("GatherElements", kMovesFirst), axis_(axis) {}

  void infer(Inference& c) const override {
    check_element_indices(c, axis_);
    c.set_like(0, 1, c.element(0));
  }
  void eval(Evaluation& c) const override {
    Scratch scratch;
    read_places(c, element_places(c.input(0), c.input(1), axis_, scratch));
  }
  void describe(Attributes& attributes) const override { attributes.add("axis", axis_); }

 private:
  int64_t axis_;
};

class GatherNd final : public Op {
 public:
  explicit GatherNd(int64_t batch_dims) : Op("GatherND", kMovesFirst), batch_dims_(batch_dims) {}

  void infer(Inference& c) const override {
    c.set(0, c.element(0));
    if (const std::optional<Dims> dims = tuple_result_dims(c, batch_dims_)) c.set(0, c.element(0), *dims);
  }
  void eval(Evaluation& c) const override {
    Scratch scratch;
    read_places(c, tuple_places(c.input(0), c.input(1), static_cast<size_t>(batch_dims_), scratch));
  }
  void describe(Attributes& attributes) const override { attributes.add("batch_dims", batch_dims_); }

 private:
  int64_t batch_dims_;
};

/// Without an axis, the indices are tuples.
class Scatter final : public Op {
 public:
  Scatter(std::optional<int64_t> axis, std::optional<ReduceFunction> reduction)
      : Op(axis ? "ScatterElements" : "ScatterND"), axis_(axis), reduction_(reduction) {}

  void infer(Inference& c) const override {
    c.type(2);
    c.set_like(0, 0, c.common_element({0, 2}));
    if (reduction_) c.expect_number(0);
    if (axis_) {
      check_element_indices(c, *axis_);
      if (c.has_rank(1)) c.expect_dims(2, c.dims(1));
    } else if (const std::optional<Dims> dims = tuple_result_dims(c, 0)) {
      c.expect_dims(2, *dims);
    }
  }

  void eval(Evaluation& c) const override {
    const Tensor& data = c.input(0);
    Scratch scratch;
    const Places places =
        axis_ ? element_places(data, c.input(1), *axis_, scratch) : tuple_places(data, c.input(1), 0, scratch);
    if (!reduction_) {
      c.output().assign(data.bytes());
      return kernels::movement::scatter(c.input(2).bytes(), c.output().bytes(), places.blocks,
                                        places.block_size * element_size(data.type()));
    }
    const ElementType type = kernels::reduce::working_type(*reduction_, data.type());
    Tensor result = type == data.type() ? c.output() : Tensor(type, data.dims());
    convert_into(data, result);
    kernels::reduce::scatter_reduce(*reduction_, type, converted(c.input(2), type).bytes(), result.bytes(),
                                    places.blocks, places.block_size);
    if (type != data.type()) convert_into(result, c.output());
  }

  void describe(Attributes& attributes) const override {
    if (axis_) attributes.add("axis", *axis_);
    if (reduction_) attributes.add("reduction", to_text(*reduction_));
  }

 private:
  std::optional<int64_t> axis_;
  std::optional<ReduceFunction> reduction_;
};

class NonNegative final : public Op {
 public:
  explicit NonNegative(const char* what) : Op("NonNegative", kInPlace), what_(what) {}
  void infer(Inference& c) const override { c.set_like(0, 0, c.expect_integer(0)); }

  void eval(Evaluation& c) const override {
    for (const int64_t value : c.ints(0)) {
      if (value < 0) reject("{} is {}, but must not be negative", what_, value);
    }
    c.output().assign(c.input(0).bytes());
  }

 private:
  const char* what_;
};

}  // namespace

void Gather::infer(Inference& c) const {
  c.set(0, c.element(0));
  c.expect_integer(1);
  if (!c.ranks_known()) return;
  const size_t along = normalize_axis(axis, c.rank(0));
  Dims dims = c.dims(0).slice(0, along);
  dims.append(c.dims(1));
  dims.append(c.dims(0).slice(along + 1));
  c.set(0, c.element(0), std::move(dims));
}

void Gather::eval(Evaluation& c) const {
  const Tensor& data = c.input(0);
  const size_t along = normalize_axis(axis, data.rank());
  Scratch scratch;
  const Places places = places_along(data, c.input(1), along, scratch);
  kernels::movement::gather(data.bytes(), c.output().bytes(), element_count(data.dims(), 0, along),
                            static_cast<size_t>(data.dims()[along]), places.blocks,
                            places.block_size * element_size(data.type()));
}

OpPtr non_negative_op(const char* what) { return make_op<NonNegative>(what); }
OpPtr gather_op(int64_t axis) { return make_op<Gather>(axis); }
OpPtr gather_elements_op(int64_t axis) { return make_op<GatherElements>(axis); }
OpPtr gather_nd_op(int64_t batch_dims) { return make_op<GatherNd>(batch_dims); }
OpPtr scatter_elements_op(int64_t axis, std::optional<ReduceFunction> reduction) {
  return make_op<Scatter>(axis, reduction);
}
OpPtr scatter_nd_op(std::optional<ReduceFunction> reduction) { return make_op<Scatter>(std::nullopt, reduction); }

}  // namespace onnxlens
