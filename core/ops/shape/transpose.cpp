#include "ops/shape/transpose.h"

#include "base/scratch.h"
#include "kernels/movement/strided.h"

namespace onnxlens {
namespace {

void transpose_into(const Tensor& tensor, const Dims& order, Tensor& result) {
  kernels::movement::copy_strided(tensor.bytes(), strides_of(tensor.dims()).permuted(order), result.bytes(),
                                  strides_of(result.dims()), result.dims(), element_size(tensor.type()));
}

Type channels_last_type(Type type) {
  if (type.dims.size() > 1) type.dims = type.dims.permuted(channels_last_order(type.dims.size()));
  return type;
}

Tensor channels_last_scratch(const Tensor& like, Scratch& scratch) {
  return {like.type(), like.dims().permuted(channels_last_order(like.rank())),
          scratch.take<std::byte>(static_cast<int64_t>(like.byte_size()))};
}

Tensor as_images_of_one_channel(const Tensor& images) {
  Dims dims = images.dims().slice(1);
  dims[0] *= images.dims()[0];
  dims.push_back(1);
  return images.reshaped(dims);
}

}  // namespace

Dims Transpose::order(size_t rank) const {
  if (!order_) {
    Dims reversed;
    for (size_t axis = rank; axis > 0; --axis) reversed.push_back(static_cast<int64_t>(axis - 1));
    return reversed;
  }
  if (order_->size() != rank) reject("perm {} does not fit an input of rank {}", *order_, rank);
  return normalize_axes(*order_, rank);
}

void Transpose::infer(Inference& c) const {
  if (c.has_rank(0)) return c.set(0, c.element(0), c.dims(0).permuted(order(c.rank(0))));
  if (order_) return c.set(0, c.element(0), Dims::filled(order_->size(), kUnknownDim));
  c.set(0, c.element(0));
}

void Transpose::eval(Evaluation& c) const { transpose_into(c.input(0), order(c.input(0).rank()), c.output()); }

std::optional<int64_t> Transpose::start_in_operand(const Inference& c, size_t /*result*/) const {
  const Dims strides = strides_of(c.dims(0)).permuted(order(c.rank(0)));
  return are_consecutive(c.results()[0].type.dims, strides) ? std::optional<int64_t>(0) : std::nullopt;
}

void Transpose::describe(Attributes& attributes) const {
  if (order_) attributes.add("perm", *order_);
}

OpPtr transpose_op(std::optional<Dims> order) { return make_op<Transpose>(std::move(order)); }

Tensor transposed(const Tensor& tensor, const Dims& order) {
  Tensor result(tensor.type(), tensor.dims().permuted(order));
  transpose_into(tensor, order, result);
  return result;
}

Dims inverse_order(const Dims& order) {
  Dims inverse = order;
  for (size_t axis = 0; axis < order.size(); ++axis)
    inverse[static_cast<size_t>(order[axis])] = static_cast<int64_t>(axis);
  return inverse;
}

Dims last_two_swapped(size_t rank) {
  Dims order = Dims::iota(rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return order;
}

Dims channels_last_order(size_t rank) {
  Dims order = Dims::iota(rank);
  if (rank > 1) {
    order.erase(1);
    order.push_back(1);
  }
  return order;
}

void ChannelsFirst::infer(Inference& c) const {
  c.expect_rank(0, 2, SIZE_MAX);
  const Type type = channels_last_type(c.type(0));
  std::vector<Operand> operands(c.operands().begin(), c.operands().end());
  operands[0] = {.type = &type, .name = operands[0].name};
  Inference wrapped(operands, c.results());
  inner->infer(wrapped);
  for (Inferred& result : c.results()) {
    Dims& dims = result.type.dims;
    dims = dims.permuted(inverse_order(channels_last_order(dims.size())));
  }
}

void ChannelsFirst::eval(Evaluation& c) const { run(c, nullptr); }

void ChannelsFirst::run(Evaluation& c, const Kernel* kernel) const {
  // Short lines of many channels fill vectors better once they are transposed, unless a plane is reduced whole.
  const Dims& dims = c.input(0).dims();
  const bool has_short_lines = dims.back() < 24 && dims[1] >= 8 && element_count(c.output().dims(), 2) > 1;
  if (pools_planes(*inner, c.input(0).type()) && !has_short_lines) {
    // Indices count through the whole tensor, so they are the same for its planes.
    Datum planes = as_images_of_one_channel(c.input(0));
    std::array<Datum, 2> results;
    for (size_t i = 0; i < c.output_count(); ++i) results[i] = as_images_of_one_channel(c.output(i));
    Datum *const input = &planes, *const outputs[] = {&results[0], &results[1]};
    Evaluation wrapped({&input, 1}, {outputs, c.output_count()}, c.environment());
    return evaluate(*inner, wrapped, kernel);
  }
  Scratch scratch;
  Datum data = channels_last_scratch(c.input(0), scratch);
  transpose_into(c.input(0), channels_last_order(c.input(0).rank()), data.tensor());
  std::vector<Datum*> inputs(c.inputs().begin(), c.inputs().end());
  inputs[0] = &data;
  std::vector<Datum> results(c.output_count());
  std::vector<Datum*> outputs;
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = channels_last_scratch(c.output(i), scratch);
    outputs.push_back(&results[i]);
  }
  Evaluation wrapped(inputs, outputs, c.environment());
  evaluate(*inner, wrapped, kernel);
  for (size_t i = 0; i < results.size(); ++i) {
    transpose_into(results[i].tensor(), inverse_order(channels_last_order(c.output(i).rank())), c.output(i));
  }
}

void ChannelsFirst::describe(Attributes& attributes) const {
  inner->describe(attributes);
  attributes.add("layout", "channels_first");
}

KernelPtr ChannelsFirst::prepare(Preparation& c) const {
  c.types[0] = channels_last_type(c.types[0]);
  c.constants[0] = nullptr;
  return make_kernel([this, kernel = inner->prepare(c)](Evaluation& call) { run(call, kernel.get()); });
}

OpPtr channels_first(OpPtr inner) { return make_op<ChannelsFirst>(std::move(inner)); }

bool pools_planes(const Op& op, ElementType type) {
  return op.kind() == OpKind::Pool && (type == ElementType::Float32 || type == ElementType::Float64);
}

// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a node owns each operator, so none is a temporary.
const Op& unwrapped(const Op& op) { return op.as<ChannelsFirst>() ? *op.as<ChannelsFirst>()->inner : op; }

}  // namespace onnxlens
