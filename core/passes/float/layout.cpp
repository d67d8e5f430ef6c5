// A counterpart here is the value with its channels last.
#include <algorithm>

#include "ir/convert.h"
#include "ops/image/resize.h"
#include "ops/math/reduce.h"
#include "ops/nn/norm.h"
#include "ops/nn/planar_conv.h"
#include "ops/nn/softmax.h"
#include "ops/quantized/quantize.h"
#include "ops/shape/gather.h"
#include "ops/shape/movement.h"
#include "ops/shape/transpose.h"
#include "ops/shape/view.h"
#include "passes/float/rules.h"
#include "passes/rewrite/counterpart_sweep.h"
#include "passes/rewrite/match.h"

namespace onnxlens {
namespace {

size_t rank_of(const Value* value) { return value ? value->type.dims.size() : 0; }

/// Where each axis of channels-first data goes. As a Transpose's order, it turns a counterpart back.
Dims channels_first_order(size_t rank) { return inverse_order(channels_last_order(rank)); }

int64_t moved_axis(int64_t axis, size_t rank) { return channels_first_order(rank)[normalize_axis(axis, rank)]; }

Dims moved_axes(Dims axes, size_t rank) {
  for (int64_t& axis : axes) axis = moved_axis(axis, rank);
  return axes;
}

/// Whether changing its layout costs a pass over an image in every run.
bool is_costly_to_move(const Value* value) {
  const Dims& dims = value->type.dims;
  return !value->constant && dims.size() > 2 && dims[1] != 1 && product_of_dims(dims, 2) != 1;
}

class LayoutSweep final : public CounterpartSweep {
 public:
  using CounterpartSweep::CounterpartSweep;

 private:
  void pass_on_name(Value& counterpart, const Value& value) const override {
    counterpart.take_identity(value);
    if (!counterpart.name.empty()) counterpart.layout = channels_last_order(rank_of(&counterpart));
  }

  /// Of the value as it would be once broadcast to `rank` axes.
  Value* moved(Value* value, size_t rank) {
    if (value->type.has_rank && rank_of(value) < rank) {
      if (product_of_dims(value->type.dims) == 1) return value;
      value = emit(unsqueeze_op(), {value, ints(Dims::iota(rank - rank_of(value)))});
    }
    if (!counterpart_of(value).value) {
      Value* const counterpart = emit(transpose_op(channels_last_order(rank)), {value});
      counterpart_of(value).value = counterpart;
      // A message about an input that does not fit must name it.
      if (!value->producer && !value->constant) pass_on_name(*counterpart, *value);
    }
    return counterpart_of(value).value;
  }

  bool stand_in_counterpart(Value* old_value, Value* counterpart) {
    const size_t rank = rank_of(counterpart);
    if (rank_of(old_value) == rank) counterpart->type.dims = old_value->type.dims.permuted(channels_last_order(rank));
    Value* const back = emit(transpose_op(channels_first_order(rank)), {counterpart});
    counterpart_of(back) = {counterpart, true};
    return stand_in(old_value, back);
  }

  /// Emits the current node again with operand 0 moved. Unless `results_move`, they are the same in both layouts.
  bool redo(const OpPtr& op, Values inputs, size_t rank, bool results_move = true) {
    inputs[0] = moved(node_->input(0), rank);
    Node* const added = emit_node(op, std::move(inputs), node_->outputs.size());
    added->sources = node_->sources;
    if (results_move &&
        !std::ranges::all_of(added->outputs, [&](const Value* value) { return rank_of(value) == rank; }))
      return false;
    for (size_t i = 0; i < added->outputs.size(); ++i) {
      results_move ? stand_in_counterpart(node_->outputs[i], added->outputs[i])
                   : stand_in(node_->outputs[i], added->outputs[i]);
    }
    return true;
  }

  bool convert(const Node& node) override {
    node_ = &node;
    if (const auto* wrapper = node.as<ChannelsFirst>()) return unwrap(node, wrapper->inner);
    if (node.op->has(Op::kElementwise) || node.as<Concat>()) return convert_all_operands(node);
    if (node.as<Transpose>()) return merge_transpose(node);
    if (node.as<Reshape>()) return convert_shuffle(node);
    // Padding that comes first moves too, so that the convolution can absorb it.
    const bool pads_image = node.as<Pad>() && rank_of(node.input(0)) > 2 && feeds_spatial_operator(node.output());
    if (!is_made_from_counterpart(node.input(0)) && !pads_image) return false;

    const size_t rank = rank_of(node.input(0));
    if (node.as<Slice>() || node.as<Pad>()) return convert_listed_axes(node, rank);
    if (node.as<QuantizationRange>()) return redo(node.op, node.inputs, rank, false);
    if (node.as<Reduce>()) return convert_reduce(node, rank);
    if (const auto* op = node.as<Split>())
      return redo(split_op(moved_axis(op->axis, rank), op->allow_uneven), node.inputs, rank);
    if (const auto* op = node.as<Softmax>(); op && normalize_axis(op->axis, rank) == 1) {
      return redo(softmax_op(-1, op->log), node.inputs, rank);
    }
    if (const auto* op = node.as<GroupNorm>(); op && is_computed_as_float32(node.input(0))) {
      GroupNormOptions options = op->options;
      options.channels_last = true;
      return redo(group_norm_op(options), node.inputs, rank);
    }
    if (node.as<LayerNorm>()) return convert_instance_norm(node, rank);
    if (const auto* op = node.as<Resize>())
      return redo(op->for_transposed(channels_last_order(rank)), node.inputs, rank);
    return node.is(OpKind::Shape) && convert_shape(node, rank);
  }

  bool unwrap(const Node& node, const OpPtr& inner) {
    const size_t rank = rank_of(node.output());
    const ElementType type = node.input(0)->type.element;
    const bool is_moved = counterpart_of(node.input(0)).value;
    if (rank < 3 || (pools_planes(*inner, type) && !is_moved && !feeds_spatial_operator(node.output()))) return false;
    if (inner->kind() == OpKind::Conv && type == ElementType::Float32) {
      const ConvOptions& options = *inner->as<Product>()->convolution;
      const Dims& weights = node.input(1)->type.dims;
      const bool is_alone = !is_moved && ends_graph(node.output());
      if (suits_planes(options, weights, is_moved) ||
          (is_alone && suits_planes_alone(options, weights, node.output()->type.dims)))
        return stand_in(node.output(), emit_node(planar_conv_op(options), node.inputs)->output());
    }
    return redo(inner, node.inputs, rank);
  }

  /// Gathers the sizes from the counterpart's shape. For NCHW they are at places [0, 3, 1, 2] of NHWC. Shape may ask
  /// for only some axes, so it is run on a dummy with those places as its sizes, and gives the places to gather.
  bool convert_shape(const Node& node, size_t rank) {
    const Tensor places = apply(*node.op, {Tensor(ElementType::Bool, channels_first_order(rank))});
    Value* const sizes = emit(shape_op(), {moved(node.input(0), rank)});
    return stand_in(node.output(), emit(gather_op(0), {sizes, constant(places)}));
  }

  /// An instance norm that was written out in arithmetic has been recognised as a bare norm over the spatial axes.
  bool convert_instance_norm(const Node& node, size_t rank) {
    const LayerNorm& norm = *node.as<LayerNorm>();
    const Type& type = node.input(0)->type;
    const bool is_bare = norm.centered && !node.input(1) && !node.input(2) && node.outputs.size() == 1;
    if (!is_bare || normalize_axis(norm.axis, rank) != 2 || !is_known(type.dims[1]) ||
        !is_computed_as_float32(node.input(0)))
      return false;
    const auto filled = [&](double value) {
      return emit(expand_op(), {scalar(type.element, value), ints({type.dims[1]})});
    };
    return redo(group_norm_op({.epsilon = norm.epsilon, .channels_last = true}), {nullptr, filled(1), filled(0)}, rank);
  }

  /// Follows the operands that have moved, unless more would have to be transposed than are saved.
  bool convert_all_operands(const Node& node) {
    const size_t rank = rank_of(node.output());
    int saved = 0;
    bool any_moved = false;
    for (const Value* input : node.inputs) {
      if (!input) continue;
      if (!input->type.has_rank) return false;
      const bool follows = is_made_from_counterpart(input) && rank_of(input) == rank;
      any_moved = any_moved || follows;
      if (is_costly_to_move(input) && (follows || !counterpart_of(input).value)) saved += follows ? 1 : -1;
    }
    if (!any_moved || saved < 0) return false;
    Values inputs = node.inputs;
    for (size_t i = 1; i < inputs.size(); ++i) inputs[i] = inputs[i] ? moved(inputs[i], rank) : nullptr;
    const auto* concat = node.as<Concat>();
    return redo(concat ? concat_op(moved_axis(concat->axis, rank), concat->site) : node.op, inputs, rank);
  }

  /// Slice and Pad: operand 3 lists the axes.
  bool convert_listed_axes(const Node& node, size_t rank) {
    const size_t listed = node.as<Pad>() ? rank
                                         : static_cast<size_t>(std::clamp<int64_t>(
                                               rank_of(node.input(1)) == 1 ? node.input(1)->type.dims[0] : 0, 0, rank));
    const std::optional<Dims> axes = node.input(3) ? constant_ints(node.input(3)) : Dims::iota(listed);
    if (!axes || axes->empty()) return false;
    Values inputs = node.inputs;
    inputs.resize(std::max<size_t>(inputs.size(), 4));
    inputs[3] = ints(moved_axes(*axes, rank));
    return redo(node.op, inputs, rank);
  }

  bool convert_reduce(const Node& node, size_t rank) {
    const std::optional<Dims> axes = reduced_axes(node);
    if (!axes || axes->empty()) return false;
    const bool keeps_dims = node.as<Reduce>()->keep_dims;
    // What is left is in the same order in both layouts unless it has both channels and a spatial axis.
    const bool same_order = axes->contains(1) || axes->size() == rank - (axes->contains(0) ? 1 : 2);
    return (keeps_dims || same_order) && redo(node.op, {nullptr, ints(moved_axes(*axes, rank))}, rank, keeps_dims);
  }

  bool merge_transpose(const Node& node) {
    Value* const input = node.input(0);
    const size_t rank = rank_of(input);
    if (rank < 3) return false;
    Dims order = node.as<Transpose>()->order(rank);
    if (!is_made_from_counterpart(input)) {
      if (order == channels_first_order(rank) && (rank > 3 || feeds_spatial_operator(node.output())))
        counterpart_of(node.output()) = {input, true};
      return false;
    }
    order = channels_first_order(rank).permuted(order);
    if (order == Dims::iota(rank)) return stand_in(node.output(), moved(input, rank));
    return redo(transpose_op(order), node.inputs, rank, false);
  }

  static bool feeds_spatial_operator(const Value* value) {
    return std::ranges::any_of(value->users, [](const Node* user) { return user && user->as<ChannelsFirst>(); });
  }

  /// Whether only a few elementwise steps lie between the value and the graph's results.
  static bool ends_graph(const Value* value) {
    for (int steps = 0; steps < 4 && value->users.size() == 1; ++steps, value = value->users[0]->output()) {
      if (!value->users[0]) return true;
      if (!value->users[0]->op->has(Op::kElementwise)) break;
    }
    return false;
  }

  /// A channel shuffle: the channels are split into two axes, which are swapped and merged again.
  bool convert_shuffle(const Node& node) {
    const Node* swap = sole_producer<Transpose>(node.input(0));
    const Node* split = swap ? swap->input(0)->producer : nullptr;
    if (!split || !split->as<Reshape>() || !is_made_from_counterpart(split->input(0))) return false;
    const Dims& whole = split->input(0)->type.dims;
    const Dims& parts = split->output()->type.dims;
    if (parts.size() < 4 || !same_dims(whole, node.output()->type.dims) || !same_dim(whole[0], parts[0])) return false;
    Dims order = Dims::iota(parts.size());
    std::swap(order[1], order[2]);
    if (whole[1] <= 0 || multiply_dims(parts[1], parts[2]) != whole[1] ||
        swap->as<Transpose>()->order(parts.size()) != order)
      return false;

    const size_t rank = whole.size();
    const auto reshaped = [&](Value* value, const Dims& channels) {
      Dims shape = Dims::filled(rank - 1, 0);
      shape.append(channels);
      return emit(reshape_op(), {value, ints(shape)});
    };
    order = Dims::iota(rank + 1);
    std::swap(order[rank - 1], order[rank]);
    Value* const swapped = emit(transpose_op(order), {reshaped(moved(split->input(0), rank), parts.slice(1, 3))});
    swapped->producer->sources = swap->sources;
    return stand_in_counterpart(node.output(), reshaped(swapped, {whole[1]}));
  }

  const Node* node_ = nullptr;
};

}  // namespace

void use_channels_last(Graph& graph, SymbolTable& symbols, PassLog& log) {
  log.count("move_channels_last", 0);
  LayoutSweep(graph, symbols).run("move_channels_last", log);
  for (const Node* node : graph.nodes) {
    for (const auto& region : node->regions) use_channels_last(*region, symbols, log);
  }
}

}  // namespace onnxlens
